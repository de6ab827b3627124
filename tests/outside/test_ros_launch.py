"""The launch files' command lines, given to the real reins.

The wheels hold no `launch` package, so a stand-in takes down what the files ask for.
"""

import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
import yaml
from harness import REINS, Server
from rcl_interfaces.srv import GetParameters
from ros_peer import Peer

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def stand_in(monkeypatch: pytest.MonkeyPatch) -> None:
    actions = SimpleNamespace(
        DeclareLaunchArgument=lambda name, default_value, **_: ("declare", (name, default_value)),
        OpaqueFunction=lambda function: ("call", function),
        IncludeLaunchDescription=lambda source: ("include", source),
        Shutdown=object,
    )
    for name, module in {
        "launch": SimpleNamespace(LaunchContext=SimpleNamespace, LaunchDescription=list),
        "launch.actions": actions,
        "launch.launch_description_sources": SimpleNamespace(PythonLaunchDescriptionSource=Path),
        "launch_ros.actions": SimpleNamespace(Node=SimpleNamespace),
        "ament_index_python.packages": SimpleNamespace(get_package_share_directory=lambda _: str(ROOT)),
    }.items():
        monkeypatch.setitem(sys.modules, name, module)


def launch(file: Path, **given: str) -> list[Any]:
    nodes = []
    for kind, content in runpy.run_path(str(file))["generate_launch_description"]():
        if kind == "declare":
            given.setdefault(*content)
        elif kind == "include":
            nodes += launch(content, **given)
        else:
            nodes += content(SimpleNamespace(launch_configurations=given))
    return nodes


@pytest.mark.parametrize("name", ["reins.launch.py", "mcp_service.launch.py"])
def test_by_default_it_serves_the_simulator_on_loopback_without_go(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("FASTDDS_BUILTIN_TRANSPORTS", raising=False)
    [node] = launch(ROOT / "launch" / name)
    assert (node.package, node.executable, node.namespace) == ("reins", "reins", None)
    assert node.arguments == ["serve", "--config=sim", "--listen=127.0.0.1:8000"]
    assert node.additional_env == {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


def test_reins_takes_the_command_line_that_launch_makes(
    server: Server, peer: Peer, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    config, parameters, state = tmp_path / "my robot.yaml", tmp_path / "parameters", tmp_path / "state"
    config.write_text("tools: {disabled: [head]}")
    node, rviz = launch(
        ROOT / "launch/mcp_service.launch.py",
        config=str(config),
        listen="127.0.0.1:0",
        namespace=server.namespace,
        state_dir=str(state),
        go="True",
        rviz="true",
        use_sim_time="true",
    )
    assert rviz.namespace == server.namespace and yaml.safe_load(Path(rviz.arguments[1]).read_text())

    parameters.write_text(json.dumps({"/**": {"ros__parameters": node.parameters[0]}}))
    line = [
        str(REINS),
        *node.arguments,
        "--ros-args",
        "-r",
        f"__ns:={node.namespace}",
        "--params-file",
        str(parameters),
    ]
    monkeypatch.setattr(server, "command", lambda: line)
    server.start()
    assert server.tool("steer", angle=5)["ok"] and server.tool("head", pan=5)["code"] == "disabled"
    assert peer.call(GetParameters, "reins/get_parameters", names=["use_sim_time"]).values[0].bool_value
    assert (state / "operator.key").exists()
