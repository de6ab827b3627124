"""Clients and files that go past every limit, against a reins with little memory. A stop must still work."""

import json
import resource
import select
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from confined import DESCRIPTORS, Confined
from foreign_bags import write_sweeps
from harness import PATIENCE, REINS, envelope, tool_call, until
from test_mcp import HELLO, rpc

MIB = 1 << 20
DEEP = "[" * 9000 + "]" * 9000
# Ten lines that stand for a thousand million values.
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))
Connect = Callable[[bytes], socket.socket]


def request(body: bytes, length: int = 0) -> bytes:
    head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {length or len(body)}"
    return f"{head}\r\n\r\n".encode() + body


def is_closed(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLRDHUP)
    return bool(poll.poll(0))


@pytest.fixture
def connect(confined: Confined) -> Iterator[Connect]:
    """Opens a connection that sends something, reads nothing, and stays open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * DESCRIPTORS), hard))
    with ExitStack() as opened:

        def make(sent: bytes) -> socket.socket:
            connection = opened.enter_context(socket.socket())
            connection.settimeout(PATIENCE)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            connection.connect(("127.0.0.1", urlsplit(confined.url).port))
            # The server may hang up first.
            with suppress(ConnectionError):
                connection.sendall(sent)
            return connection

        yield make


def test_connections_that_are_left_open_make_room_for_a_stop(confined: Confined, connect: Connect) -> None:
    confined.start("--go")
    left_open = []
    for count in range(DESCRIPTORS + 100):
        left_open.append(connect(b""))
        # So that the server's queue of newcomers never overflows.
        assert count % 100 or confined.tool("get_status")["ok"]
    assert confined.stop_a_move()["ok"] and (confined.state / "latch.json").exists()
    assert is_closed(left_open[0]) and 500 <= sum(not is_closed(each) for each in left_open) <= 512


def test_large_requests_that_never_end_do_not_add_up(confined: Confined, connect: Connect) -> None:
    confined.start("--go")
    unfinished = [connect(request(b" " * (MIB - 1), MIB)) for _ in range(300)]
    until(lambda: sum(not is_closed(each) for each in unfinished) <= 16, "all but the newest to be closed")
    assert confined.stop_a_move()["ok"]


def test_clients_that_never_read_hold_up_no_stop(confined: Confined, connect: Connect) -> None:
    confined.start("--go")
    # Each answer repeats its id, so that a few of them fill every buffer on the way.
    asking = request(json.dumps(rpc("ping") | {"id": "x" * 900_000}).encode())
    for _ in range(3):
        stalled = connect(b"")
        stalled.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(500):
                stalled.sendall(asking)
    assert confined.stop_a_move()["ok"]


def test_a_stop_passes_the_proxy_behind_unread_answers_and_an_endless_line(confined: Confined) -> None:
    confined.start("--go")
    messages = [rpc("initialize", HELLO), rpc("notifications/initialized")]
    messages += [rpc("tools/list") | {"id": number} for number in range(1, 20)]
    lines = [*map(json.dumps, messages), "x" * 10 * MIB, DEEP, json.dumps(tool_call("stop", {}, 99))]
    command = [*confined.confinement(), "timeout", str(2 * PATIENCE), str(REINS), "mcp"]
    with subprocess.Popen(command, env=confined.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as proxy:
        print(*lines, sep="\n", file=proxy.stdin, flush=True)
        until((confined.state / "latch.json").exists, "the stop")
        proxy.communicate()
    assert confined.tool("get_status")["stopped"]


def test_a_request_past_the_limit_is_refused_before_its_end(confined: Confined, connect: Connect) -> None:
    confined.start("--go")
    answer = connect(request(b" " * (MIB + 1), 10**12)).makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 413") and answer.endswith(b"A request may hold 1 MiB and 10000 values at most.")
    assert confined.stop_a_move()["ok"]


def test_too_many_values_are_refused_unparsed_and_never_block_a_stop(confined: Confined) -> None:
    confined.start("--go")
    wide = {"speed": [0] * 300_000}
    for call in [confined.send(tool_call("drive", wide)) for _ in range(8)]:
        assert "more than 10000 values" in envelope(call.getresponse())["error"]
    assert confined.post(rpc("ping", wide)).status == 413
    codes = [confined.tool("drive", speed=[0] * count)["code"] for count in [9_999, 10_000]]
    assert codes == ["wrong_type", "bad_json"]
    assert confined.tool("save_skill", id="commas", summary='A \\ and a ".', body="," * 20_000)["ok"]
    assert confined.stop_a_move(wide)["ok"]


def test_sessions_keep_little_of_a_large_handshake(confined: Confined) -> None:
    confined.start("--go")
    hello = rpc("initialize", HELLO | {"capabilities": {"experimental": {"big": {"text": "x" * 900_000}}}})

    def peak_after(sessions: int) -> float:
        for _ in range(sessions):
            response = confined.post(hello)
            assert json.load(response)["result"]["protocolVersion"] == HELLO["protocolVersion"]
            assert confined.post(rpc("ping"), mcp_session_id=response.headers["mcp-session-id"]).status == 200
        return confined.peak_mib()

    warm = peak_after(4)
    # To keep them whole would take 27 MiB.
    assert peak_after(30) < warm + 18
    assert confined.stop_a_move()["ok"]


def test_deep_json_is_refused_wherever_it_is_and_hides_no_call_from_the_log(confined: Confined) -> None:
    confined.start("--go")
    drive = tool_call("drive", {"speed": 30})
    for message in ["@", drive | {"id": "@"}, drive | {"params": "@"}, rpc("initialize", {"capabilities": "@"})]:
        response = confined.post(json.dumps(message).replace('"@"', DEEP).encode())
        assert response.status < 500 and b'"structuredContent"' not in response.read()
    assert confined.cli("call", "drive", DEEP)["code"] == "bad_json"
    confined.assert_nothing_moved()
    # Around the depth at which a parser gives up.
    for depth in range(120, 130):
        assert not confined.tool("steer", angle=json.loads("[" * depth + "]" * depth))["ok"]
    assert confined.stop_a_move()["ok"]
    confined.end()
    log = confined.run("log", "--tool", "steer")
    assert (log.stdout.count("\n"), log.stderr) == (10, "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"a: {DEEP}\n", "recursion limit"),
        ("".join(f"{' ' * level}a:\n" for level in range(300)), "nested too deeply"),
        (ALIASES, "too large"),
    ],
    ids=["brackets", "indents", "aliases"],
)
def test_deep_yaml_is_refused_in_every_kind_of_file(confined: Confined, tmp_path: Path, text: str, cause: str) -> None:
    file, skill = tmp_path / "deep.yaml", tmp_path / "wave/SKILL.md"
    skill.parent.mkdir()
    file.write_text(text)
    skill.write_text(f"---\n{text}---\nWave.")
    commands = [
        confined.serving("--config", str(file)),
        confined.serving("--set", f"sim.world={file}"),
        confined.serving("--set", f"cameras.head.camera_info={file}"),
        ["agent", "wave", "--script", str(file)],
        ["skills", "check", str(skill)],
    ]
    # Aliases take a second to run into their limit, which is the same for all.
    for command in commands[-1:] if text == ALIASES else commands:
        assert cause in confined.refusal(*command)


def test_deep_json_is_refused_in_every_kind_of_file(confined: Confined) -> None:
    confined.state.mkdir()
    for name in ["skills_list.json", "audit.jsonl", "places.json", "latch.json"]:
        (confined.state / name).write_text(f'{{"version": 1, "skills": {DEEP}}}\n')
    assert "recursion limit" in confined.refusal("skills", "check", str(confined.state / "skills_list.json"))
    assert "recursion limit" in confined.refusal("replay", str(confined.state / "audit.jsonl"))
    assert "latch file cannot be read" in confined.start("--go").tool("get_status")["stop_reason"]
    assert "places cannot be read" in confined.tool("save_place", name="dock")["error"]


def test_a_huge_file_is_refused_unread_and_a_wrong_one_briefly(confined: Confined, tmp_path: Path) -> None:
    huge, wrong = tmp_path / "SKILL.md", tmp_path / "wrong.yaml"
    with huge.open("wb") as sparse:
        sparse.truncate(1024 * MIB)
    assert "larger than 1 MiB" in confined.refusal(*confined.serving("--config", str(huge)))
    assert "limit of 64 KiB" in confined.refusal("skills", "check", str(huge))
    assert "longer than 64 MiB" in confined.refusal("log", str(huge))
    wrong.write_text(f"room: {'x' * 100_000}\n" + "".join(f"key{number}: 1\n" for number in range(5000)))
    assert "there are more mistakes" in confined.refusal(*confined.serving("--config", str(wrong)))


def test_a_skill_past_its_limit_leaves_the_old_one(confined: Confined) -> None:
    confined.start()
    assert confined.tool("save_skill", id="wave", summary="Wave.", body="x" * 65_000)["ok"]
    assert "64 KiB" in confined.tool("save_skill", id="wave", summary="Wave.", body="y" * 65_536)["error"]
    assert (confined.state / "skills/wave/SKILL.md").read_text().endswith("x" * 65_000 + "\n")


def test_a_flood_of_motions_is_limited_and_a_stop_is_not(confined: Confined) -> None:
    confined.start("--go", "--set", "tools.motions_per_second=1")

    def is_limited() -> bool:
        # A stall of a busy machine may have latched a stop.
        assert confined.cli("reset")["ok"] and confined.cli("go")["ok"]
        return "rate_limited" in [confined.tool("steer", angle=0).get("code") for _ in range(3)]

    until(is_limited, "the limit")
    assert all(confined.tool("stop")["ok"] for _ in range(30))


def test_a_trajectory_past_its_limit_costs_only_itself(confined: Confined, tmp_path: Path) -> None:
    report = confined.cli("replay", str(write_sweeps(tmp_path / "bag", [100_001, 50])))
    assert (report["refusals"], report["accepted"]) == ({"out_of_range": 1}, 1)


def test_the_log_and_the_pictures_stay_within_their_share_of_the_disk(confined: Confined) -> None:
    pictures = confined.state / "pictures"
    pictures.mkdir(parents=True)
    for number in range(40):
        (pictures / f"reins-shot-{number}.jpg").write_bytes(bytes(MIB // 4))
    confined.start("--go", "--set", "audit.max_mib=1", "--set", "pictures.max_mib=8", "--set", "cameras.table.width=64")
    for _ in range(300):
        confined.tool("fly", to="x" * 5000)
    newest = Path(confined.tool("snapshot", camera="table")["path"])
    assert confined.stop_a_move()["ok"]
    confined.end()
    # The log's archive keeps none of those refusals, so only two of its four parts are sure to be full.
    for files, share, least in [(confined.state.glob("audit.jsonl*"), MIB, 0.49), (pictures.iterdir(), 8 * MIB, 0.7)]:
        assert least * share < sum(file.stat().st_size for file in files) <= share
    assert newest.exists() and "stopped" in confined.run("log", "--tool", "stop").stdout
