# Nav2 (Jazzy) for a PiCar-X behind reins, with no map. docs/how-to/room.md says how to start it.
# For another car, change each `footprint`, `minimum_turning_radius` and the speeds.

bt_navigator:
  ros__parameters:
    robot_base_frame: base_link
    odom_topic: odom
    navigators: [navigate_to_pose]
    navigate_to_pose:
      plugin: nav2_bt_navigator::NavigateToPoseNavigator
    # The default tree recovers by turning on the spot, which a car cannot do.
    default_nav_to_pose_bt_xml: $(find-pkg-share nav2_bt_navigator)/behavior_trees/navigate_w_replanning_only_if_path_becomes_invalid.xml
    error_code_names: [compute_path_error_code, follow_path_error_code]

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_smac_planner::SmacPlannerHybrid
      motion_model_for_search: REEDS_SHEPP
      # Three quarters of full lock, so that the controller has some left to correct with.
      minimum_turning_radius: 0.23
      # Nothing looks backward, so reins allows only `base.blind_m` of it.
      reverse_penalty: 4.0
      tolerance: 0.1
      analytic_expansion_max_length: 1.2
      lookup_table_size: 5.0

controller_server:
  ros__parameters:
    controller_frequency: 20.0
    odom_topic: odom
    progress_checker_plugins: [progress_checker]
    goal_checker_plugins: [goal_checker]
    controller_plugins: [FollowPath]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.1
      movement_time_allowance: 10.0
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.1
      yaw_goal_tolerance: 0.5
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      use_rotate_to_heading: false
      allow_reversing: true
      lookahead_dist: 0.25
      desired_linear_vel: 0.2
      # The car goes no slower than `base.min_speed`.
      min_approach_linear_velocity: 0.15
      regulated_linear_scaling_min_speed: 0.15
      regulated_linear_scaling_min_radius: 0.4

velocity_smoother:
  ros__parameters:
    # Speed and yaw rate change together, which keeps the steering angle.
    scale_velocities: true
    max_velocity: [0.35, 0.0, 2.1]
    min_velocity: [-0.35, 0.0, -2.1]

behavior_server:
  ros__parameters:
    robot_base_frame: base_link
    behavior_plugins: [backup, wait]
    backup:
      plugin: nav2_behaviors::BackUp
    wait:
      plugin: nav2_behaviors::Wait

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      footprint: "[[0.15, 0.07], [0.15, -0.07], [-0.04, -0.07], [-0.04, 0.07]]"
      rolling_window: true
      width: 2
      height: 2
      resolution: 0.02
      plugins: [range_layer, inflation_layer]
      range_layer:
        plugin: nav2_costmap_2d::RangeSensorLayer
        topics: [/range]
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.3

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_link
      footprint: "[[0.15, 0.07], [0.15, -0.07], [-0.04, -0.07], [-0.04, 0.07]]"
      # With a map, set this false and put static_layer first in `plugins`.
      rolling_window: true
      width: 12
      height: 12
      resolution: 0.04
      plugins: [range_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_subscribe_transient_local: true
      range_layer:
        plugin: nav2_costmap_2d::RangeSensorLayer
        topics: [/range]
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.3

# Nav2's launch file starts the next two, and each needs an entry.
# This one only passes commands on. It would take "no echo" for a dead sensor, and reins itself stops for obstacles.
collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    source_timeout: 0.0
    polygons: [unused]
    unused: {type: circle, radius: 0.1, action_type: none, enabled: false}
    observation_sources: [range]
    range: {type: range, topic: range, enabled: false}

docking_server:
  ros__parameters:
    dock_plugins: [unused]
    unused:
      plugin: opennav_docking::SimpleChargingDock
