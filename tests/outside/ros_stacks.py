"""Robots with a ROS stack of their own, played by rclpy: a ros2_control-like arm, and an Ackermann base."""

import gc
import math
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import pytest
import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from geometry_msgs.msg import Twist, TwistStamped
from harness import Server, until
from nav_msgs.msg import Odometry
from rclpy.action.server import ActionServer, CancelResponse, GoalResponse
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos import qos_profile_sensor_data as BEST_EFFORT
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState, LaserScan, Range
from std_msgs.msg import Header, String

TICK = 0.025


def seconds(span: Any) -> float:
    return float(span.sec + span.nanosec * 1e-9)


def start_with_go(server: Server, config: str, *arguments: str) -> None:
    """Starts reins, and waits until it has found the stack."""
    server.start("--config", config, *arguments)
    await_health(server)
    assert server.cli("go")["ok"]


def await_health(server: Server) -> None:
    until(lambda: not server.tool("get_status")["faults"], "reins to find the robot")


def await_log(capfd: pytest.CaptureFixture[str], *lines: str) -> str:
    """Waits until reins has logged each of these, and gives the log."""
    log = ""

    def has_all() -> bool:
        nonlocal log
        log += capfd.readouterr().err
        return all(line in log for line in lines)

    until(has_all, f"the log to say {lines}")
    return log


class Stack:
    """A node on a thread of its own, which spins inside a `with`."""

    def __init__(self, namespace: str) -> None:
        # An earlier test's node stays in DDS until it is collected.
        gc.collect()
        self.context = Context()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node: Any = rclpy.create_node(
            "stack", namespace=namespace, context=self.context, enable_rosout=False, start_parameter_services=False
        )
        self._nodes = [self.node]
        self.node.create_timer(TICK, self._tick)
        self.ticks = 0
        self._ticked = time.monotonic()
        self._ending = False
        self._executor = SingleThreadedExecutor(context=self.context)
        self._thread = threading.Thread(target=self._spin)

    def add_node(self, name: str) -> Any:
        """One that serves its parameters. The name may have a namespace, inside the stack's."""
        namespace, _, name = f"{self.node.get_namespace()}/{name}".rpartition("/")
        self._nodes.append(rclpy.create_node(name, namespace=namespace, context=self.context, enable_rosout=False))
        return self._nodes[-1]

    def __enter__(self) -> Self:
        for node in self._nodes:
            self._executor.add_node(node)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        alive, self._ending = self._thread.is_alive(), True
        self._thread.join()
        self._executor.shutdown()
        for node in self._nodes:
            node.destroy_node()
        self.context.shutdown()
        assert alive, "the stand-in crashed"

    def _spin(self) -> None:
        while not self._ending:
            self._executor.spin_once(0.1)

    def _tick(self) -> None:
        now = time.monotonic()
        self.step(now, now - self._ticked)
        self._ticked, self.ticks = now, self.ticks + 1

    def step(self, now: float, span: float) -> None:
        raise NotImplementedError

    def run_for(self, at_least: float) -> None:
        end = self.ticks + at_least / TICK
        until(lambda: self.ticks >= end, "the stand-in to run on")

    def header(self) -> Header:
        return Header(stamp=self.node.get_clock().now().to_msg())


class OneGoal:
    """An action server with one goal at a time, which a newer one replaces."""

    def __init__(
        self, node: Any, action: Any, name: str, valid: Callable[[Any], bool], begin: Callable[[Any], None]
    ) -> None:
        self.goals: list[Any] = []
        self.handle: Any = None
        self._action, self._begin = action, begin
        self._server = ActionServer(
            node,
            action,
            name,
            execute_callback=self._finish,
            goal_callback=lambda goal: GoalResponse.ACCEPT if valid(goal) else GoalResponse.REJECT,
            handle_accepted_callback=self._accepted,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=10,
        )

    def _accepted(self, handle: Any) -> None:
        self.end("abort")
        self.handle = handle
        self._begin(handle.request)
        self.goals.append(handle.request)

    def end(self, how: str, **result: Any) -> None:
        """`how` names the goal handle's method. rclpy sends a result only from an execution, so one starts now."""
        handle, self.handle = self.handle, None
        if handle:
            handle.ending = how, self._action.Result(**result)
            handle.execute()

    @staticmethod
    def _finish(handle: Any) -> Any:
        how, result = handle.ending
        getattr(handle, how)()
        return result


