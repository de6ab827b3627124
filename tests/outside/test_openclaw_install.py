"""What `reins openclaw install` keeps and writes, with a quick stand-in for OpenClaw's command."""

import asyncio
import json
from pathlib import Path

import pytest
from harness import Server
from mcp import Client, StdioServerParameters

STAND_IN = """#!/bin/sh
plugin=$HOME/.openclaw/extensions/reins
case $2 in
list) printf '{"plugins": [%s]}' "$([ -d "$plugin" ] && printf '{"id": "reins", "enabled": true, "rootDir": "%s"}' "$plugin")" ;;
install) rm -rf "$plugin" && mkdir -p "${plugin%/*}" && cp -a "$5" "$plugin" ;;
esac
"""


@pytest.fixture
def plugin(server: Server, tmp_path: Path) -> Path:
    (tmp_path / "openclaw").write_text(STAND_IN)
    (tmp_path / "openclaw").chmod(0o755)
    server.env |= {"HOME": str(tmp_path), "PATH": f"{tmp_path}:{server.env['PATH']}"}
    return tmp_path / ".openclaw/extensions/reins"


def test_without_openclaw_it_says_so_and_writes_nothing(server: Server, tmp_path: Path) -> None:
    server.env["PATH"] = str(tmp_path)
    assert "openclaw is not installed" in server.cli("openclaw", "install")["error"]
    assert not server.state.exists()


@pytest.mark.parametrize(("ours", "file"), [(False, "index.js"), (True, "notes.md"), (True, "skills/picar-x/SKILL.md")])
def test_the_owners_work_is_replaced_only_by_force(server: Server, plugin: Path, ours: bool, file: str) -> None:
    if ours:
        assert server.cli("openclaw", "install")["ok"]
    plugin.mkdir(parents=True, exist_ok=True)
    (plugin / file).write_text("mine")
    assert "Add --force" in server.cli("openclaw", "install")["error"] and (plugin / file).read_text() == "mine"
    assert server.cli("openclaw", "install", "--force")["ok"]
    assert not (plugin / file).exists() or (plugin / file).read_text() != "mine"


def test_pictures_go_to_openclaw_after_a_restart_unless_the_config_names_a_folder(server: Server, plugin: Path) -> None:
    def picture_folder() -> Path:
        return Path(server.tool("snapshot")["path"]).parent

    assert "restart it" in server.start().cli("openclaw", "install")["message"]
    server.end()
    server.start()
    assert picture_folder() == plugin.parents[1] / "media/reins"
    server.end()
    server.start("--set", f"pictures.dir={plugin.parents[2] / 'mine'}")
    assert picture_folder() == plugin.parents[2] / "mine"


def test_a_server_elsewhere_gets_the_token_and_sends_images(server: Server, plugin: Path, tmp_path: Path) -> None:
    server.start("--set", "server.token=open-sesame")
    server.env["REINS_TOKEN"] = "open-sesame"
    answer = server.cli("openclaw", "install", "--url", server.url, "--state-dir", str(tmp_path / "elsewhere"))
    manifest = plugin / "openclaw.plugin.json"
    assert answer["pictures"] is None and "open-sesame" not in str(answer) and manifest.stat().st_mode & 0o777 == 0o600
    entry = json.loads(manifest.read_text())["mcpServers"]["reins"]

    async def look() -> list[str]:
        libraries = {"LD_LIBRARY_PATH": server.env.get("LD_LIBRARY_PATH", "")}
        proxy = StdioServerParameters(command=entry["command"], args=entry["args"], env=libraries | entry["env"])
        async with Client(proxy) as client:
            return [block.type for block in (await client.call_tool("snapshot", {})).content]

    assert asyncio.run(look()) == ["text", "image"]


OWNERS = """// My own notes.
{
  plugins: {allow: ['voice', /* and no more */], entries: {}}, // Both matter.
  gateway: {port: 1},
}
"""


@pytest.mark.parametrize("gateway", [{"gateway": {"port": 1}}, {}])
def test_nothing_that_the_owner_wrote_in_openclaws_config_is_lost(server: Server, plugin: Path, gateway: dict) -> None:
    config, program = plugin.parents[1] / "openclaw.json", plugin.parents[2] / "openclaw"
    config.parent.mkdir()
    config.write_text(OWNERS)
    rewritten = json.dumps(
        {"plugins": {"allow": ["voice", "reins"], "entries": {"reins": {"enabled": True}}}} | gateway
    )
    program.write_text(STAND_IN.replace("install) ", f"install) echo '{rewritten}' >{config}; "))
    first, _ = (server.cli("openclaw", "install") for _ in range(2))
    copies = list(config.parent.glob("openclaw.json.*"))
    if gateway:
        text = config.read_text()
        assert not copies and all(
            kept in text for kept in ["// My own notes.", "and no more", "Both matter", "'voice'"]
        )
        assert text.count('"reins"') == 2
    else:
        assert [copy.read_text() for copy in copies] == [OWNERS] and str(copies[0]) in first["message"]
