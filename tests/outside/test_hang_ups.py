"""Requests that wait for a frozen server, and whose senders have given up by the time that it wakes."""

import json
import signal

import pytest
from harness import Json, Server, tool_call, until


def abandon(server: Server, body: Json, path: str = "/mcp") -> None:
    server.freeze()
    server.send(body, path, Authorization=f"Bearer {server.operator_key()}").close()
    server.send_signal(signal.SIGCONT)


def await_cancelled(server: Server) -> None:
    until(
        lambda: any(entry.get("code") == "cancelled" for entry in server.audit()),
        "the log to say that it was cancelled",
    )


def is_offered(server: Server, tool: str) -> bool:
    return server.tool(tool, speed=30, dry_run=True).get("code") != "disabled"


@pytest.mark.parametrize(("tool", "arguments"), [("drive", {"speed": 30}), ("move_joints", {"shoulder_pan": 40})])
def test_nothing_old_moves_the_robot_an_abandoned_motion_never_starts(
    server: Server, tool: str, arguments: Json
) -> None:
    abandon(server.start("--go"), tool_call(tool, arguments))
    await_cancelled(server)
    server.assert_nothing_moved()


@pytest.mark.parametrize("command", ["go", "reset"])
def test_nothing_old_moves_the_robot_a_go_or_reset_that_timed_out_is_withdrawn(server: Server, command: str) -> None:
    server.start()
    if command == "reset":
        assert server.cli("stop")["ok"]
    server.freeze()
    assert "No server answers" in server.cli(command)["error"]
    server.send_signal(signal.SIGCONT)
    await_cancelled(server)
    status = server.cli("status")
    assert (status["go"], status["stopped"]) == (False, command == "reset")


@pytest.mark.parametrize(("path", "body"), [("/mcp", tool_call("stop", {})), ("/console/stop", {})])
def test_stop_always_wins_though_its_sender_has_hung_up(server: Server, path: str, body: Json) -> None:
    abandon(server.start("--go"), body, path)
    until(lambda: server.cli("status")["stopped"], "the stop to be latched")


@pytest.mark.parametrize(("path", "body"), [("/mcp", tool_call("stop", {})), ("/console/stop", {})])
def test_stop_always_wins_though_a_kept_connection_ends_right_behind_it(server: Server, path: str, body: Json) -> None:
    kept = server.start("--go").send(tool_call("get_status", {}))
    kept.getresponse().read()
    server.freeze()
    kept.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
    kept.close()
    server.send_signal(signal.SIGCONT)
    until(lambda: server.cli("status")["stopped"], "the stop to be latched")


def test_an_abandoned_revoke_still_ends_go(server: Server) -> None:
    abandon(server.start("--go"), {}, "/operator/revoke")
    until(lambda: not server.cli("status")["go"], "GO to end")


def test_an_abandoned_switch_turns_a_tool_off_but_not_on(server: Server) -> None:
    abandon(server.start(), {"tool": "drive", "on": False}, "/operator/switch")
    until(lambda: not is_offered(server, "drive"), "the tool to be switched off")
    abandon(server, {"tool": "drive", "on": True}, "/operator/switch")
    await_cancelled(server)
    assert not is_offered(server, "drive")
