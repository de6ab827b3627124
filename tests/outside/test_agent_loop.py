"""`reins agent`, against scripts and against stand-ins for each API."""

import json
import signal
import socket
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import trustme
from harness import PATIENCE, Json, Server, until, wheels_turn
from providers import KEY, REPLIES, Provider, Raw, Silence, Turn, call, give_only_our_key

DONE = Turn("Done.")
EXAMPLE = Path(__file__).parents[2] / "config/scripts/reach.yaml"


def command(provider: Provider) -> list[str]:
    return ["agent", "do it", "--model", f"{provider.maker}/stand-in", "--base-url", provider.base_url]


def ask(server: Server, provider: Provider, turns: list[Turn | Raw | Silence], *flags: str) -> Json:
    provider.turns, provider.requests = turns, []
    return server.cli(*command(provider), "--json", *flags)


def test_a_model_that_overreaches_hears_the_range_and_repairs(server: Server, provider: Provider) -> None:
    far, near = ({"x": x, "y": 0, "z": 0.06, "speed_dps": 60} for x in [0.35, 0.2])
    turns = [call("move_to_pose", **far), call("move_to_pose", **near), DONE]
    ended = ask(server.start("--go"), provider, [*turns])
    assert [ended[name] for name in ["message", "turns", "calls", "refused", "tokens"]] == ["Done.", 3, 2, 1, 300]
    assert provider.codes() == ["out_of_range", "ok"]
    assert "range 0.1 to 0.28" in provider.answers()[0]["error"]
    until(lambda: server.truth()["joints_deg"]["shoulder_lift"] > -45, "the arm to have left home")
    assert provider.tools()["move_to_pose"]["properties"]["x"]["maximum"] == 0.28
    assert all(words in json.dumps(provider.requests[0]) for words in ["do it", "real robot", "8 turns"])


def test_a_model_that_invents_tools_gets_none_of_the_operators(server: Server, provider: Provider) -> None:
    turns = [call("fly"), call("go", minutes=5), call("drive", speed=30), DONE]
    assert ask(server.start(), provider, [*turns])["ok"]
    assert provider.codes() == ["unknown_tool", "unknown_tool", "no_go"]
    server.assert_nothing_moved()


def test_a_model_that_sends_broken_json_hears_so_and_goes_on(server: Server, provider: Provider) -> None:
    broken = Turn("Turning.", [("get_status", {}), ("steer", '{"angle": 2')])
    assert ask(server.start("--go"), provider, [broken, call("steer", angle=20), DONE])["ok"]
    assert provider.codes() == ["ok", "bad_json", "ok"]
    until(lambda: server.truth()["steer_deg"] == pytest.approx(20, abs=1), "the wheels to be steered")


def test_a_model_that_moves_after_a_stop_moves_nothing(server: Server, provider: Provider) -> None:
    turns = [call("stop"), call("drive", speed=30), call("reset"), call("drive", speed=30), DONE]
    assert ask(server.start("--go"), provider, [*turns])["ok"]
    assert provider.codes() == ["ok", "stopped", "unknown_tool", "stopped"]
    assert not any(map(wheels_turn, server.trace()))


def test_a_model_that_never_finishes_gets_eight_turns(server: Server, provider: Provider) -> None:
    ended = ask(server.start(), provider, [call("get_status")])
    assert (ended["ok"], len(provider.requests)) == (False, 8) and "after 8 turns" in ended["error"]
    assert ask(server, provider, [call("get_status")], "--max-turns", "2")["turns"] == len(provider.requests) == 2


def test_a_refusal_or_a_flood_skips_the_motions_of_its_turn_but_never_a_stop(
    server: Server, provider: Provider
) -> None:
    drive, status, halt = ("drive", {"speed": 30}), ("get_status", {}), ("halt", {})
    ask(server.start("--go"), provider, [Turn(calls=[("steer", {}), drive, status, halt]), DONE])
    assert provider.codes() == ["missing_parameter", "cancelled", "ok", "ok"]
    ask(server, provider, [Turn(calls=[*[status] * 16, drive, ("stop", {})]), DONE])
    assert provider.codes()[15:] == ["ok", "rate_limited", "ok"]
    assert not any(map(wheels_turn, server.trace()))


def test_a_models_turn_goes_back_as_it_came(server: Server, provider: Provider) -> None:
    turn = Turn("Looking.", [("get_status", "{ }" if provider.maker == "openai" else {}), ("health", {})])
    assert ask(server.start(), provider, [turn, DONE])["ok"]
    came, sent = REPLIES[provider.api](turn, 1), provider.messages()
    if provider.api == "anthropic":
        assert sent[1] == {"role": "assistant", "content": came["content"]}
    elif provider.api == "openai":
        assert sent[2] == came["choices"][0]["message"]
    else:
        assert sent[1:-2] == came["output"]


