"""`run_policy` and the stream's route, with a few lines of Python as the policy."""

import fcntl
import json
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import Json, Server, envelope, tool_call, until

# It holds a lock for as long as it or its child lives, tells its environment, and ignores every request to end.
POLICY = """
import fcntl, json, os, signal, sys, time, urllib.request
folder, start_s = sys.argv[1], float(sys.argv[2])
fcntl.flock(lock := open(folder + "/lock", "w"), fcntl.LOCK_EX)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.fork() or time.sleep(600)
json.dump(dict(os.environ), open(folder + "/told", "w"))
os.rename(folder + "/told", folder + "/environment")
time.sleep(start_s)
url, headers = os.environ["REINS_URL"].replace("/mcp", "/stream"), {"Reins-Policy-Key": os.environ["REINS_POLICY_KEY"]}
while True:
    try:
        urllib.request.urlopen(urllib.request.Request(url, b'{"shoulder_pan": 100}', headers)).read()
    except OSError:
        pass
    time.sleep(0.02)
"""
SEND_ONCE = """
import os, sys, time, urllib.request
url, headers = os.environ["REINS_URL"].replace("/mcp", "/stream"), {"Reins-Policy-Key": os.environ["REINS_POLICY_KEY"]}
urllib.request.urlopen(urllib.request.Request(url, sys.argv[1].encode(), headers))
time.sleep(int(sys.argv[2]))
"""


def serve(server: Server, folder: Path, start_s: float = 0, *more: str) -> Server:
    policies = {
        "turn": {"summary": "Turns right.", "command": [sys.executable, "-c", POLICY, str(folder), str(start_s)]},
        "broken": {"summary": "Fails.", "command": [sys.executable, "-c", "exit('no such checkpoint')"]},
        "idle": {"summary": "Does nothing.", "command": ["true"]},
        "wrong": {"summary": "Has no such joint.", "command": [sys.executable, "-c", SEND_ONCE, '{"knee": 3}', "0"]},
        "hung": {"summary": "Hangs.", "command": [sys.executable, "-c", SEND_ONCE, '{"shoulder_pan": 0}', "60"]},
    }
    (folder / "reins.yaml").write_text(json.dumps({"policies": policies, "arm": {"speed_dps": 10, "on_stop": "hold"}}))
    server.env["OPENAI_API_KEY"] = "a secret"
    server.start("--config", str(folder / "reins.yaml"), *more)
    # A sender that is heard sooner may have been flowing since before the start.
    time.sleep(0.25)
    return server


def pan(server: Server) -> float:
    return float(server.truth()["joints_deg"]["shoulder_pan"])


def stream(server: Server, body: Json | bytes, **headers: str) -> Json:
    return dict(json.load(server.post(body, "/stream", **headers)))


def assert_has_ended(folder: Path) -> None:
    def is_free() -> bool:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    with (folder / "lock").open() as lock:
        until(is_free, "the policy and its child to end")


def test_a_policy_alone_has_the_arm_for_its_time_and_is_answered_with_a_picture(server: Server, tmp_path: Path) -> None:
    running = serve(server, tmp_path, 1.5, "--go").send(tool_call("run_policy", {"name": "turn", "seconds": 2}))
    until((tmp_path / "environment").exists, "the policy")
    assert stream(server, {"shoulder_pan": -50})["code"] == server.tool("go_home")["code"] == "busy"
    answer = envelope(running.getresponse())
    assert answer["ok"] and answer["start_seconds"] >= 1.5 and Path(answer["artifacts"][0]).exists(), answer
    assert 10 < pan(server) < 23 and min(line["joints_deg"]["shoulder_pan"] for line in server.trace()) > -0.5
    assert_has_ended(tmp_path)

    environment = json.loads((tmp_path / "environment").read_text())
    assert not {"OPENAI_API_KEY", "REINS_STATE_DIR", "PYTHONPATH"} & set(environment) and "HOME" in environment
    assert server.post({"shoulder_pan": 0}, "/stream", Reins_Policy_Key=environment["REINS_POLICY_KEY"]).status == 403
    assert [
        line["command"]["type"] for line in server.audit() if line.get("source") == "mcp" and "command" in line
    ] == ["run_policy", "home"]


@pytest.mark.parametrize(("how", "code"), [("halt", "cancelled"), ("stop", "stopped"), ("kill", None)])
def test_it_ends_with_a_halt_a_stop_or_the_server(server: Server, tmp_path: Path, how: str, code: str | None) -> None:
    running = serve(server, tmp_path, 0, "--go").send(tool_call("run_policy", {"name": "turn", "seconds": 30}))
    until(lambda: pan(server) > 2, "the arm to move")
    if code:
        assert server.tool(how)["ok"] and envelope(running.getresponse())["code"] == code
    else:
        server.end(signal.SIGKILL)
    ended_at = pan(server)
    assert_has_ended(tmp_path)
    assert pan(server) == pytest.approx(ended_at, abs=0.5)


@pytest.mark.parametrize(("start_s", "words"), [(2, "for only"), (60, "had not started after")])
def test_a_slow_start_is_told(server: Server, tmp_path: Path, start_s: float, words: str) -> None:
    answer = serve(server, tmp_path, start_s, "--go", "--set", "tools.max_seconds=8").tool("run_policy", name="turn")
    assert words in answer.get("message", answer.get("error")) and answer["ok"] == (pan(server) > 1), answer


def test_nothing_starts_without_go_or_a_known_name_and_a_failure_is_told(server: Server, tmp_path: Path) -> None:
    refused = serve(server, tmp_path).tool("run_policy", name="turn")
    assert refused["code"] == "no_go" and "request_id" not in refused
    assert server.tool("run_policy", name="turn", dry_run=True)["ok"] and server.cli("go")["ok"]
    assert "broken, hung, idle, turn" in server.cli("run-policy", "--name", "../turn")["error"]
    assert not server.tool("run_routine", steps=[{"tool": "run_policy", "arguments": {"name": "turn"}}])["ok"]
    assert "no such checkpoint" in server.tool("run_policy", name="broken")["error"]
    assert "with no valid target" in server.tool("run_policy", name="idle")["error"]
    assert 'no joint "knee"' in server.tool("run_policy", name="wrong")["error"]
    server.end()
    assert server.cli("replay", str(server.state / "audit.jsonl"))["ok"]
    assert not (tmp_path / "environment").exists()
    server.assert_nothing_moved()


def test_a_policy_that_hangs_is_no_success(server: Server, tmp_path: Path) -> None:
    serve(server, tmp_path, 0, "--go")
    assert "was silent for most" in server.tool("run_policy", name="hung", seconds=3)["error"]


def test_the_route_needs_the_token_and_refuses_what_is_no_target(server: Server) -> None:
    server.env["REINS_TOKEN"], agent = "agent-token", {"Authorization": "Bearer agent-token"}
    server.start("--go")
    assert server.get("/stream").status == server.post({"shoulder_pan": 9}, "/stream").status == 401
    bodies = [b'{"shoulder_pan": NaN}', {"shoulder_pan": "9"}, {"knee": 9}, {}]
    codes = [stream(server, body, **agent)["code"] for body in bodies]
    assert codes == ["bad_json", "bad_json", "unknown_parameter", "missing_parameter"]
    server.assert_nothing_moved()
    time.sleep(0.25)
    until(lambda: stream(server, {"shoulder_pan": 9, "gripper": 50}, **agent)["measured"]["gripper"] > 49, "the jaw")
