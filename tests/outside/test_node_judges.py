"""The checks that run on Node and need no Gateway: MCP's conformance suite and Inspector, and the plugin's rules."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import REINS, Server
from openclaw import PATIENCE, node_environment
from test_mcp import pan

pytestmark = pytest.mark.heavy

# The suite's other scenarios need its own example tools, or features that reins does not declare.
SCENARIOS = ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"]
INSPECTOR_SAW_A_REFUSAL = 5


def run(home: Path, *command: str) -> subprocess.CompletedProcess[str]:
    env = node_environment(home)
    return subprocess.run(command, env=env, cwd=home, capture_output=True, text=True, timeout=PATIENCE, check=False)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_server_conforms(server: Server, tmp_path: Path, scenario: str) -> None:
    done = run(tmp_path, "conformance", "server", "--url", server.start().url, "--scenario", scenario)
    assert done.returncode == 0 and ", 0 failed" in done.stdout and "Passed: 0/" not in done.stdout, done


def test_inspector_finds_the_schemas_portable_and_moves_the_arm(server: Server, tmp_path: Path) -> None:
    def inspect(*arguments: str) -> subprocess.CompletedProcess[str]:
        return run(tmp_path, "mcp-inspector", "--cli", server.url, "--transport", "http", "--method", *arguments)

    def move(x: float) -> subprocess.CompletedProcess[str]:
        return inspect("tools/call", "--tool-name", "move_to_pose", "--tool-arg", f"x={x}", "y=0.1", "z=0.05")

    server.start("--go", "--set", "arm.speed_dps=60")
    listed = inspect("tools/list", "--strict")
    assert listed.returncode == 0 and "stop" in [tool["name"] for tool in json.loads(listed.stdout)["tools"]], listed
    assert move(0.9).returncode == INSPECTOR_SAW_A_REFUSAL
    server.assert_nothing_moved()
    assert move(0.2).returncode == 0
    server.end()
    assert pan(server) == pytest.approx(-31.8, abs=0.5)


def test_inspector_stops_the_robot_through_the_proxy(server: Server, tmp_path: Path) -> None:
    proxy = [str(REINS), "mcp", "-e", f"REINS_STATE_DIR={server.start('--go').state}"]
    done = run(tmp_path, "mcp-inspector", "--cli", *proxy, "--method", "tools/call", "--tool-name", "stop")
    assert done.returncode == 0 and server.tool("get_status")["stopped"], done


def test_the_chat_commands_keep_their_rules(tmp_path: Path) -> None:
    done = run(tmp_path, "node", "--test", str(Path(__file__).with_name("chat_commands.test.mjs")))
    assert done.returncode == 0, done.stdout