class Player:
    """A joint_trajectory_controller, as a node that tells its joints. Its clock runs at the arm's `pace`."""

    def __init__(self, arm: "Arm", name: str, joints: list[str]) -> None:
        self._arm, self._joints = arm, joints
        self._path: list[tuple[float, dict[str, float]]] = []
        self._began = 0.0
        node = arm.add_node(name)
        node.declare_parameter("joints", joints)
        self.server = OneGoal(node, FollowJointTrajectory, "~/follow_joint_trajectory", self._is_valid, self._begin)

    def _is_valid(self, goal: Any) -> bool:
        """What the real one asks of a goal, with its default parameters."""
        points, count = goal.trajectory.points, len(self._joints)
        return (
            self._arm.active
            and sorted(goal.trajectory.joint_names) == sorted(self._joints)
            and len(points) > 0
            and all(len(point.positions) == count and len(point.velocities) in (0, count) for point in points)
            and all(seconds(a.time_from_start) < seconds(b.time_from_start) for a, b in pairwise(points))
            and not any(points[-1].velocities)
        )

    def _begin(self, goal: Any) -> None:
        names = goal.trajectory.joint_names
        path = [(seconds(at.time_from_start), dict(zip(names, at.positions))) for at in goal.trajectory.points]
        self._path = path if path[0][0] == 0 else [(0.0, dict(self._arm.positions)), *path]
        self._began = time.monotonic()

    def step(self, now: float) -> None:
        if not self.server.handle:
            return None
        if self.server.handle.is_cancel_requested:
            return self.server.end("canceled")
        if self._arm.abort_with:
            return self.server.end("abort", error_code=-4, error_string=self._arm.abort_with)
        played = (now - self._began) * self._arm.pace
        for (began, start), (ends, end) in pairwise(self._path):
            if played < ends:
                part = (played - began) / (ends - began)
                return self._arm.reach({name: start[name] + part * (end[name] - start[name]) for name in end})
        self._arm.reach(self._path[-1][1])
        return self.server.end("succeed")


@dataclass(frozen=True)
class Layout:
    """How a stack is put together."""

    controller: str = "arm_controller"
    gripper_controller: str = "gripper_controller"
    # Its action. None: the jaw is a joint of the arm's controller.
    gripper: Any = GripperCommand
    joint_states: str = "joint_states"
    ticks_per_report: int = 1
    # Of the robot around the arm, and reported with its joints.
    other_joints: tuple[str, ...] = ("wheel",)


class Arm(Stack):
    """Reports from two publishers: each message is shuffled, and none names every joint."""

    def __init__(
        self, namespace: str, degrees: dict[str, float], jaw: str, shut: float, wide: float, layout: Layout = Layout()
    ) -> None:
        super().__init__(namespace)
        self.joints, self.jaw, self.layout = list(degrees), jaw, layout
        self.positions = {name: math.radians(angle) for name, angle in degrees.items()} | {jaw: shut}
        self.active = True
        self.pace = 1.0
        # Each of these is a fault while it is set.
        self.unreported: set[str] = set()
        self.frozen: tuple[Header, dict[str, float]] | None = None
        self.abort_with: str | None = None
        self.runaway: str | None = None
        # The jaw closes no further than this.
        self.obstacle = -math.inf
        # Called with each tick's time, after its motion.
        self.watch: Callable[[float], None] = lambda _: None
        self._jaw_speed = 2 * abs(wide - shut)
        self._random = random.Random(3)
        self._publishers = [
            self.node.create_publisher(JointState, layout.joint_states, qos) for qos in (10, BEST_EFFORT)
        ]
        self._players = [Player(self, layout.controller, self.joints + ([] if layout.gripper else [jaw]))]
        if layout.gripper is FollowJointTrajectory:
            self._players.append(Player(self, layout.gripper_controller, [jaw]))
        self.paths, self.grips = self._players[0].server, self._players[-1].server
        if layout.gripper in (GripperCommand, ParallelGripperCommand):
            action = f"{layout.gripper_controller}/gripper_cmd"
            self.grips = OneGoal(self.node, layout.gripper, action, self._names_the_jaw, lambda _: None)

    def degrees(self, joint: str) -> float:
        return math.degrees(self.positions[joint])

    def freeze(self) -> None:
        """Goes on publishing one old state, as a driver does that has lost its bus."""
        self.frozen = (self.header(), dict(self.positions))

    def describe(self, urdf: str, topic: str = "robot_description") -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.node.create_publisher(String, topic, latched).publish(String(data=urdf))

    def step(self, now: float, span: float) -> None:
        for player in self._players:
            player.step(now)
        if self.grips.handle and self.grips is not self._players[-1].server:
            self._grip(span)
        if self.runaway:
            self.positions[self.runaway] += 0.3 * span
        self.watch(now)
        if self.ticks % self.layout.ticks_per_report:
            return
        header, positions = self.frozen or (self.header(), self.positions)
        halves = [[*self.joints[::2], *self.layout.other_joints], [*self.joints[1::2], self.jaw]]
        for publisher, half in zip(self._publishers, halves):
            names = [name for name in self._random.sample(half, len(half)) if name not in self.unreported]
            publisher.publish(JointState(header=header, name=names, position=[positions.get(n, 9.0) for n in names]))

    def reach(self, positions: dict[str, float]) -> None:
        self.positions |= {name: angle for name, angle in positions.items() if name != self.runaway}
        self.positions[self.jaw] = max(self.positions[self.jaw], self.obstacle)

    def _names_the_jaw(self, goal: Any) -> bool:
        return self.layout.gripper is GripperCommand or (goal.command.name, len(goal.command.position)) == (
            [self.jaw],
            1,
        )

    def _grip(self, span: float) -> None:
        if self.grips.handle.is_cancel_requested:
            return self.grips.end("canceled")
        asked, now_at = self.grips.handle.request.command.position, self.positions[self.jaw]
        wanted, stride = asked if self.layout.gripper is GripperCommand else asked[0], span * self._jaw_speed
        free = min(max(wanted, now_at - stride), now_at + stride)
        self.reach({self.jaw: free})
        if free < self.obstacle:
            self.grips.end("abort", stalled=True)
        elif free == wanted:
            self.grips.end("succeed", reached_goal=True)
        return None


