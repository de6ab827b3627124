# A scripted model that reaches too far, reads the refusal and repairs its call:
#   reins agent "reach out" --script config/scripts/reach.yaml
version: 1
turns:
  - say: I will look at the robot first.
    calls:
      - tool: get_status
  - calls:
      - tool: move_to_pose
        arguments: {x: 0.35, y: 0, z: 0.06}
  - expect: out_of_range
    say: That is too far, so I will stay inside the range.
    calls:
      - tool: move_to_pose
        arguments: {x: 0.25, y: 0, z: 0.06, speed_dps: 60}
  - expect: '"ok":true'
    say: The gripper is 25 cm in front of the base.
