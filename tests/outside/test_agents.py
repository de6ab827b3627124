"""What agents meet besides the tools: skills, switches, vocabularies, the stdio proxy and the schemas."""

import asyncio
import http.client
import json
import re
import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import PATIENCE, REINS, Json, Server, envelope, tool_call, until, wheels_turn
from mcp import Client, StdioServerParameters
from test_mcp import HELLO, SLOW_MOVE, ending_of, open_session, pan, rpc

SKILLS = Path(__file__).parents[2] / "skills"
CHANGED = "notifications/tools/list_changed"


def listed(server: Server) -> list[str]:
    return [tool["name"] for tool in json.load(server.post(rpc("tools/list")))["result"]["tools"]]


def switch(server: Server, tool: str, on: bool) -> Json:
    return json.load(
        server.post({"tool": tool, "on": on}, "/operator/switch", Authorization=f"Bearer {server.operator_key()}")
    )


def examples(text: str, language: str) -> list[str]:
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)).splitlines()


@pytest.mark.parametrize("skill", ["robot-arm", "picar-x", "robot-grasp", "robot-navigate"])
def test_each_command_in_a_skill_works_and_is_the_call_beside_it(server: Server, skill: str) -> None:
    world = "desk" if skill == "robot-grasp" else "default"
    server.start("--go", "--set", "arm.speed_dps=60", "--set", f"sim.world={world}")
    text = (SKILLS / skill / "SKILL.md").read_text()
    calls = [json.loads(line) for line in examples(text, "json")]
    for command in examples(text, "sh"):
        program, *arguments = shlex.split(command)
        answer = server.cli(*arguments, program=program)
        assert program == "reins-agent" and answer["ok"], (command, answer)
    server.end()
    made = [{"name": line["cmd"], "arguments": line["requested"]} for line in server.audit() if line["event"] == "call"]
    assert made == calls and len(calls) > 4


def test_the_commands_list_and_export_only_the_skills_that_suit_the_robot(server: Server, tmp_path: Path) -> None:
    for config, suited in [("picarx", ["picar-x", "robot-navigate"]), ("so101", ["robot-arm", "robot-grasp"])]:
        assert [skill["id"] for skill in server.cli("skills", "list", "--config", config)["skills"]] == suited
        server.cli("skills", "export", str(tmp_path / config), "--config", config)
        assert sorted(path.name for path in (tmp_path / config).iterdir()) == suited


def test_a_long_description_loads_and_fails_the_check_by_openclaws_rule(server: Server, tmp_path: Path) -> None:
    (tmp_path / "wave").mkdir()
    (tmp_path / "wave/SKILL.md").write_text(f"---\nname: wave\ndescription: {'x' * 160}\n---\nWave.")
    assert "OpenClaw's rule" in server.cli("skills", "check", str(tmp_path / "wave"))["problems"][0]["cause"]
    assert server.cli("skills", "list", "--set", f"skills.dirs={tmp_path / 'wave'}")["skills"][0]["id"] == "wave"


def test_skills_are_checked_exported_loaded_and_saved(server: Server, tmp_path: Path) -> None:
    assert len(server.cli("skills", "check", str(SKILLS))["skills"]) == 4
    mine = tmp_path / "mine"
    server.cli("skills", "export", str(mine / "esp"), "--layout", "esp-claw", "--only", "picar-x")
    (mine / "esp" / "picar-x.md").write_text("Mind the cat.")
    assert not server.cli("skills", "export", str(mine / "esp"), "--layout", "esp-claw")["ok"]
    (mine / "bad").mkdir()
    (mine / "bad" / "SKILL.md").write_text("---\nname: bad\ndescription: Use when: never\n---\n")
    checked = server.cli("skills", "check", str(mine))
    assert not checked["ok"] and "unquoted `: `" in checked["problems"][0]["cause"]

    (tmp_path / "robot.yaml").write_text("skills:\n  dirs: [mine]\n")
    server.start("--config", str(tmp_path / "robot.yaml"))
    assert server.tool("activate_skill", id="picar-x")["body"] == "Mind the cat.\n"
    saving = ["save-skill", "--id", "nod", "--summary", "Nod.", "--body", "Tilt.", "--cap-groups", "base,arm"]
    assert server.cli(*saving, program="reins-agent")["ok"]
    server.end()
    assert server.start().tool("activate_skill", id="nod")["cap_groups"] == ["base", "arm"]


def test_a_client_with_a_session_is_told_when_the_list_changes(server: Server) -> None:
    session = open_session(server.start("--set", "skills.gate_tools=true"))
    stream = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=PATIENCE)
    stream.request("GET", "/mcp", headers={"Accept": "text/event-stream", "mcp-session-id": session})
    events = (json.loads(line[5:]) for line in stream.getresponse() if line.startswith(b"data: {"))
    assert "drive" not in listed(server)
    server.tool("activate_skill", id="picar-x")
    assert next(events)["method"] == CHANGED and "drive" in listed(server)
    switch(server, "drive", False)
    assert next(events)["method"] == CHANGED and "drive" not in listed(server)


