"""`perceive` with `describe`, against stand-ins for each API."""

import json
import subprocess
from pathlib import Path

from harness import PATIENCE, Server, envelope, tool_call, until
from providers import KEY, Provider, Raw, Silence, Turn, give_only_our_key

SCENE = "A bare room, with a wall ahead."


def start(server: Server, provider: Provider, *more: str) -> Server:
    settings = [f"describe.model={provider.maker}/stand-in", f"describe.base_url={provider.base_url}", *more]
    return server.start("--go", *(word for setting in settings for word in ["--set", setting]))


def test_the_model_gets_each_picture_and_the_distance(server: Server, provider: Provider) -> None:
    provider.turns = [Turn(SCENE)]
    start(server, provider)
    assert "description" not in server.tool("perceive")
    assert server.tool("perceive", sweep_head=True, describe=True, dry_run=True)["ok"] and not provider.requests
    for flags, count in [((), 1), (("--sweep-head",), 7)]:
        answer = server.cli("perceive", "--describe", *flags, program="reins-agent")
        assert (answer["description"], len(answer["artifacts"])) == (SCENE, count)
        assert provider.pictures() == [Path(path).read_bytes() for path in answer["artifacts"]]
        question = provider.blocks("text")[-1]["text"]
        assert all(words in question for words in ["where the robot is", "hazards", f"{answer['distance_cm']:.0f}"])
        assert not provider.tools()


def test_a_failing_model_costs_no_picture_and_its_key_is_in_no_log(server: Server, provider: Provider) -> None:
    provider.turns = [Raw(400, {"error": {"message": f"Bad request for {KEY}"}})]
    answer = start(server, provider).tool("perceive", describe=True)
    assert (answer["ok"], answer["description"], len(answer["artifacts"])) == (True, None, 1)
    assert "400 Bad Request: Bad request for [key]" in answer["description_error"]
    server.end()
    assert not any(KEY.encode() in path.read_bytes() for path in server.state.rglob("*") if path.is_file())


def test_a_silent_model_ends_with_the_calls_time(server: Server, provider: Provider) -> None:
    provider.turns = [Silence()]
    start(server, provider, "tools.max_seconds=5", "describe.timeout_s=3600")
    assert "did not answer within" in server.tool("perceive", describe=True)["description_error"]


def test_a_silent_model_holds_up_no_stop_and_is_not_asked_a_third_time(server: Server, provider: Provider) -> None:
    provider.turns = [Silence()]
    start(server, provider, "tools.max_seconds=600", "describe.timeout_s=600")
    waiting = [server.send(tool_call("perceive", {"describe": True})) for _ in range(2)]
    until(lambda: len(provider.requests) == 2, "the model to be asked twice")
    assert "still busy" in server.tool("perceive", describe=True)["description_error"]
    assert server.tool("stop")["ok"]
    provider.closing.set()
    assert all("broke off" in envelope(each.getresponse())["description_error"] for each in waiting)


def test_describe_with_no_model_is_refused_before_the_head_turns(server: Server) -> None:
    answer = server.start("--go").tool("perceive", describe=True, sweep_head=True)
    assert answer["code"] == "not_found" and "describe.model" in answer["error"]
    server.end()
    assert "sweep_head" not in json.dumps([line for line in server.audit() if line["event"] == "command"])


def test_a_key_in_the_config_is_refused_before_the_config_is_logged(server: Server) -> None:
    give_only_our_key(server)
    settings = ["describe.model=openai/m", "describe.base_url=http://127.0.0.1", f"describe.key_env={KEY}"]
    command = server.command(*(word for setting in settings for word in ["--set", setting]))
    done = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == 1 and "and not the key" in done.stderr and KEY not in done.stderr
    assert not server.audit()
