"""A state folder that is full, read-only or in use, and files that were cut off."""

import json
import shutil
import signal
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from confined import Confined
from harness import Json, until

RECORDING = Path(__file__).parents[1] / "recordings/stop_and_reset"
SPOILERS = {"full": (Confined.fill_disk, "File too large"), "read-only": (Confined.lock_folder, "Permission denied")}


def switch_off(server: Confined, tool: str) -> Json:
    return json.load(
        server.post({"tool": tool, "on": False}, "/operator/switch", Authorization=f"Bearer {server.operator_key()}")
    )


def save_skill(server: Confined, body: str) -> Json:
    return server.tool("save_skill", id="wave", summary="Wave the arm.", body=body)


def furnished(server: Confined) -> Confined:
    """A running server with GO, which has stored a place, a skill and a switch."""
    server.start("--go", "--set", "cameras.table.width=64", "--set", "cameras.table.height=48")
    assert server.tool("save_place", name="dock")["ok"] and save_skill(server, "Wave.")["ok"]
    assert switch_off(server, "park")["ok"]
    until(lambda: "park is switched off" in json.dumps(server.audit()), "the log to catch up")
    return server


def cut(path: Path, keep: float = 0.4) -> bytes:
    left = path.read_bytes()[: int(path.stat().st_size * keep)]
    path.write_bytes(left)
    return left


@pytest.mark.parametrize(("spoil", "cause"), SPOILERS.values(), ids=SPOILERS)
def test_what_cannot_be_stored_says_why_and_loses_nothing(confined: Confined, spoil: Callable, cause: str) -> None:
    spoil(furnished(confined))
    stored = confined.files()
    answers = [
        confined.tool("save_place", name="door"),
        save_skill(confined, "Wave twice."),
        confined.tool("snapshot", camera="table"),
        switch_off(confined, "drive"),
    ]
    assert all(answer["code"] == "device" and cause in answer["error"] for answer in answers), answers
    assert confined.tool("drive", speed=30)["code"] == "disabled"
    after = confined.files()
    assert after.pop(confined.state / "audit.jsonl").startswith(stored.pop(confined.state / "audit.jsonl"))
    assert after == stored


@pytest.mark.parametrize(("spoil", "cause"), SPOILERS.values(), ids=SPOILERS)
def test_no_server_starts_on_a_folder_that_it_cannot_write(confined: Confined, spoil: Callable, cause: str) -> None:
    assert furnished(confined).cli("stop")["ok"]
    confined.end()
    stored = confined.files()
    spoil(confined)
    refusal = confined.refusal(*confined.serving())
    assert "state folder" in refusal and cause in refusal
    assert confined.cli("stop")["stopped"]
    assert confined.files() == stored


def test_on_a_full_disk_a_stop_outlasts_a_kill(confined: Confined) -> None:
    confined.start("--go").fill_disk()
    assert confined.stop_a_move()["ok"]
    confined.end(signal.SIGKILL)
    confined.fill_disk(False)
    assert confined.start("--go").tool("drive", speed=30)["code"] == "stopped"


def test_on_a_full_disk_a_stop_latches_with_no_server(confined: Confined) -> None:
    confined.fill_disk()
    assert "it is latched here" in confined.cli("stop")["error"]
    confined.fill_disk(False)
    assert confined.start("--go").tool("drive", speed=30)["code"] == "stopped"


def test_the_log_owns_up_to_what_a_full_disk_cost_it(confined: Confined) -> None:
    confined.start("--go", stderr=subprocess.PIPE)
    until(lambda: any(line["event"] == "outcome" for line in confined.audit()), "the log to catch up")
    confined.fill_disk()
    for _ in range(5):
        confined.tool("get_status")
    assert confined.process and confined.process.stderr
    assert "the audit log cannot be written" in confined.process.stderr.readline()
    confined.fill_disk(False)
    confined.end()
    lost = sum(line["count"] for line in confined.audit() if line["event"] == "lost")
    assert lost > 0 and lost + sum(line.get("cmd") == "get_status" for line in confined.audit()) == 5


