"""reins as a service: the units, what it tells systemd, and its dealings with outside commands."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, REINS, Server, until

UNITS = Path(__file__).parents[2] / "systemd"


def program(folder: Path, name: str, script: str) -> None:
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.mark.heavy
@pytest.mark.parametrize(("unit", "scope"), [("reins.service", "--system"), ("user/reins.service", "--user")])
def test_systemd_accepts_the_unit(tmp_path: Path, unit: str, scope: str):
    installed = tmp_path / "reins.service"
    installed.write_text((UNITS / unit).read_text().replace("/usr/bin/reins", str(REINS)))
    command = ["systemd-analyze", scope, "verify", str(installed)]
    env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "reins.service" not in done.stderr


def test_systemd_hears_that_the_server_is_ready_and_then_its_pulse(server: Server, tmp_path: Path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(PATIENCE)
        server.env |= {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "400000"}
        server.start()
        assert [systemd.recv(100).strip() for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_voltage_log_prints_what_health_reads_from_a_raspberry_pi(server: Server, tmp_path: Path):
    program(tmp_path / "bin", "vcgencmd", 'test "$*" = get_throttled && echo throttled=0x50001')
    server.env["PATH"] = f"{tmp_path / 'bin'}:{server.env['PATH']}"
    server.start()
    until(lambda: server.cli("health")["throttled"], "the first reading")
    done = server.run("voltage-log", "--interval", "0.1", "--duration", "0.3")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["battery_v"], line["throttled"]) for line in lines] == 4 * [
        (8.0, ["under-voltage now", "throttled since boot"])
    ]


def test_a_hanging_chat_holds_up_neither_the_voice_nor_a_stop_nor_the_exit(server: Server, tmp_path: Path):
    heard = tmp_path / "heard"
    heard.touch()
    for name, then in [("openclaw", "exec sleep 600"), ("amixer", ""), ("say", "")]:
        program(tmp_path / "bin", name, f'echo "{name} $*" >>{heard}; {then}')
    server.env["PATH"] = f"{tmp_path / 'bin'}:{server.env['PATH']}"
    (tmp_path / "world.yaml").write_text("faults: [{from_s: 1, battery_v: 7.0}]")
    notices = "notices={channel: telegram, target: 7, voice: [say], volume_percent: 60, timeout_s: 600}"
    server.start("--set", notices, "--set", f"sim.world={tmp_path / 'world.yaml'}")

    picture = server.cli("snapshot", "--publish")["path"]
    until(lambda: picture in heard.read_text() and "say" in heard.read_text(), "the picture and the warning")
    spoken = re.findall(r"^(?:amixer|say) .*", heard.read_text(), re.MULTILINE)
    assert spoken == ["amixer -M sset robot-hat speaker 60%", "say The battery is at 15 percent. Charge it soon."]
    assert server.cli("stop")["stopped"]
    assert server.end() == 0
