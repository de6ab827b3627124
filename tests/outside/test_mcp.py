"""The MCP door, judged by the official Python client and by bare HTTP."""

import asyncio
import json

import pytest
from harness import REINS, Server, envelope, tool_call, until, wheels_turn
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

SLOW_MOVE = {"shoulder_pan": 100, "speed_dps": 5}
HELLO = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "by hand", "version": "1"}}
# A call of each tool that needs no camera, in an order that works.
CALLS = [
    ("get_status", {}),
    ("open_gripper", {"percent": 30}),
    ("move_to_pose", {"x": 0.2, "y": 0.1, "z": 0.05, "speed_dps": 60}),
    ("move_joints", {"wrist_roll": 10}),
    ("close_gripper", {}),
    ("move_by", {"up_m": 0.005}),
    ("run_routine", {"steps": [{"tool": "move_joints", "arguments": {"wrist_roll": 0}}]}),
    ("go_home", {}),
    ("park", {}),
    ("save_place", {"name": "dock"}),
    ("navigate_to", {"name": "dock"}),
    ("steer", {"angle": -10}),
    ("drive", {"speed": 30, "seconds": 0.2}),
    ("head", {"pan": 20}),
    ("ultrasonic", {}),
    ("drive_distance", {"distance_m": 0.05}),
    ("halt", {}),
    ("stop", {}),
]


def rpc(method: str, params: dict | None = None) -> dict:
    identity = {} if method.startswith("notifications/") else {"id": 0}
    return {"jsonrpc": "2.0", **identity, "method": method, "params": params or {}}


def open_session(server: Server) -> str:
    response = server.post(rpc("initialize", HELLO))
    assert json.load(response)["result"]["protocolVersion"] == "2025-03-26"
    session = response.headers["mcp-session-id"]
    assert server.post(rpc("notifications/initialized"), mcp_session_id=session).status == 202
    return session


def pan(server: Server) -> float:
    return server.truth()["joints_deg"]["shoulder_pan"]


def ending_of(server: Server, tool: str) -> dict:
    calls = until(lambda: [line for line in server.audit() if line.get("cmd") == tool], f"the end of {tool}")
    return calls[0]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_calls_every_tool(server: Server, mode: str) -> None:
    server.start("--go", "--set", "arm.speed_dps=60")

    async def converse() -> None:
        async with Client(server.url, mode=mode, client_info=Implementation(name="judge", version="1")) as client:
            listed = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert listed.keys() >= {name for name, _ in CALLS}
            assert listed["move_to_pose"].input_schema["properties"]["x"]["maximum"] == 0.28
            refused = await client.call_tool("fly", {})
            assert refused.is_error and refused.structured_content["code"] == "unknown_tool"
            for name, arguments in CALLS:
                result = await client.call_tool(name, arguments)
                assert not result.is_error and result.structured_content["cmd"] == name, result
                assert result.content[0].text == json.dumps(result.structured_content, indent=2, ensure_ascii=False)

    asyncio.run(converse())
    assert ending_of(server, "fly")["client"] == "judge"
    until(lambda: server.truth()["car"]["x"] > 0.03 and not server.truth()["torque"], "the trace to agree")
    assert min(line["joints_deg"]["shoulder_pan"] for line in server.trace()) == pytest.approx(-31.8, abs=0.15)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("door", ["http", "stdio"])
def test_the_official_client_hears_a_long_motions_progress(server: Server, door: str, mode: str) -> None:
    server.start("--go")
    proxy = StdioServerParameters(command=str(REINS), args=["mcp"], env=server.env)
    heard: list[tuple[float, float | None]] = []

    async def hear(progress: float, total: float | None, message: str | None) -> None:
        heard.append((progress, total))

    async def converse() -> None:
        async with Client(server.url if door == "http" else proxy, mode=mode) as client:
            result = await client.call_tool("move_joints", {"shoulder_pan": 60}, progress_callback=hear)
            assert result.structured_content["joints_deg"]["shoulder_pan"] == pytest.approx(60, abs=1)

    asyncio.run(converse())
    assert len(heard) > 1 and heard == sorted(set(heard)) and all(0 < done <= total == 100 for done, total in heard)


