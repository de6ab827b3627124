"""The two programs, as a person at a shell uses them."""

import json
import re
import signal
from collections.abc import Callable

import pytest
from harness import HAS_ROS, Server, tool_call, until, wheels_turn


def test_serve_prints_one_line_when_it_is_ready(server: Server) -> None:
    assert server.start().ready == {"ok": True, "cmd": "serve", "url": server.url, "ros": HAS_ROS}
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d*/mcp", server.url)


def test_commands_exit_0_when_ok_1_when_refused_and_2_on_misuse(server: Server) -> None:
    server.start("--go")
    assert server.cli("steer", "--angle", "-12.5", "--json")["angle"] == -12.5
    assert server.cli("move", "--x", ".2", "--y", "-.1", "--z", "5e-2", "--speed-dps", "60", "--dry-run")["dry_run"]
    assert server.cli("call", "drive", '{"speed": 100, "seconds": 0.1}')["applied"]["speed"] == 60
    refusals = {
        ("move", "--x", "0.35", "--y", "0", "--z", "0.05"): "out_of_range",
        ("drive", "--speed", "nan"): "wrong_type",
        ("call", "drive", "{speed: 30}"): "bad_json",
        ("call", "fly"): "unknown_tool",
        ("go", "--minutes", "-1"): "out_of_range",
    }
    for arguments, code in refusals.items():
        assert server.cli(*arguments)["code"] == code
    for arguments in [("move", "--x", "0.2"), ("drive", "--speed", "fast"), ("fly",), ("status", "--all"), ()]:
        assert server.run(*arguments).returncode == 2


def test_reins_agent_has_the_tools_and_nothing_else(server: Server) -> None:
    server.start()
    assert server.cli("drive", "--speed", "30", program="reins-agent")["code"] == "no_go"
    for command in ["go", "reset", "serve", "demo"]:
        assert server.run(command, program="reins-agent").returncode == 2
        assert server.cli("call", command, program="reins-agent")["code"] == "unknown_tool"
    assert server.cli("stop", "now", "--please", program="reins-agent")["stopped"]
    server.assert_nothing_moved()


def test_a_stop_stays_after_kill_9_and_a_restart(server: Server) -> None:
    server.start("--go").cli("stop", "--reason", "a hand is near")
    server.end(signal.SIGKILL)
    status = server.start("--go").cli("status")
    assert (status["stopped"], status["stop_reason"], status["go"]) == (True, "a hand is near", False)
    assert server.cli("go")["code"] == server.cli("drive", "--speed", "30")["code"] == "stopped"
    assert server.cli("reset")["go"] is False
    server.assert_nothing_moved()
    assert server.cli("go")["ok"] and server.cli("drive", "--speed", "30", "--seconds", "0.1")["ok"]
    assert server.cli("go", "--revoke")["go"] is False


def test_with_no_server_a_command_says_how_to_start_one_and_stop_latches(server: Server) -> None:
    for command in ["status", "go", "reset"]:
        assert "reins serve" in server.cli(command)["error"]
    assert "no robot has been served" in server.cli("stop")["error"]
    assert server.start("--go").cli("status")["stopped"]


def test_a_server_that_wakes_from_a_stall_obeys_a_stop_made_meanwhile(server: Server) -> None:
    server.start("--go").freeze()
    queued = server.send(tool_call("drive", {"speed": 30}))
    unconfirmed = server.cli("stop")
    assert unconfirmed["code"] == "device" and "latched" in unconfirmed["error"]
    server.send_signal(signal.SIGCONT)
    assert json.load(queued.getresponse())["result"]["structuredContent"]["code"] == "stopped"
    server.assert_nothing_moved()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_halts_the_robot_and_leaves_torque_as_it_is(server: Server, ending: int) -> None:
    server.start("--go")
    calls = [("move_joints", {"shoulder_pan": 90, "speed_dps": 5}), ("drive", {"speed": 30, "seconds": 1})]
    open_calls = [server.send(tool_call(*call)) for call in calls]
    until(lambda: any(line["torque"] and wheels_turn(line) for line in server.trace()), "both to move")
    assert server.end(ending) == 0
    assert server.truth()["torque"] and not wheels_turn(server.truth())
    assert json.load(open_calls[0].getresponse())["result"]["structuredContent"]["code"] == "no_go"
    assert not server.start().cli("status")["stopped"]


def test_a_start_that_cannot_work_says_why(servers: Callable[[], Server]) -> None:
    first, second = servers().start(), servers()
    cases = [
        (first, (), "another server owns"),
        (second, ("--listen", first.url.split("/")[2]), "cannot listen"),
        (second, ("--set", "arm.tabel_z=0"), "nearest valid key is arm.table_z"),
        (second, ("--config", "nowhere.yaml"), "one of: sim"),
    ]
    for server, arguments, words in cases:
        done = server.run(*server.command(*arguments)[1:])
        assert done.returncode == 1 and words in done.stderr and not done.stdout, done
    assert second.cli("status", "--url", first.url)["ok"]


def test_the_audit_log_says_who_asked_what_and_how_it_ended(server: Server) -> None:
    server.start().cli("status")
    server.cli("go", "--minutes", "2")
    server.tool("drive", speed=100, seconds=0.1)
    server.cli("call", "fly", '{"high": true}')
    server.end()
    lines = server.audit()
    assert all(line["version"] == 1 and line["ts"].endswith("Z") for line in lines)
    assert [line["t"] for line in lines] == sorted(line["t"] for line in lines)

    def events(kind: str, *fields: str) -> list[tuple]:
        return [tuple(line[field] for field in fields) for line in lines if line["event"] == kind]

    assert events("call", "source", "cmd", "requested", "applied", "code") == [
        ("cli", "get_status", {}, {}, None),
        ("mcp", "drive", {"speed": 100, "seconds": 0.1}, {"speed": 60, "seconds": 0.1, "direction": "forward"}, None),
        ("cli", "fly", {"high": True}, None, "unknown_tool"),
    ]
    assert events("command", "source", "command") == [
        ("operator", {"type": "go", "seconds": 120}),
        ("mcp", {"type": "drive", "speed": pytest.approx(0.35), "seconds": 0.1}),
        ("reins", {"type": "revoke"}),
    ]
    assert events("outcome", "id", "ok") == [(number, True) for (number,) in events("command", "id")]
    assert events("safety", "go") == [(True,), (False,)]
