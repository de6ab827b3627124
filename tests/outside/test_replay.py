"""`reins replay` and `reins log` on what other programs wrote, and on what a real server logged."""

import json
import select
from pathlib import Path

import pytest
from foreign_bags import write_circles
from harness import PATIENCE, REINS, Server, json_lines, wheels_turn
from weighed import weighed_replay


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", ["NONE", "FILE", "MESSAGE"])
def test_a_bag_from_rosbags_replays(server: Server, tmp_path: Path, storage: str, compression: str) -> None:
    bag = write_circles(tmp_path / "bag", 20, 10, storage, compression)
    report = server.cli("replay", str(bag), "--set", f"sim.trace={server.trace_path}")
    assert [report[name] for name in ["accepted", "clamped", "refused", "deadman_stops"]] == [20, 0, 0, 1]
    assert report["warnings"] == []
    trace = json_lines(server.trace_path)
    assert any(map(wheels_turn, trace)) and not wheels_turn(trace[-1])
    assert not server.state.exists()


@pytest.mark.heavy
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_memory_does_not_grow_with_the_bag(tmp_path: Path, storage: str) -> None:
    peaks = []
    for count in [10_000, 100_000]:
        report, _, mib = weighed_replay(REINS, write_circles(tmp_path / str(count), count, 500, storage))
        assert report["accepted"] == count
        peaks.append(mib)
    assert 0 < peaks[1] < peaks[0] + 2


def test_a_servers_own_log_replays_and_another_config_makes_it_exit_1(server: Server) -> None:
    server.start()
    assert server.tool("drive", speed=30)["code"] == "no_go"
    server.cli("go")
    assert server.tool("drive_distance", distance_m=0.1)["ok"]
    assert server.tool("open_gripper", percent=30)["ok"]
    server.cli("stop")
    assert server.tool("steer", angle=5)["code"] == "stopped"
    server.end()
    log = str(server.state / "audit.jsonl")
    report = server.cli("replay", log)
    assert (report["ok"], report["accepted"], report["refusals"]) == (True, 2, {"stopped": 1, "no_go": 1})
    (difference,) = server.cli("replay", log, "--set", "tools.disabled=drive_distance")["differences"]
    assert [difference[name] for name in ["command", "recorded", "replayed"]] == ["drive_distance", "ok", "disabled"]


def test_log_filters_and_prints_text_or_json(server: Server) -> None:
    server.start("--go")
    server.tool("steer", angle=90)
    server.cli("move", "--x", "0.35", "--y", "0", "--z", "0.05")
    server.end()
    (line,) = server.run("log", "--refused", "--since", "10m").stdout.splitlines()
    assert line.split()[1:3] == ["out_of_range", "cli"] and "move_to_pose x=0.35" in line
    assert server.run("log", "--tool", "move").stdout == line + "\n"
    for arguments in [("log", "--source", "MCP", "--json"), ("--json", "log", "--source", "mcp")]:
        entry = json.loads(server.run(*arguments).stdout)
        assert (entry["requested"], entry["applied"]) == ({"angle": 90}, {"angle": 30})
    assert server.run("log", "--until", "2001-01-01").stdout == ""
    assert server.run("log", "--since", "whenever").returncode == 2
    assert server.run("log", "absent.jsonl").returncode == 1


def test_log_follows_from_before_the_servers_start_and_through_a_restart(server: Server) -> None:
    follower = server.spawn("log", "--follow", "--tool", "steer", "--json")
    try:
        assert follower.stdout
        for angle in [5, 6]:
            server.start("--go").tool("steer", angle=angle)
            assert select.select([follower.stdout], [], [], PATIENCE)[0]
            assert json.loads(follower.stdout.readline())["requested"] == {"angle": angle}
            server.end()
    finally:
        follower.kill()
        follower.communicate()


def test_a_run_with_objects_replays_alike_until_a_block_is_moved(server: Server, tmp_path: Path) -> None:
    desk, bag = Path(__file__).parents[2] / "config/worlds/desk.yaml", tmp_path / "bag"
    server.start("--go", "--record", str(bag), "--set", f"sim.world={desk}", "--set", "arm.speed_dps=60")
    assert server.tool("find_objects")["ok"] and server.tool("pick", object="marker-1")["ok"]
    assert server.tool("place", on="marker-2")["ok"] and server.tool("run_routine", name="nod")["ok"]
    assert server.cli("forget")["ok"] and server.tool("find_objects")["ok"]
    server.end()
    report = server.cli("replay", str(bag))
    assert report["ok"] and not report["warnings"], report

    moved = tmp_path / "moved.yaml"
    moved.write_text(desk.read_text().replace("y_m: 0.065", "y_m: -0.005"))
    first = server.cli("replay", str(bag), "--set", f"sim.world={moved}")["differences"][0]
    assert (first["command"], first["replayed"]) == ("look", "ok") and first["apart"][0].startswith("marker-1 is 0.0")
