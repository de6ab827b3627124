"""Measuring, stopping and blocking an arm that has weight and loose gears, judged by the physics arm's own trace."""

import math
import signal
import time
from collections.abc import Callable

import pytest
from harness import Json, Server, until
from physics import GOAL_POSITION, GOAL_SPEED, POSITION, POST, TORQUE_LIMIT, PhysicsDesk, draw_scene
from stand_in import plug_in_usb_camera

pytestmark = pytest.mark.shared
Start = Callable[..., PhysicsDesk]


def arm_alone(volts: float, **more: object) -> Json:
    return {"volts": volts, "max_volts": 14 if volts == 12 else 8, "backlash_deg": 1.1, "cameras": {}} | more


def top_speed(trace: list[Json]) -> float:
    """The tip's, over any five lines, which are a tenth of a second."""
    return max(math.dist(a["tip_m"], b["tip_m"]) / (b["t"] - a["t"]) for a, b in zip(trace, trace[5:], strict=False))


def count_turns(angles: list[float]) -> int:
    """How often a joint turns round and goes back by a degree."""
    turns, furthest, direction = 0, angles[0], math.copysign(1, angles[-1] - angles[0])
    for angle in angles:
        if (furthest - angle) * direction > 1:
            turns, direction = turns + 1, -direction
        furthest = direction * max(direction * furthest, direction * angle)
    return turns


@pytest.mark.parametrize(("volts", "has_server"), [(5, True), (12, True), (7.4, False)])
def test_a_stop_lets_a_raised_arm_down_slowly_and_gives_its_settings_back(
    physics: Start, volts: float, has_server: bool
) -> None:
    desk = physics(arm_alone(volts))
    found = [desk.order(register=register)["words"] for register in (GOAL_SPEED, TORQUE_LIMIT)]
    server = desk.serve()
    assert server.tool("open_gripper")["ok"]
    assert server.tool("move_joints", shoulder_lift=20, elbow_flex=-20, wrist_flex=0)["ok"]
    if not has_server:
        server.end(signal.SIGKILL)
    raised = desk.order()
    answer = server.cli("stop")
    assert answer["ok"] and ("sinks slowly" if has_server else "limp") in answer["message"], answer
    until(lambda: not desk.order()["torque"], "the arm to go limp")
    time.sleep(1)
    trace = desk.trace(raised["t"])
    assert raised["tip_m"][2] > 0.15 and top_speed(trace) <= 0.1
    assert next(line for line in trace if not line["torque"])["tip_m"][2] < 0.1
    assert [desk.order(register=register)["words"] for register in (GOAL_SPEED, TORQUE_LIMIT)] == found


@pytest.mark.parametrize(("volts", "speed_dps"), [(5, 10), (12, 60)])
def test_a_joint_that_meets_a_post_stops_pushing(physics: Start, volts: float, speed_dps: float) -> None:
    desk = physics(arm_alone(volts, things=[POST]))
    answer = desk.serve().tool("move_joints", shoulder_pan=80, speed_dps=speed_dps)
    assert answer["code"] == "stuck" and "shoulder_pan is blocked" in answer["error"], answer
    goal, position = (desk.order(register=register)["words"][0] for register in (GOAL_POSITION, POSITION))
    assert any("post" in line["touching"] for line in desk.trace()) and abs(goal - position) < 20


def test_an_outstretched_arm_on_a_weak_supply_latches_nothing(physics: Start) -> None:
    server = physics(arm_alone(5)).serve()
    for lift, elbow, speed in [(20, -20, 30), (19, -21, 5), (50, -60, 60), (52, -60, 10), (45, -65, 5)]:
        answer = server.tool("move_joints", shoulder_lift=lift, elbow_flex=elbow, wrist_flex=0, speed_dps=speed)
        assert answer["ok"], answer


def test_a_stiff_joint_near_its_balance_does_not_swing_across_its_play(physics: Start) -> None:
    desk = physics(arm_alone(12, backlash_deg=1.2))
    server, turns = desk.serve(), 0
    for lift, elbow, wrist, speed in [(-16, -38, -78, 60), (-14, -38, -78, 5), (-45, -11, 36, 30), (-76, 56, 72, 60)]:
        began = desk.order()["t"]
        answer = server.tool("move_joints", shoulder_lift=lift, elbow_flex=elbow, wrist_flex=wrist, speed_dps=speed)
        assert answer["ok"], answer
        turns += count_turns([line["joints_deg"]["shoulder_lift"] for line in desk.trace(began)])
    assert turns <= 16


def test_no_servo_is_powered_on_a_supply_that_is_too_high(physics: Start, server: Server) -> None:
    desk = physics(arm_alone(12) | {"max_volts": 8})
    server.start("--config", str(desk.config)).cli("go")
    assert "supply" in server.cli("status")["faults"][0]
    for tool in ["go_home", "open_gripper", "park"]:
        assert server.tool(tool)["code"] == "device"
    assert server.tool("halt")["ok"] and server.tool("stop")["ok"]
    assert not any(line["torque"] for line in desk.trace())


def test_a_wrong_touch_is_asked_for_again(physics: Start) -> None:
    desk, steps = physics(arm_alone(5)), []

    def slip_once(step: Json) -> None:
        steps.append(step)
        if len(steps) == 5:
            desk.touch([step["at_m"][0] - 0.012, step["at_m"][1]], step["tilt_deg"])

    answer = desk.measure(at_each_step=slip_once)
    assert answer["ok"] and answer["error_mm"] < 1.5, answer
    assert len(steps) == 13 and steps[12]["at_m"] == steps[4]["at_m"] and "Dot 5 disagrees" in steps[12]["message"]
    assert list(answer["zero_deg"].values())[:4] == pytest.approx([4, -1.75, -6, -0.75], abs=1)
    assert not any(line["torque"] for line in desk.trace())


def test_the_shipped_config_is_offered_the_usb_camera_and_then_grasps(physics: Start, server: Server) -> None:
    desk, steps = physics(draw_scene(4), 4), []
    plug_in_usb_camera(server, "MJPG")
    server.env["CAMERA_PROGRAM"] = desk.ready["cameras"]["table"]
    shipped = ["--config", "so101", "--set", f"arm.port={desk.ready['port']}"]
    assert (answer := desk.measure(*shipped, at_each_step=steps.append))["ok"], answer
    assert [(step["name"], step["device"]) for step in steps if step["ask"] == "camera"] == [
        ("Desk Cam", "/dev/video2")
    ]
    desk.serve(*shipped)
    answer, lifted = desk.grasp()
    assert answer["ok"] and lifted, answer


def test_a_camera_that_was_knocked_is_noticed_with_the_sheet_gone(physics: Start, server: Server) -> None:
    scene = draw_scene(1)
    assert physics(scene).measure()["ok"]
    for degrees, is_noticed in [(0, False), (2, True)]:
        scene["cameras"]["table"]["rpy_deg"][2] += degrees
        desk = physics(scene, sheet_scale=0.001)
        answer, lifted = desk.serve() and desk.grasp()
        assert (answer["ok"], lifted, "has been moved" in answer.get("error", "")) == (
            not is_noticed,
            not is_noticed,
            is_noticed,
        ), answer
        server.end()
        checks = server.cli("doctor", "--json", "--config", str(desk.config))["checks"]
        assert any("has moved" in check["message"] for check in checks) == is_noticed, checks