def test_anthropic_is_asked_to_cache_the_tools_and_the_newest_turn(server: Server) -> None:
    give_only_our_key(server)
    with closing(Provider("anthropic")) as provider:
        ask(server.start(), provider, [*[call("get_status")] * 5, DONE])
    for request in provider.requests:
        marked = [request["system"][-1], request["messages"][-1]["content"][-1]]
        assert [block["cache_control"] for block in marked] == [{"type": "ephemeral"}] * 2
        assert json.dumps(request).count("cache_control") == 2


def test_a_model_that_does_no_reasoning_is_asked_again_without_it(server: Server) -> None:
    give_only_our_key(server)
    refusal = Raw(400, {"error": {"message": "Not supported with this model.", "param": "include"}})
    with closing(Provider("responses")) as provider:
        assert ask(server.start(), provider, [refusal, DONE])["ok"]
        assert [request.get("include") for request in provider.requests] == [["reasoning.encrypted_content"], None]
        assert "Not supported" in ask(server, provider, [refusal])["error"] and len(provider.requests) == 2


def test_a_providers_failure_is_one_clear_line_and_moves_nothing(server: Server, provider: Provider) -> None:
    server.start("--go")
    soon, never = {"Retry-After": "0"}, {"Retry-After": "9999"}
    failures: list[tuple[Turn | Raw, str, int]] = [
        (
            Raw(404, {"error": {"message": "No such\nmodel."}}),
            "404 Not Found: No such model. Check the model's name",
            1,
        ),
        (Raw(529, {"error": {"message": "Overloaded"}}, soon), "answered 529: Overloaded. Try again later", 3),
        (Raw(429, {"error": "slow down"}, never), "429 Too Many Requests: slow down. Wait", 1),
        (Raw(307, "", {"Location": f"{provider.url}/elsewhere"}), "307 Temporary Redirect. Check", 1),
        (Raw(200, "<html>Welcome</html>"), "something other than JSON", 1),
        (Raw(200, {"hello": 1}), "Check the base URL", 1),
        (Turn(calls=[("drive", {"speed": 30})], cut_off=True), "ran out of tokens", 1),
    ]
    for failure, words, tries in failures:
        error = ask(server, provider, [failure])["error"]
        assert error.startswith(f"The model at {provider.url} ") and words in error
        assert len(provider.requests) == tries
    assert ask(server, provider, [Raw(503, "", soon), DONE])["ok"]
    assert "did not answer within 1 s" in ask(server, provider, [Silence()], "--timeout", "1")["error"]
    server.assert_nothing_moved()


def test_https_needs_a_certificate_that_the_system_trusts(server: Server, tmp_path: Path) -> None:
    give_only_our_key(server)
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server.start().env["SSL_CERT_FILE"] = trusted = str(tmp_path / "trusted.pem")
    with closing(Provider("anthropic", tls)) as provider:
        trustme.CA().cert_pem.write_to_path(trusted)
        assert "certificate" in ask(server, provider, [DONE])["error"] and not provider.requests
        authority.cert_pem.write_to_path(trusted)
        assert ask(server, provider, [DONE])["message"] == "Done."


def test_a_provider_that_is_not_running_is_named(server: Server) -> None:
    give_only_our_key(server)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = server.start().run("agent", "x", "--model", "openai/m", "--base-url", url)
    assert done.returncode == 1
    assert done.stderr.startswith(f"reins: The model at {url} cannot be reached: Connection refused")


def test_no_key_reaches_the_terminal_the_state_folder_or_the_model(server: Server, provider: Provider) -> None:
    server.start().env["OTHER_KEY"] = wrong = "sk-wrong-9876543210"
    provider.turns = [call("get_status"), Raw(400, {"error": {"message": "x" * 290 + KEY}})]
    runs = [server.run(*command(provider)), server.run(*command(provider), "--key-env", "OTHER_KEY")]
    assert "401 Unauthorized: Incorrect API key provided: [key]. Check the key in OTHER_KEY" in runs[1].stderr
    server.end()
    files = [path.read_text() for path in server.state.rglob("*") if path.is_file()]
    for text in [*(run.stdout + run.stderr for run in runs), *files, json.dumps(provider.requests)]:
        assert KEY[:8] not in text and wrong not in text
    assert server.operator_key() not in json.dumps(provider.requests)


def test_pictures_reach_the_model_as_images(server: Server, provider: Provider) -> None:
    look = Turn(calls=[("snapshot", {}), ("get_status", {})])
    assert ask(server.start(), provider, [look, DONE])["ok"]
    assert provider.pictures() == [Path(provider.answers()[0]["path"]).read_bytes()]
    assert ask(server, provider, [look, DONE], "--no-pictures")["ok"] and not provider.pictures()