def test_progress_needs_a_client_that_takes_a_stream_and_hanging_up_on_that_ends_the_motion(server: Server) -> None:
    def with_token(arguments: dict) -> dict:
        request = tool_call("move_joints", arguments)
        request["params"]["_meta"] = {"progressToken": "t"}
        return request

    assert envelope(server.start("--go").post(with_token({"shoulder_pan": -30}), Accept="application/json"))["ok"]
    moving = server.send(with_token(SLOW_MOVE), Accept="application/json, text/event-stream")
    stream = moving.getresponse()
    assert json.loads(stream.readline().removeprefix(b"data:"))["params"]["progressToken"] == "t"
    stream.close()
    moving.close()
    until(lambda: any(line.get("code") == "cancelled" for line in server.audit()), "the move to be cancelled")
    assert pan(server) < 50


def test_each_tool_has_a_title_and_one_that_says_it_only_reads_changes_nothing(server: Server) -> None:
    def listed() -> dict[str, dict]:
        return {tool["name"]: tool for tool in json.load(server.post(rpc("tools/list")))["result"]["tools"]}

    server.start("--go")
    tools = listed()
    assert len({tool["title"] for tool in tools.values()}) == len(tools)
    readers = [name for name, tool in tools.items() if tool["annotations"]["readOnlyHint"]]
    assert "snapshot" in readers and not any("dry_run" in tools[name]["inputSchema"]["properties"] for name in readers)
    assert all(
        server.tool(name, **({"camera": "table"} if name in ["snapshot", "find_markers"] else {}))["ok"]
        for name in readers
    )
    server.assert_nothing_moved()
    assert [tools[name]["annotations"]["destructiveHint"] for name in ["stop", "halt", "drive"]] == [False, False, True]
    server.end()
    server.start("--set", "notices={channel: telegram, target: someone, openclaw: [echo]}")
    assert not listed()["snapshot"]["annotations"]["readOnlyHint"], "it can now send to a chat"


def test_a_stop_from_a_second_client_ends_a_slow_move(server: Server) -> None:
    moving = server.start("--go").send(tool_call("move_joints", SLOW_MOVE))
    until(lambda: pan(server) > 1, "the move to begin")
    stop = server.tool("stop")
    assert stop["ok"] and (server.state / "latch.json").exists()
    assert envelope(moving.getresponse())["code"] == "stopped"
    assert server.tool("stop")["ok"]
    until(lambda: not server.truth()["torque"], "the arm to go limp")
    server.end()
    asked = next(line["t"] for line in server.audit() if line.get("command", {}).get("type") == "stop")
    after = [line for line in server.trace() if line["t"] >= asked]
    assert after[-1]["joints_deg"]["shoulder_pan"] - after[0]["joints_deg"]["shoulder_pan"] < 0.3
    torque = [line["torque"] for line in after]
    assert torque == sorted(torque, reverse=True) and not torque[-1]


@pytest.mark.parametrize("header", [{"mcp_protocol_version": "1999-01-01"}, {"Content_Type": "text/plain"}])
def test_stop_always_wins_over_a_wrong_header_that_turns_a_motion_away(server: Server, header: dict[str, str]) -> None:
    assert server.start("--go").post(tool_call("drive", {"speed": 30}), **header).status >= 400
    server.assert_nothing_moved()
    server.post(tool_call("stop", {}), **header)
    assert server.tool("get_status")["stopped"] and ending_of(server, "stop")["ok"]


@pytest.mark.parametrize("how", ["cancel", "hang up"])
def test_a_caller_that_cancels_or_goes_away_ends_its_motion(server: Server, how: str) -> None:
    session = open_session(server.start("--go"))
    moving = server.send(tool_call("move_joints", SLOW_MOVE, request_id=7), mcp_session_id=session)
    until(lambda: pan(server) > 0.5, "the move to begin")
    for sender, request in [(session, 0), (open_session(server), 7)]:
        server.post(rpc("notifications/cancelled", {"requestId": request}), mcp_session_id=sender)
    reached = pan(server)
    until(lambda: pan(server) > reached + 1, "the move to outlive cancels that are not its own")
    if how == "cancel":
        server.post(rpc("notifications/cancelled", {"requestId": 7}), mcp_session_id=session)
    else:
        moving.close()
    ending = ending_of(server, "move_joints")
    assert (ending["code"], ending["client"]) == ("cancelled", "by hand")
    assert pan(server) < 50 and server.tool("go_home")["ok"]


