"""Picking, placing, stacking and pushing with an arm that has weight and loose gears, judged by its own trace."""

import math
from collections.abc import Callable

import pytest
from harness import Json
from jobs import MAX_NUDGE_M, build_tower, move_thing
from physics import PhysicsDesk, draw_scene

pytestmark = pytest.mark.shared
Start = Callable[..., PhysicsDesk]
RED, GREEN, BLUE = [0.85, 0.15, 0.1], [0.15, 0.6, 0.2], [0.15, 0.3, 0.85]


def measured(physics: Start, seed: int, things: list[Json]) -> PhysicsDesk:
    """The things are put on the desk once it has been measured, and the sheet has been taken away."""
    scene = draw_scene(seed)
    empty = physics(scene | {"things": []}, seed)
    assert (answer := empty.measure())["ok"], answer
    empty.end()
    desk = physics(scene | {"things": things}, seed, sheet_scale=0.001)
    desk.serve()
    return desk


def test_a_thing_that_is_pointed_at_goes_past_another_into_the_cup(physics: Start) -> None:
    cup = {"name": "cup", "shape": "cup", "size_m": [0.08, 0.08, 0.05], "at_m": [0.18, 0.13], "rgb": BLUE}
    ball = {"name": "t0", "shape": "ball", "size_m": [0.03] * 3, "at_m": [0.19, -0.12], "rgb": RED}
    post = {"name": "post", "shape": "cylinder", "size_m": [0.025, 0.025, 0.05], "at_m": [0.235, 0.05], "rgb": GREEN}
    verdict = move_thing(measured(physics, 1, [ball, post, cup]), cup)
    assert verdict.done and verdict.claimed and verdict.nudge_m <= MAX_NUDGE_M, verdict


def test_a_tower_of_three_stands(physics: Start) -> None:
    places = [([0.2, 0.09], RED), ([0.2, -0.1], GREEN), ([0.13, 0.15], BLUE)]
    blocks = [{"name": f"b{n}", "at_m": at, "yaw_deg": 20 * n, "rgb": rgb} for n, (at, rgb) in enumerate(places)]
    verdict = build_tower(measured(physics, 3, blocks))
    assert verdict.done and verdict.claimed and verdict.nudge_m <= MAX_NUDGE_M, verdict


def test_a_block_is_pushed_about_as_far_as_the_answer_says_and_stays_upright(physics: Start) -> None:
    desk = measured(physics, 2, [{"name": "block", "at_m": [0.23, 0.07], "rgb": RED}])
    for tool, arguments in [
        ("find_objects", {}),
        ("move_to_pose", {"x": 0.23, "y": 0.025, "z": 0.055}),
        ("move_by", {"up_m": -0.04, "touch": "red-box"}),
        ("move_by", {"left_m": 0.07, "touch": "red-box"}),
    ]:
        assert (answer := desk.server.tool(tool, **arguments))["ok"], answer
    # The block leans while the fingers press it, so it is judged once they have left.
    assert desk.server.tool("move_by", left_m=-0.02, touch="red-box")["ok"]
    block = desk.order()["things"]["block"]
    assert block["tilt_deg"] < 2 and math.dist(block["at_m"][:2], [0.23, 0.07 + answer["pushed_m"]]) < 0.01, block
