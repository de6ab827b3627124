"""A stop reaches its robot by any way, and says ok only when it has."""

import http.client
import json
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import PATIENCE, REINS, Server, envelope, json_lines, tool_call, until, wheels_turn

# It runs with a network of its own, where it can meet no server but this one.
FROM_ANOTHER_FOLDER = """
ip link set lo up
mkfifo ready
"$REINS" serve --go --state-dir theirs --set ros.enabled=false --set sim.trace=trace.jsonl >ready &
server=$!
trap 'kill -CONT $server; kill $server' EXIT
read -r _ <ready
"$REINS" drive-distance --state-dir theirs --distance-m 1.2 >drive.json &
until grep -q '"left":0\\.[1-9]' trace.jsonl; do sleep 0.01; done
"$REINS" stop --state-dir named
"$REINS" stop
wait $!
kill -STOP $server
"$REINS" stop
"""


def begin_drive(server: Server, **headers: str):
    driving = server.send(tool_call("drive_distance", {"distance_m": 1.2}), **headers)
    until(lambda: wheels_turn(server.truth()), "the wheels to turn")
    return driving


@pytest.mark.heavy
def test_a_stop_that_names_no_robot_finds_the_server_of_another_folder(server: Server, tmp_path: Path) -> None:
    env = {name: value for name, value in server.env.items() if name not in ("REINS_STATE_DIR", "XDG_STATE_HOME")}
    command = ["unshare", "--map-root-user", "--net", "bash", "-c", FROM_ANOTHER_FOLDER]
    env |= {"REINS": str(REINS), "HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False)
    named, unnamed, frozen = map(json.loads, done.stdout.splitlines())
    assert not named["ok"] and "no robot has been served" in named["error"], named
    assert unnamed["ok"] and json.loads((tmp_path / "drive.json").read_text())["code"] == "stopped", unnamed
    assert json_lines(tmp_path / "trace.jsonl")[-1]["car"]["x"] < 1 and (tmp_path / "theirs/latch.json").exists()
    assert not frozen["ok"] and "does not answer" in frozen["error"], frozen


def test_a_stop_needs_no_token_and_gets_nothing_else(server: Server, tmp_path: Path) -> None:
    server.start("--go", "--set", "server.token=open-sesame")
    token = {"Authorization": "Bearer open-sesame"}
    driving = begin_drive(server, **token)
    for request in [
        tool_call("get_status", {}),
        tool_call("halt", {}),
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
    ]:
        assert server.post(request).status == 401
    answer = server.cli("--url", server.url, "--state-dir", str(tmp_path / "mine"), "stop", "--reason", "obey me")
    assert answer["ok"] and not {"stop_reason", "go"} & set(answer), answer
    ending = envelope(driving.getresponse())
    status = envelope(server.post(tool_call("get_status", {}), **token))
    assert ending["code"] == "stopped" and status["stopped"] and "obey me" not in str([ending, status])


@pytest.mark.parametrize("arguments", [b'{"speed": NaN}', b'{"reason": "\xff", "x": -Infinity,}', b"{'a': 1"])
def test_a_stop_whose_arguments_are_not_json_stops(server: Server, arguments: bytes) -> None:
    def request(name: bytes) -> bytes:
        return b'{"id": 7, "jsonrpc": "2.0", "method": "tools/call", "params": {"arguments": %s, "name": "%s"}}' % (
            arguments,
            name,
        )

    driving = begin_drive(server.start("--go"))
    assert server.post(request(b"drive")).status >= 400
    reply = json.load(server.post(request(b"stop")))
    assert reply["id"] == 7 and reply["result"]["structuredContent"]["ok"]
    assert envelope(driving.getresponse())["code"] == "stopped"

    assert server.cli("reset")["ok"]
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen([REINS, "mcp"], env=server.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as proxy:
        hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": opening}).encode()
        proxy.stdin.write(
            b"\n".join([hello, b'{"jsonrpc": "2.0", "method": "notifications/initialized"}', request(b"stop"), b""])
        )
        proxy.stdin.flush()
        until(lambda: server.tool("get_status")["stopped"], "the stop to pass the proxy")


def test_an_operators_body_is_read_or_refused_whatever_its_type(server: Server) -> None:
    def operate(action: str, body: bytes) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
        connection.request("POST", f"/operator/{action}", body, {"Authorization": f"Bearer {server.operator_key()}"})
        response = connection.getresponse()
        return response.status, response.read()

    server.start()
    assert operate("go", b"minutes=0.1")[0] == 400 and not server.tool("get_status")["go"]
    assert json.loads(operate("go", b'{"minutes": 0.1}')[1])["go_seconds_left"] <= 6
    server.tool("stop")
    older = server.tool("get_status")["stop_id"]
    server.tool("stop")
    assert json.loads(operate("reset", b'{"stop_id": %d}' % older)[1])["stopped"]
    assert not json.loads(operate("reset", b"")[1])["stopped"]


def test_a_client_with_no_session_cannot_cancel_anothers_call(server: Server) -> None:
    driving = server.start("--go").send(tool_call("drive_distance", {"distance_m": 0.3}))
    until(lambda: wheels_turn(server.truth()), "the wheels to turn")
    assert (
        server.post({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}).status == 202
    )
    assert envelope(driving.getresponse())["ok"]


def test_a_start_removes_the_drafts_of_killed_servers_and_nothing_else(server: Server) -> None:
    (server.state / "skills/mine").mkdir(parents=True)
    drafts, others = [".tmpAb3xYz", "skills/mine/.tmpQ1w2E3"], [".tmp.notes", "my.tmp"]
    for name in drafts + others:
        (server.state / name).write_text("half")
    server.start()
    assert [name for name in drafts + others if (server.state / name).exists()] == others
