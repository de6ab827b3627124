"""`navigation: nav2`, against an rclpy node that stands in for Nav2."""

import math
import time
from pathlib import Path
from typing import Any

import pytest
import yaml
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Twist, Vector3
from harness import Json, Server, envelope, tool_call, until, wheels_turn
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from ros_peer import Peer
from sensor_msgs.msg import Range
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

# The odometry's origin is at (5, 1) on the map, and its x is the map's y.
QUARTER_TURN = Quaternion(z=math.sqrt(0.5), w=math.sqrt(0.5))
ON_MAP = TransformStamped(
    header=Header(frame_id="map"),
    child_frame_id="odom",
    transform=Transform(translation=Vector3(x=5.0, y=1.0), rotation=QUARTER_TURN),
)


class Nav2:
    """Drives straight for as long as it has a goal, even a cancelled one, until the test ends that."""

    def __init__(self, peer: Peer) -> None:
        self.handle: Any = None
        self.done = Future()
        self.accepts = True
        self.speed = 0.15
        self.sent = 0
        self.commands = peer.publisher(Twist, "cmd_vel")
        self.transforms = peer.publisher(TFMessage, "tf")
        self.server = ActionServer(
            peer.node,
            NavigateToPose,
            "navigate_to_pose",
            self.execute,
            goal_callback=lambda _: GoalResponse.ACCEPT if self.accepts else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        peer.node.create_timer(0.05, self.tick)

    async def execute(self, handle: Any) -> Any:
        self.done = Future()
        self.handle = handle
        ending, result = await self.done
        self.handle = None
        self.commands.publish(Twist())
        getattr(handle, ending)()
        return result

    def tick(self) -> None:
        self.transforms.publish(TFMessage(transforms=[ON_MAP]))
        if self.handle:
            self.commands.publish(Twist(linear=Vector3(x=self.speed)))
            self.handle.publish_feedback(NavigateToPose.Feedback(distance_remaining=2.5))
            self.sent += 1

    def end(self, ending: str, **result: Any) -> None:
        self.done.set_result((ending, NavigateToPose.Result(**result)))
        until(lambda: self.handle is None, "the goal to end")


def start(server: Server, peer: Peer, *settings: str) -> Nav2:
    server.start(
        "--go", *(word for each in ("navigation=nav2", "arm.driver=none", *settings) for word in ("--set", each))
    )
    assert "localisation" in server.tool("save_place", name="dock")["error"]
    nav2 = Nav2(peer)
    until(lambda: server.tool("save_place", name="dock")["ok"], "TF to arrive")
    return nav2


def test_a_goal_goes_out_in_the_maps_frame_and_cmd_vel_drives_through_the_gate(server: Server, peer: Peer) -> None:
    nav2 = start(server, peer)
    trip = server.send(tool_call("navigate_to", {"name": "dock"}))
    goal = until(lambda: nav2.handle, "a goal").request.pose
    assert (goal.header.frame_id, goal.pose.position.x, goal.pose.position.y) == ("map", 5.0, 1.0)
    assert goal.pose.orientation.z == pytest.approx(QUARTER_TURN.z)
    until(lambda: server.truth()["car"]["x"] > 0.1, "the car to drive")
    assert server.tool("drive", speed=30)["code"] == "busy"
    nav2.end("succeed")
    answer: Json = envelope(trip.getresponse())
    until(lambda: not wheels_turn(server.truth()), "the wheels to stop")
    assert answer["ok"] and answer["pose"]["x"] == 5.0
    assert answer["pose"]["y"] - 1.0 == pytest.approx(server.truth()["car"]["x"], abs=0.05)


@pytest.mark.parametrize(("tool", "code"), [("halt", "cancelled"), ("stop", "stopped")])
def test_a_halt_or_a_stop_cancels_the_goal_and_later_commands_move_nothing(
    server: Server, peer: Peer, tool: str, code: str
) -> None:
    nav2 = start(server, peer)
    trip = server.send(tool_call("navigate_to", {"name": "dock"}))
    until(lambda: server.truth()["car"]["x"] > 0.05, "the car to drive")
    assert server.tool(tool)["ok"]
    halted, sent = time.monotonic(), nav2.sent
    answer = envelope(trip.getresponse())
    assert (answer["code"], answer["left_m"]) == (code, 2.5)
    until(lambda: nav2.handle.is_cancel_requested and nav2.sent > sent + 20, "a cancel, and a second of commands")
    nav2.end("canceled")
    assert not wheels_turn(server.truth())
    assert not any(wheels_turn(line) for line in server.trace() if line["t"] > halted)


def test_a_rejected_goal_and_an_aborted_one_each_say_so(server: Server, peer: Peer) -> None:
    nav2 = start(server, peer)
    nav2.accepts, nav2.speed = False, 0.0
    assert "rejected the goal" in server.tool("navigate_to", name="dock")["error"]
    nav2.accepts = True
    trip = server.send(tool_call("navigate_to", {"name": "dock"}))
    until(lambda: nav2.handle, "a goal")
    nav2.end("abort", error_code=208, error_msg="GridBased failed")
    answer = envelope(trip.getresponse())
    assert answer["code"] == "unreachable"
    assert 'found no path to the goal (its error code 208). It says "GridBased failed"' in answer["error"]
    server.assert_nothing_moved()


def test_an_action_that_nobody_serves_is_named(server: Server, peer: Peer) -> None:
    start(server, peer, "nav2.action=elsewhere")
    answer = server.tool("navigate_to", name="dock")
    assert answer["code"] == "device" and "elsewhere does not answer" in answer["error"]


def test_the_shipped_parameters_fit_the_car(server: Server, peer: Peer) -> None:
    server.start("--go", "--set", "arm.driver=none")
    file = yaml.safe_load((Path(__file__).parents[2] / "config/nav2-car.yaml").read_text())
    nodes = {name: node.get(name, node)["ros__parameters"] for name, node in file.items()}
    costmap, heard = nodes["local_costmap"], peer.listen(Odometry, nodes["controller_server"]["odom_topic"])
    odometry = until(lambda: heard, "odometry")[0]
    assert (odometry.header.frame_id, odometry.child_frame_id) == (costmap["global_frame"], costmap["robot_base_frame"])
    pings = peer.listen(Range, costmap["range_layer"]["topics"][0].lstrip("/"))
    until(lambda: pings, "a ping")

    # The planner's tightest turn, at the controller's speed.
    radius = nodes["planner_server"]["GridBased"]["minimum_turning_radius"]
    speed = nodes["controller_server"]["FollowPath"]["desired_linear_vel"]
    commands = peer.publisher(Twist, nodes["collision_monitor"]["cmd_vel_out_topic"])
    turn = Twist(linear=Vector3(x=speed), angular=Vector3(z=speed / radius))
    peer.node.create_timer(0.05, lambda: commands.publish(turn))
    car = until(lambda: (car := server.truth()["car"])["y"] > radius and car, "a quarter turn")
    assert math.hypot(car["x"], car["y"] - radius) == pytest.approx(radius, abs=0.03)