class Base(Stack):
    """A bicycle model with a command timeout, before a wall that stands across the x axis."""

    WHEELBASE = 0.25
    TIMEOUT = 0.5

    def __init__(self, namespace: str, command_type: str, sensor: str) -> None:
        super().__init__(namespace)
        self.x = self.y = self.yaw = self.speed = self.yaw_rate = 0.0
        self.wall = math.inf
        # Each as speed and yaw rate, and for a stamped type its header.
        self.commands: list[tuple[float, float]] = []
        self.headers: list[Header] = []
        self.reports = True
        self.obeys = True
        self._commanded = 0.0
        kind = {"twist": Twist, "twist_stamped": TwistStamped, "ackermann": AckermannDriveStamped}[command_type]
        self.node.create_subscription(kind, "cmd_vel", self._hear, BEST_EFFORT)
        self._odometry = self.node.create_publisher(Odometry, "odom", 10)
        self._look = self._ping if sensor == "range" else self._scan
        self._sensor = self.node.create_publisher(Range if sensor == "range" else LaserScan, sensor, BEST_EFFORT)

    def _hear(self, message: Any) -> None:
        if isinstance(message, AckermannDriveStamped):
            command = message.drive.speed, message.drive.speed * math.tan(message.drive.steering_angle) / self.WHEELBASE
        else:
            twist = getattr(message, "twist", message)
            command = twist.linear.x, twist.angular.z
        if not isinstance(message, Twist):
            self.headers.append(message.header)
        if self.obeys:
            self.speed, self.yaw_rate = command
        self._commanded = time.monotonic()
        self.commands.append(command)

    def step(self, now: float, span: float) -> None:
        if self.obeys and now - self._commanded > self.TIMEOUT:
            self.speed = self.yaw_rate = 0.0
        self.x += self.speed * span * math.cos(self.yaw)
        self.y += self.speed * span * math.sin(self.yaw)
        self.yaw += self.yaw_rate * span
        if self.reports:
            odometry = Odometry(header=self.header())
            pose = odometry.pose.pose
            pose.position.x, pose.position.y = self.x, self.y
            pose.orientation.z, pose.orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
            odometry.twist.twist.linear.x = self.speed
            self._odometry.publish(odometry)
        self._sensor.publish(self._look())

    def _to_wall(self, angle: float) -> float:
        towards = math.cos(self.yaw + angle)
        distance = (self.wall - self.x) / towards if towards > 0 else math.inf
        return distance if distance <= 4.0 else math.inf

    def _ping(self) -> Range:
        return Range(header=self.header(), min_range=0.02, max_range=4.0, range=self._to_wall(0.0))

    def _scan(self) -> LaserScan:
        step = math.radians(5)
        ranges = [self._to_wall(-math.pi + index * step) for index in range(72)]
        # The base's own mast, which is behind the scanner and so no obstacle.
        ranges[0] = 0.11
        scan = LaserScan(header=self.header(), angle_min=-math.pi, angle_increment=step, ranges=ranges)
        scan.range_min, scan.range_max = 0.1, 4.0
        return scan
