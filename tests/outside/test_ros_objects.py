"""The scene's objects and the motions that handle them, as rclpy meets them. The simulator's trace is the judge."""

import json
import math
from pathlib import Path
from typing import Any

import pytest
from harness import Server, until
from reins.action import Run
from reins.msg import SceneObjects
from reins.srv import FindObjects
from ros_peer import ABORTED, LATCHED, SUCCEEDED, Peer, answer
from visualization_msgs.msg import Marker, MarkerArray

DESK = ("--set", f"sim.world={Path(__file__).parents[2] / 'config/worlds/desk.yaml'}", "--set", "arm.speed_dps=60")


def look(peer: Peer, **fields: Any) -> Any:
    return peer.call(FindObjects, "find_objects", **fields)


def run(peer: Peer, tool: str, status: int = SUCCEEDED, **arguments: Any) -> Any:
    return json.loads(peer.send(Run, "run", tool=tool, arguments=json.dumps(arguments)).ends(status).answer)


def true_place(server: Server, name: str) -> list[float]:
    return [server.truth()["objects"][name][axis] for axis in "xyz"]


def error(server: Server, shown: Any, name: str) -> float:
    at = shown.pose.position
    return math.dist((at.x, at.y, at.z), true_place(server, name))


def test_a_node_looks_without_go_and_the_topic_and_the_markers_show_the_same(server: Server, peer: Peer) -> None:
    server.start(*DESK)
    early = peer.listen(SceneObjects, "objects", LATCHED)
    assert not until(lambda: early, "the empty scene")[0].objects

    found = look(peer)
    assert found.outcome.ok and found.scene.header.frame_id == "base_link", found.outcome
    by_colour = {each.colour: each for each in found.scene.objects}
    assert len(found.scene.objects) == 6
    for colour, name, shape, marker in [("red", "marker-1", "box", 1), ("blue", "cup", "cup", -1)]:
        each = by_colour[colour]
        assert (each.shape, each.marker, each.on, each.held) == (shape, marker, "table", False)
        assert error(server, each, name) < 0.01 and 0 < each.confidence <= 1
    assert by_colour["blue"].size.x == pytest.approx(0.08, abs=0.01)
    until(lambda: early[-1].objects == found.scene.objects, "the topic to show the look")
    late = peer.listen(SceneObjects, "objects", LATCHED)
    assert until(lambda: late, "the latched list")[0].objects == found.scene.objects

    drawn = peer.listen(MarkerArray, "object_markers", LATCHED)
    until(lambda: drawn and len(drawn[-1].markers) == 13, "the markers")
    clear, *markers = drawn[-1].markers
    assert clear.action == Marker.DELETEALL and len({(each.ns, each.id) for each in drawn[-1].markers}) == 13
    kinds = {"box": Marker.CUBE, "ball": Marker.SPHERE, "cylinder": Marker.CYLINDER, "cup": Marker.CYLINDER}
    for each, shape, name in zip(found.scene.objects, markers[:6], markers[6:], strict=True):
        assert (shape.type, shape.pose, shape.scale, name.text) == (kinds[each.shape], each.pose, each.size, each.name)
        assert each.colour != "blue" or shape.color.b > 2 * shape.color.r

    server.cli("forget")
    until(lambda: not early[-1].objects and len(drawn[-1].markers) == 1, "the objects to be gone")
    looks = [line for line in server.audit() if line.get("command", {}).get("type") == "look"]
    assert [(line["source"], line["client"]) for line in looks] == [("ros_service", "find_objects")]
    server.assert_nothing_moved()


def test_the_service_refuses_a_wrong_camera_and_obeys_the_switch(server: Server, peer: Peer) -> None:
    server.start()
    assert [look(peer, camera=name).outcome.code for name in ("x" * 10_000, "head")] == ["not_found", "device"]
    off = {"tool": "find_objects", "on": False}
    assert json.load(server.post(off, "/operator/switch", Authorization=f"Bearer {server.operator_key()}"))["ok"]
    refused = look(peer)
    assert (refused.outcome.code, list(refused.scene.objects)) == ("disabled", [])
    until(lambda: any(line.get("code") == "disabled" for line in server.audit()), "the refusal in the log")


def test_with_an_agent_token_a_node_looks_only_under_go(server: Server, peer: Peer) -> None:
    server.env["REINS_TOKEN"] = "agent-token"
    server.start()
    assert look(peer).outcome.code == "no_go"
    server.cli("go")
    assert look(peer).outcome.ok
    assert run(peer, "find_objects", ABORTED)["code"] == "unknown_tool"


def test_a_burst_of_looks_is_answered_and_holds_up_no_stop(server: Server, peer: Peer) -> None:
    server.start("--go", *DESK)
    service = peer.service(FindObjects, "find_objects")
    assert peer.trigger("halt").success
    asked = [service.call_async(FindObjects.Request()) for _ in range(8)]
    assert peer.trigger("stop").success
    codes = [answer(each).outcome.code for each in asked]
    assert set(codes) == {"", "busy"}, codes
    assert look(peer).outcome.ok


def test_a_node_picks_nudges_places_and_runs_a_routine(server: Server, peer: Peer) -> None:
    server.start(*DESK)
    shown = peer.listen(SceneObjects, "objects", LATCHED)
    assert run(peer, "pick", ABORTED, object="marker-1")["code"] == "no_go"
    server.assert_nothing_moved()
    server.cli("go")

    def held_is_shown_where_it_is() -> bool:
        last = shown[-1].objects[-1]
        return bool(
            (last.name, last.held, last.on) == ("marker-1", True, "") and error(server, last, "marker-1") < 0.007
        )

    assert run(peer, "pick", object="marker-1")["holding_something"]
    x, y, z = true_place(server, "marker-1")
    assert z > 0.025
    until(held_is_shown_where_it_is, "the held block")

    run(peer, "move_by", left_m=-0.03)
    until(lambda: math.dist(true_place(server, "marker-1"), (x, y - 0.03, z)) < 0.005, "the block to be carried")
    until(held_is_shown_where_it_is, "the held block to follow")

    run(peer, "place", on="marker-2")
    top, bottom = true_place(server, "marker-1"), true_place(server, "marker-2")
    assert math.dist(top[:2], bottom[:2]) < 0.008 and top[2] == pytest.approx(3 * bottom[2], abs=0.002)
    until(lambda: ("marker-1", "marker-2") in [(each.name, each.on) for each in shown[-1].objects], "the stack")

    before = len(server.trace())
    assert run(peer, "run_routine", name="nod")["steps_done"] == 5
    flexes = [line["joints_deg"]["wrist_flex"] for line in server.trace()[before:]]
    assert flexes[-1] == pytest.approx(10, abs=2) and max(flexes[len(flexes) * 2 // 3 :]) > 25
    assert true_place(server, "marker-1") == top