def test_a_switch_needs_the_operator_key_and_outlasts_a_restart(server: Server) -> None:
    server.start("--go", "--set", "server.token=open-sesame")
    for given in ["", "Bearer open-sesame"]:
        assert server.post({"tool": "drive", "on": False}, "/operator/switch", Authorization=given).status == 401
    switches = switch(server, "drive", False)["switches"]
    assert {"name": "drive", "group": "base", "whole": "wheels", "on": False, "locked": False} in switches
    assert switch(server, "stop", False)["code"] == "rule"
    server.end()
    assert server.start("--go").tool("drive", speed=30)["code"] == "disabled"
    server.assert_nothing_moved()
    assert switch(server, "drive", True)["ok"]
    server.end()
    assert server.start("--go").tool("drive", speed=30, seconds=0.1)["ok"]
    server.end()
    commands = [(line["source"], line["command"]) for line in server.audit() if line["event"] == "command"]
    drive = [(source, each["on"]) for source, each in commands if each["type"] == "switch" and each["tool"] == "drive"]
    assert drive == [("operator", False), ("reins", False), ("operator", True)]

    (server.state / "switches.json").write_text('{"version":1,"of')
    refused = server.run(*server.command()[1:])
    assert refused.returncode == 1 and "switches.json" in refused.stderr and "delete it" in refused.stderr


def test_a_switch_that_ended_a_motion_ends_it_again_in_a_replay(server: Server) -> None:
    moving = server.start("--go").send(tool_call("move_joints", SLOW_MOVE))
    until(lambda: pan(server) > 0.5, "the move to begin")
    switch(server, "move_joints", False)
    assert envelope(moving.getresponse())["code"] == "disabled"
    server.end()
    replayed = server.cli("replay", str(server.state / "audit.jsonl"))
    assert (replayed["differences"], replayed["cut_short"]) == ([], {"disabled": 1}) and pan(server) < 50


@pytest.mark.parametrize("keeps_session", [True, False])
def test_a_hand_rolled_client_moves_the_car_before_and_after_a_restart(server: Server, keeps_session: bool) -> None:
    session = open_session(server.start("--go"))
    headers = {"mcp_session_id": session} if keeps_session else {}
    for _ in range(2):
        call = tool_call("Move", {"distance": 0.05, "direction": "forward"})
        result = json.load(server.post(call, **headers))["result"]
        assert json.loads(result["content"][0]["text"])["common_response"]["execution_result"] == "success"
        server.end()
        assert server.truth()["car"]["x"] > 0.03 and not wheels_turn(server.truth())
        server.start("--go")


def test_the_official_client_works_through_the_proxy_whichever_starts_first(server: Server) -> None:
    async def converse() -> None:
        async with Client(StdioServerParameters(command=str(REINS), args=["mcp"], env=server.env)) as client:
            assert "stop" in [tool.name for tool in (await client.list_tools()).tools]
            assert "No server is running" in (await client.call_tool("get_status", {})).structured_content["error"]
            for _ in range(2):
                server.start("--go")
                assert not (await client.call_tool("drive", {"speed": 30, "seconds": 0.2})).is_error
                assert (await client.call_tool("fly", {})).is_error
                assert [block.type for block in (await client.call_tool("SeeWhat", {})).content] == ["text", "image"]
                server.end()
                assert server.truth()["car"]["x"] > 0.02
            assert (await client.call_tool("stop", {})).structured_content["stopped"]

    asyncio.run(converse())
    assert server.start("--go").tool("get_status")["stopped"]


@pytest.mark.parametrize(("how", "code"), [("stop", "stopped"), ("cancel", "cancelled"), ("exit", "cancelled")])
def test_the_proxy_passes_on_news_and_the_end_of_a_motion(server: Server, how: str, code: str) -> None:
    server.start("--go")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["timeout", str(2 * PATIENCE), REINS, "mcp"], env=server.env, text=True, **pipes) as proxy:

        def send(message: Json) -> None:
            print(json.dumps(message), file=proxy.stdin, flush=True)

        send(rpc("initialize", HELLO))
        assert json.loads(proxy.stdout.readline())["result"]["capabilities"]["tools"]["listChanged"]
        send(rpc("notifications/initialized"))
        send(rpc("tools/list") | {"id": 1})
        assert [tool["name"] for tool in json.loads(proxy.stdout.readline())["result"]["tools"]] == listed(server)
        switch(server, "park", False)
        assert json.loads(proxy.stdout.readline())["method"] == CHANGED

        send(tool_call("move_joints", SLOW_MOVE, request_id=7))
        until(lambda: pan(server) > 0.5, "the move to begin")
        if how == "exit":
            proxy.stdin.close()
        else:
            send(tool_call("stop", "now", 8) if how == "stop" else rpc("notifications/cancelled", {"requestId": 7}))
        ending = ending_of(server, "move_joints")
    assert (ending["code"], ending["client"], proxy.returncode) == (code, "by hand (through reins mcp)", 0)
    assert pan(server) < 50


def test_schemas_come_in_the_form_of_each_api(server: Server) -> None:
    def schema(*arguments: str) -> list[Json]:
        return json.loads(server.run("schema", *arguments).stdout)

    picarx = ["--config", "picarx", "--set", "tools.vocabulary=picarx"]
    own, anthropic, openai = (schema("--format", form, *picarx) for form in ["mcp", "anthropic", "openai"])
    assert "picarx.drive" in [tool["name"] for tool in own]
    for tool, first, second in zip(own, anthropic, openai, strict=True):
        head = {"name": tool["name"].replace(".", "_"), "description": tool["description"]}
        assert first == head | {"input_schema": tool["inputSchema"]}
        assert second == {"type": "function", "function": head | {"parameters": tool["inputSchema"]}}

    without_server = [tool["name"] for tool in schema()]
    answer = server.start().post(rpc("tools/list")).read()
    assert len(answer) < 20_000 and json.loads(answer)["result"]["tools"] == schema()
    assert without_server == listed(server)
    assert envelope(server.post(tool_call("picarx_stop", {})))["ok"]