def test_wheels_stop_when_the_lease_or_go_ends(server: Server) -> None:
    assert server.start().tool("drive", speed=30)["code"] == "no_go"
    server.assert_nothing_moved()
    server.cli("go")
    assert server.tool("drive", speed=30, seconds=9)["seconds"] == 1
    until(lambda: server.truth()["car"]["x"] > 0.2 and not wheels_turn(server.truth()), "the lease to end")
    server.cli("go", "--minutes", "0.015")
    assert server.tool("drive", speed=30, seconds=1)["code"] == "no_go"
    server.end()
    assert not wheels_turn(server.truth()) and server.truth()["car"]["x"] < 0.41


def test_a_call_is_served_on_any_session_or_none_and_the_idlest_session_makes_room(server: Server) -> None:
    first, second = open_session(server.start()), open_session(server)
    for _ in range(254):
        open_session(server)
    assert server.post(rpc("ping"), mcp_session_id=first).status == 200
    open_session(server)
    assert server.post(rpc("tools/list"), mcp_session_id=first).status == 200
    assert server.post(rpc("tools/list"), mcp_session_id=second).status == 404
    for session in [second, "never issued"]:
        assert envelope(server.post(tool_call("stop", {}), mcp_session_id=session))["stopped"]


@pytest.mark.parametrize("arguments", [b'"x"', b"[1]", b"7", b'{"speed": 1e999}', b"[" * 5000 + b"]" * 5000])
def test_unusable_arguments_are_a_result_and_never_block_a_stop(server: Server, arguments: bytes) -> None:
    def call(tool: str) -> dict:
        return envelope(server.post(json.dumps(tool_call(tool, "@")).encode().replace(b'"@"', arguments)))

    server.start("--go")
    assert call("drive")["code"] == "bad_json"
    assert call("stop")["stopped"]
    server.assert_nothing_moved()


def test_a_request_may_be_one_mebibyte(server: Server) -> None:
    body = json.dumps(tool_call("get_status", {})).encode()
    assert envelope(server.start().post(body.ljust(1 << 20)))["ok"]
    assert server.post(body.ljust((1 << 20) + 1)).status == 413


def test_a_foreign_host_or_origin_is_refused(server: Server) -> None:
    port = server.start("--go", "--set", "server.allowed_hosts=robot.local").url.split(":")[2].removesuffix("/mcp")
    call = tool_call("drive", {"speed": 30})
    for origin in ["http://evil.example", f"http://evil.example:{port}", "http://localhost:1", "null"]:
        assert server.post(call, Origin=origin).status == 403
    for host in ["evil.example", f"localhost.evil.example:{port}", f"192.0.2.1:{port}"]:
        assert server.post(call, Host=host).status == 403
    server.assert_nothing_moved()
    status = tool_call("get_status", {})
    assert server.post(status, Origin=f"http://localhost:{port}").status == 200
    assert server.post(status, Host=f"Robot.local:{port}").status == 200


def test_the_agent_token_opens_the_tools_and_only_the_operator_key_opens_go(server: Server) -> None:
    refused = server.run(*server.command("--listen", "0.0.0.0:0")[1:])
    assert refused.returncode == 1 and "agent token" in refused.stderr

    server.start("--set", "server.token=open-sesame")
    status, agent = tool_call("get_status", {}), "Bearer open-sesame"
    key_file = server.state / "operator.key"
    key = key_file.read_text().strip()
    assert key_file.stat().st_mode & 0o777 == 0o600
    assert [server.post(status, Authorization=given).status for given in ["", "Bearer open", agent]] == [401, 401, 200]
    for route in ["go", "revoke", "reset"]:
        for given in ["", "Bearer ", agent]:
            assert server.post({}, f"/operator/{route}", Authorization=given).status == 401
        assert (
            server.post({}, f"/operator/{route}", Authorization=f"Bearer {key}", Origin="http://x.example").status
            == 403
        )
    assert server.cli("status")["go"] is False
    assert server.cli("go")["go_seconds_left"] == pytest.approx(300, abs=5)
    server.end()
    logged = (server.state / "audit.jsonl").read_text()
    assert key not in logged and "open-sesame" not in logged