def test_in_a_read_only_folder_a_stop_works_warns_and_is_stored_once_it_can_be(confined: Confined) -> None:
    confined.start("--go").lock_folder()
    answer = confined.stop_a_move()
    assert answer["stopped"] and answer["code"] == "device" and "would not survive a restart" in answer["error"]
    confined.lock_folder(False)
    until(lambda: confined.files().get(confined.state / "latch.json"), "the latch to be stored")
    confined.lock_folder()
    assert "The stop stays" in confined.cli("reset")["error"]
    assert confined.cli("go")["code"] == "stopped"


def test_in_a_read_only_folder_a_stop_with_no_server_says_that_it_did_not_latch(confined: Confined) -> None:
    confined.state.mkdir(0o500)
    assert "the latch cannot be written" in confined.cli("stop")["error"]


def test_a_second_server_changes_nothing_of_the_firsts(confined: Confined, tmp_path: Path) -> None:
    stored = furnished(confined).files()
    assert "another server owns" in confined.refusal(*confined.serving("--record", str(tmp_path / "bag")))
    assert confined.files() == stored and not (tmp_path / "bag").exists()
    assert confined.cli("status")["go"] and confined.stop_a_move()["ok"]


def test_a_taken_port_changes_nothing_and_its_holder_is_not_taken_for_the_server(confined: Confined) -> None:
    address = furnished(confined).url.split("/")[2]
    confined.end()
    stored = confined.files()
    with socket.create_server(("127.0.0.1", int(address.split(":")[1]))) as holder:
        assert f"cannot listen on {address}" in confined.refusal(*confined.serving("--listen", address))
        assert confined.files() == stored
        assert "without a server" in confined.cli("stop")["message"]
        holder.setblocking(False)
        with pytest.raises(BlockingIOError):
            holder.accept()


@pytest.mark.parametrize("keep", [0, 0.4])
def test_a_server_starts_on_files_that_were_cut_off(confined: Confined, keep: float) -> None:
    assert furnished(confined).cli("stop")["ok"]
    confined.end()
    names = ["latch.json", "operator.key", "server.json", "places.json", "skills/wave/SKILL.md", "audit.jsonl"]
    left = {name: cut(confined.state / name, keep) for name in names}
    assert "server.json" in confined.cli("stop")["error"]

    assert "cannot be read" in confined.start("--go").cli("status")["stop_reason"]
    assert confined.cli("reset")["ok"] and confined.cli("go")["ok"]
    assert len(confined.operator_key()) == 64
    assert "places cannot be read" in confined.tool("save_place", name="door")["error"]
    (problem,) = confined.cli("skills", "list")["problems"]
    assert problem["path"].endswith("wave/SKILL.md") and "front matter" in problem["cause"]
    assert confined.stop_a_move()["ok"]
    confined.end()
    for name in ["places.json", "skills/wave/SKILL.md", "audit.jsonl"]:
        assert (confined.state / name).read_bytes().startswith(left[name])
    log = confined.run("log")
    assert "move_joints" in log.stdout and log.stderr.count("was left out") <= 1


@pytest.mark.parametrize("name", ["switches.json", "pictures.json"])
def test_no_server_guesses_at_settings_that_were_cut_off(confined: Confined, name: str) -> None:
    furnished(confined).end()
    (confined.state / "pictures.json").write_text(json.dumps({"version": 1, "dir": str(confined.state)}))
    cut(confined.state / name)
    stored = confined.files()
    refusal = confined.refusal(*confined.serving())
    assert name in refusal and "delete it" in refusal.lower()
    assert confined.files() == stored and confined.cli("stop")["stopped"]


def test_a_recording_that_was_cut_off_replays_up_to_the_cut(confined: Confined, tmp_path: Path) -> None:
    bag = shutil.copytree(RECORDING, tmp_path / "bag")
    whole = confined.cli("replay", str(bag))
    cut(bag / "metadata.yaml", 0.1)
    cut(bag / "reins_0.mcap", 0.9)
    report = confined.cli("replay", str(bag))
    assert 0 < report["compared"] <= whole["compared"] and report["differing"] == 0
    assert ["metadata.yaml" in warning or "cut off" in warning for warning in report["warnings"]] == [True, True]


def test_an_arms_calibration_that_was_cut_off_is_named(stand_in: Callable) -> None:
    arm = stand_in("so101")
    cut(arm.config.with_name("arm.json"))
    done = arm.server.run(*arm.server.command("--config", str(arm.config))[1:])
    assert done.returncode == 1 and "arm.json" in done.stderr and "line" in done.stderr, done
    arm.server.assert_nothing_moved()
