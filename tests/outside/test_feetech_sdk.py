"""Feetech's own SDK judges the emulated servos, and what reins does to them, over the pseudo-terminal."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import scservo_sdk as sdk
from harness import PATIENCE, REINS, Server, until
from stand_in import StandIn

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
IDS = range(1, 7)
MIN_POSITION, MAX_POSITION, HOMING_OFFSET, TORQUE, GOAL, POSITION = 9, 11, 31, 40, 42, 56
REAL_FILES = Path(__file__).parents[3] / "shared/data/calibration"
PACKETS = sdk.PacketHandler(0)

Calibration = dict[str, dict[str, int]]


class PatientPort(sdk.PortHandler):
    """The SDK gives a reply 34 ms, which a busy machine can miss."""

    def setPacketTimeout(self, packet_length: int) -> None:
        self.setPacketTimeoutMillis(PATIENCE * 1000)


@contextmanager
def port_of(arm: StandIn) -> Iterator[PatientPort]:
    port = PatientPort(arm.ready["arm_port"])
    assert port.openPort()
    try:
        yield port
    finally:
        port.closePort()


def read_all(port: PatientPort, address: int, size: int = 2) -> list[int]:
    group = sdk.GroupSyncRead(port, PACKETS, address, size)
    assert all(map(group.addParam, IDS)) and group.txRxPacket() == sdk.COMM_SUCCESS
    return [group.getData(servo, address, size) for servo in IDS]


def send_goals(port: PatientPort, goals: list[int]) -> None:
    group = sdk.GroupSyncWrite(port, PACKETS, GOAL, 2)
    assert all(group.addParam(servo, list(goal.to_bytes(2, "little"))) for servo, goal in zip(IDS, goals, strict=True))
    assert group.txPacket() == sdk.COMM_SUCCESS


def assert_servos_store(port: PatientPort, calibration: Calibration) -> None:
    offsets = [sdk.SCS_TOHOST(offset, 11) for offset in read_all(port, HOMING_OFFSET)]
    stored = zip(JOINTS, IDS, offsets, read_all(port, MIN_POSITION), read_all(port, MAX_POSITION), strict=True)
    assert calibration == {
        joint: {"id": servo, "drive_mode": 0, "homing_offset": offset, "range_min": least, "range_max": most}
        for joint, servo, offset, least, most in stored
    }


def eeprom(port: PatientPort) -> list[tuple[list[int], int, int]]:
    return [PACKETS.readTxRx(port, servo, 0, 40) for servo in IDS]


def lerobot_degrees(calibration: Calibration, ticks: list[int]) -> dict[str, float]:
    middles = [(calibration[joint]["range_min"] + calibration[joint]["range_max"]) / 2 for joint in JOINTS[:5]]
    return {joint: (tick - middle) * 360 / 4095 for joint, tick, middle in zip(JOINTS, ticks, middles, strict=False)}


def own_calibration(arm: StandIn) -> Calibration:
    return dict(json.loads(arm.config.with_name("arm.json").read_text()))


def test_the_sdk_pings_reads_and_sync_writes(stand_in: Callable[..., StandIn], server: Server) -> None:
    arm = stand_in("so101")
    assert arm.ready == {"ok": True, "cmd": "sim", "config": str(arm.config), "arm_port": arm.ready["arm_port"]}
    with port_of(arm) as port:
        assert [PACKETS.ping(port, servo) for servo in IDS] == [(777, sdk.COMM_SUCCESS, 0)] * 6
        start = read_all(port, POSITION)
        assert [PACKETS.read2ByteTxRx(port, servo, POSITION) for servo in IDS] == [(tick, 0, 0) for tick in start]
        assert lerobot_degrees(own_calibration(arm), start) == pytest.approx(server.truth()["joints_deg"], abs=0.1)

        goals = [tick + step for tick, step in zip(start, [200, 150, -100, -50, 300, 400], strict=True)]
        send_goals(port, goals)
        until(lambda: read_all(port, POSITION) == pytest.approx(goals, abs=1), "the servos to arrive")
        degrees = pytest.approx(lerobot_degrees(own_calibration(arm), goals), abs=0.2)
        until(lambda: server.truth()["joints_deg"] == degrees, "the trace to agree")

        assert PACKETS.write1ByteTxRx(port, 6, TORQUE, 0) == (sdk.COMM_SUCCESS, 0)
        assert read_all(port, TORQUE, 1) == [1, 1, 1, 1, 1, 0]


def test_the_sdk_finds_the_arm_where_reins_sent_it_and_its_eeprom_untouched(stand_in: Callable[..., StandIn]) -> None:
    arm = stand_in("so101")
    with port_of(arm) as port:
        before = eeprom(port)
    arm.serve().assert_nothing_moved()
    assert arm.patiently("move-joints", "--shoulder-pan", "12", "--wrist-flex", "40", "--speed-dps", "60")["ok"]
    assert arm.server.end() == 0
    with port_of(arm) as port:
        degrees = lerobot_degrees(own_calibration(arm), read_all(port, POSITION))
        assert [degrees["shoulder_pan"], degrees["wrist_flex"]] == pytest.approx([12, 40], abs=0.3)
        assert read_all(port, TORQUE, 1)[:5] == [1] * 5
        assert eeprom(port) == before


def test_calibrate_arm_writes_lerobots_file_where_lerobot_and_reins_look(stand_in: Callable[..., StandIn]) -> None:
    arm = stand_in("so101", "{arm: {joints_deg: [10, 0, 0, 0, 0]}, blocks: []}")
    server, unnamed = (
        arm.server,
        ["--config", str(arm.config), "--set=arm.calibration=null", "--set=arm.rehearsal=null"],
    )
    command, pipe = [str(REINS), "calibrate", "arm", "--id", "mine", *unnamed], subprocess.PIPE
    with port_of(arm) as port, subprocess.Popen(command, env=server.env, stdin=pipe, stdout=pipe, text=True) as talk:

        def press_enter(expected: str) -> None:
            assert talk.stdout
            print(file=talk.stdin, flush=True)
            assert any(expected in line for line in talk.stdout)

        def push_to(end: int, degrees: float, gripper: int) -> None:
            """The SDK stands in for the owner's hands. Its sync write has no reply to get in reins' way."""
            send_goals(port, [end] * 6)
            until(lambda: abs(server.truth()["joints_deg"]["shoulder_pan"] - degrees) < 0.2, "an end stop")
            until(lambda: abs(server.truth()["gripper_percent"] - gripper) < 0.1, "the gripper's end stop")

        press_enter("middle of its range")
        press_enter("to both its ends")
        push_to(0, -119, 0)
        press_enter("gripper has hardly moved")
        push_to(4095, 119, 100)
        press_enter("have stored the calibration")
        assert talk.wait(PATIENCE) == 0
        file = Path(server.env["HF_LEROBOT_CALIBRATION"], "robots/so_follower/mine.json")
        calibration = json.loads(file.read_text())
        assert_servos_store(port, calibration)
    assert calibration["shoulder_pan"]["range_max"] - calibration["shoulder_pan"]["range_min"] == pytest.approx(
        2708, abs=5
    )
    assert f"the servos agree with {file}" in server.run("doctor", *unnamed).stdout


@pytest.mark.shared
@pytest.mark.parametrize("name", ["so101_a.json", "so101_b.json", "so101_c.json", "so101_d.json"])
def test_a_real_arms_calibration_gives_lerobots_degrees(stand_in: Callable[..., StandIn], name: str) -> None:
    arm, file = stand_in("so101"), REAL_FILES / name
    calibration, server = json.loads(file.read_text()), arm.server
    named = ("--set", f"arm.calibration={file}")
    refused = server.run(*server.command("--config", str(arm.config), *named)[1:])
    assert refused.returncode == 1 and "shoulder_pan" in refused.stderr and "calibrate arm --from" in refused.stderr

    cure = [REINS, "calibrate", "arm", "--config", arm.config, "--from", file]
    subprocess.run(cure, env=server.env, input=b"\n", check=True, timeout=PATIENCE)
    with port_of(arm) as port:
        assert_servos_store(port, calibration)
        ticks = read_all(port, POSITION)
    status = arm.serve(*named).cli("status")
    assert status["joints_deg"] == pytest.approx(lerobot_degrees(calibration, ticks), abs=0.051)
