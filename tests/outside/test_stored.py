"""A real server on the state folder of an earlier release, and on files in a later format."""

import json
import shutil
from pathlib import Path

import pytest
from harness import Server

SAMPLES = Path(__file__).parents[1] / "stored/0.1"
LATER = "its format has version 2, which needs a later reins"
LATER_RECORD = '{"version": 2, "all": "is different"}\n'


def store_later(server: Server, name: str, text: str = LATER_RECORD) -> Path:
    file = server.state / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_a_server_takes_over_the_state_folder_of_an_earlier_release(
    server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES / "state", server.state)
    (server.state / "operator.key").chmod(0o600)
    server.start()
    assert server.tool("get_status")["stop_reason"] == "a child came near"
    assert server.tool("park")["code"] == "disabled"
    assert "Tilt" in server.tool("activate_skill", id="nod")["body"]
    assert Path(server.tool("snapshot")["path"]).parent == tmp_path / "shared/pictures"
    assert "Küche" in server.cli("navigate-to", "--name", "nowhere", "--dry-run")["error"]
    server.end()
    for name in ["latch.json", "switches.json", "places.json", "battery.json", "operator.key", "audit.jsonl"]:
        assert (server.state / name).read_bytes().startswith((SAMPLES / "state" / name).read_bytes()), name


@pytest.mark.parametrize("name", ["server.json", "switches.json", "pictures.json"])
def test_a_later_format_keeps_the_server_from_starting(server: Server, name: str) -> None:
    file = store_later(server, name)
    done = server.run(*server.command()[1:])
    assert done.returncode == 1 and name in done.stderr and LATER in done.stderr, done
    assert file.read_text() == LATER_RECORD


def test_a_stop_that_cannot_read_what_was_served_latches_and_confirms_nothing(server: Server) -> None:
    store_later(server, "server.json")
    assert LATER in server.cli("stop")["error"] and (server.state / "latch.json").exists()
    assert LATER in server.cli("brake")["error"]


def test_a_running_server_names_a_later_format_and_writes_over_none(server: Server) -> None:
    skill = (SAMPLES / "state/skills/nod/SKILL.md").read_text().replace('reins_format: "1"', 'reins_format: "2"')
    files = [store_later(server, name) for name in ["latch.json", "places.json", "audit.jsonl"]]
    skill_file = store_later(server, "skills/nod/SKILL.md", skill)
    server.start()
    assert LATER in server.tool("get_status")["stop_reason"]
    assert server.tool("stop")["stopped"]
    assert LATER in server.cli("save-place", "--name", "here")["error"]
    assert LATER in server.cli("skills", "list")["problems"][0]["cause"]
    assert server.tool("save_skill", id="nod", summary="Mine.", body="Mine.")["code"] == "rule"
    assert server.tool("delete_skill", id="nod")["code"] == "not_found"
    server.end()
    assert LATER in server.run("log").stderr
    assert all(file.read_text().startswith(LATER_RECORD) for file in files) and skill_file.read_text() == skill


@pytest.mark.parametrize("version", [1, 2])
def test_an_installed_plugin_is_replaced_unless_its_format_is_later(
    server: Server, tmp_path: Path, version: int
) -> None:
    plugin = shutil.copytree(SAMPLES / "plugin", tmp_path / "openclaw/extensions/reins")
    record = plugin / "installed.json"
    record.write_text(record.read_text().replace('"version": 1', f'"version": {version}'))
    listing = json.dumps({"plugins": [{"id": "reins", "enabled": True, "rootDir": str(plugin)}]})
    stand_in = tmp_path / "openclaw/openclaw"
    stand_in.write_text(f"#!/bin/sh\necho $2 >>{tmp_path}/asked\necho '{listing}'\n")
    stand_in.chmod(0o755)
    server.env["PATH"] = f"{stand_in.parent}:{server.env['PATH']}"
    answer = server.cli("openclaw", "install")
    assert ("install" in (tmp_path / "asked").read_text()) == answer["ok"] == (version == 1)
    assert version == 1 or LATER in answer["error"]