def test_another_vocabularys_names_are_offered_with_no_dots_and_work(server: Server, provider: Provider) -> None:
    server.start("--go", "--set", "tools.vocabulary=picarx")
    turn = Turn(calls=[("picarx_steer", {"angle": 5}), ("picarx_drive", {}), ("picarx_stop", {})])
    assert ask(server, provider, [turn, DONE])["ok"] and "picarx_steer" in provider.tools()
    assert provider.codes() == ["ok", "missing_parameter", "ok"]


def test_a_skill_that_opens_tools_adds_them_to_the_next_turn(server: Server, provider: Provider) -> None:
    ask(server.start("--set", "skills.gate_tools=true"), provider, [call("activate_skill", id="picar-x"), DONE])
    assert provider.codes() == ["ok"] and "drive" not in provider.tools(0) and "drive" in provider.tools(1)


def test_a_models_name_is_sent_whole(server: Server, provider: Provider) -> None:
    name = {"anthropic": "claude-sonnet-4-5", "openai": "maker/big:7b-max"}[provider.maker]
    server.start().env["REINS_MODEL"] = f"{provider.maker}/{name}"
    provider.turns = [Turn("Hello\n\x1b[2Jrobot  ok")]
    done = server.run("agent", "greet", "--base-url", provider.base_url)
    assert (done.returncode, done.stdout) == (0, "model  Hello\nmodel  \\u001b[2Jrobot  ok\n")
    assert provider.requests[0]["model"] == name and "reasoning_effort" not in provider.requests[0]


def script(folder: Path, text: str) -> str:
    (folder / "script.yaml").write_text(text, newline="")
    return str(folder / "script.yaml")


def interrupted(agent: subprocess.Popen[str], number: int) -> Json:
    agent.send_signal(number)
    ended: Json = json.loads(agent.communicate(timeout=PATIENCE)[0])
    assert agent.returncode == 1
    return ended


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ctrl_c_halts_the_robot_and_latches_nothing(server: Server, tmp_path: Path, number: int) -> None:
    circles = "turns: [{calls: [{tool: drive_distance, arguments: {distance_m: 5, direction: left}}]}]\nrepeat: true"
    agent = server.start("--go").spawn("agent", "circle", "--json", "--script", script(tmp_path, circles))
    until(lambda: wheels_turn(server.truth()), "the wheels to turn")
    assert interrupted(agent, number)["code"] == "cancelled"
    until(lambda: not wheels_turn(server.truth()), "the wheels to rest")
    until(lambda: any(line.get("cmd") == "halt" for line in server.audit()), "the halt to be logged")
    status = server.tool("get_status")
    assert (status["moving"], status["stopped"], status["go"]) == (False, False, True)


def test_ctrl_c_waits_for_no_model_and_stops_a_server_that_does_not_answer(server: Server, provider: Provider) -> None:
    provider.turns = [Silence()]
    agent = server.start("--go").spawn(*command(provider), "--json")
    until(lambda: provider.requests, "the model to be asked")
    server.freeze()
    assert "stop was called" in interrupted(agent, signal.SIGINT)["error"]
    server.send_signal(signal.SIGCONT)
    until(lambda: server.tool("get_status")["stopped"], "the stop to be latched")


def test_the_example_script_runs_however_it_was_saved(server: Server, tmp_path: Path) -> None:
    saved = script(tmp_path, "\ufeff" + EXAMPLE.read_text().replace("\n", "\r\n").replace("turns:", "Turns:"))
    done = server.start("--go").run("agent", "reach out", "--script", saved)
    assert done.returncode == 0, done
    assert [line.split()[1] for line in done.stdout.splitlines() if line.startswith("robot")] == [
        "ok:",
        "out_of_range:",
        "ok:",
    ]


def test_a_scripts_mistakes_are_named(server: Server, tmp_path: Path) -> None:
    status = "{calls: [{tool: get_status}]}"
    assert "No server is running" in server.cli("agent", "x", "--json", "--script", str(EXAMPLE))["error"]
    assert server.run("agent", "x").returncode == server.run("agent", "x", program="reins-agent").returncode == 2
    server.start()
    for text, cause in {
        "turns:\n  - sey: hi": "script.yaml:2: turns.0.sey: unknown key",
        "turns: []\nrepeat: true": "needs 1",
        "version: 2\nturns: [{say: hi}]": "version",
        f"turns: [{{say: hi}}, {status}]": "must be the last",
        f"turns: [{status}]": "has no turn 2",
        f"turns: [{status}, {{expect: out_of_range}}]": 'Turn 2 expects "out_of_range"',
    }.items():
        assert cause in server.cli("agent", "x", "--json", "--script", script(tmp_path, text))["error"]
