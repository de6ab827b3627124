"""`reins calibrate desk` and `calibrate arm`, rehearsed on `reins sim`."""

import json
import math
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import cv2
import pytest
from harness import PATIENCE, REINS, Server, until
from stand_in import StandIn

Start = Callable[..., StandIn]
CROOKED = "{arm: {zero_deg: [3, -4, -8, 5, 0]}, blocks: [{id: 1, x_m: 0.21, y_m: 0.03}]}"


def press_enter(arm: StandIn, *command: str, times: int = 20) -> subprocess.CompletedProcess[str]:
    whole = [str(REINS), "calibrate", *command, "--config", str(arm.config)]
    options = {"env": arm.server.env, "capture_output": True, "text": True, "timeout": 2 * PATIENCE}
    return subprocess.run(whole, input="\n" * times, check=False, **options)


def verdict_on_desk(arm: StandIn) -> tuple[str, str]:
    checks = arm.server.cli("doctor", "--json", "--config", str(arm.config))["checks"]
    return next((check["verdict"], check["message"]) for check in checks if check["check"] == "desk")


def test_a_rehearsal_finds_the_zeros_and_the_camera_and_the_server_then_grasps(stand_in: Start, server: Server) -> None:
    arm = stand_in("so101", CROOKED)
    done = press_enter(arm, "desk")
    assert done.returncode == 0 and "Touch dot 12 of 12" in done.stdout and "The camera table is at" in done.stdout, (
        done
    )
    assert verdict_on_desk(arm)[0] == "ok" and not any(line["torque"] for line in server.trace())
    arm.serve()
    assert arm.patiently("move", "--x", "0.25", "--y", "-0.05", "--z", "0.05")["ok"]
    until(lambda: math.dist(server.truth()["tip_m"].values(), [0.25, -0.05, 0.05]) < 0.001, "the tip to be there")
    assert arm.patiently("grasp-marker", "--id", "1")["ok"]
    until(lambda: server.truth()["blocks"]["1"]["z"] > 0.04, "the block to be up")


def test_a_new_sweep_makes_the_desk_stale_and_the_config_overrides_it(stand_in: Start, server: Server) -> None:
    arm = stand_in("so101", CROOKED)

    def error_of_tip(*settings: str) -> float:
        tip = arm.serve(*settings).cli("status")["tip_m"]
        server.end()
        return math.dist(tip.values(), server.truth()["tip_m"].values())

    lines = press_enter(arm, "desk", "--json").stdout.splitlines()
    *steps, answer = map(json.loads, lines)
    assert [step["ask"] for step in steps] == ["touch"] * 12 + ["clear"] and answer["ok"] and answer["error_mm"] < 0.5
    assert error_of_tip() < 0.001 and error_of_tip("--set", "arm.zero_deg=[0, 0, 0, 0, 0]") > 0.01
    done = press_enter(arm, "arm")
    assert done.returncode == 0 and "shoulder_lift travels 211°" in done.stdout, done
    verdict, message = verdict_on_desk(arm)
    assert verdict == "warning" and "stale" in message and error_of_tip() > 0.01


def test_a_dialogue_that_is_broken_off_stores_nothing(stand_in: Start, server: Server) -> None:
    done = press_enter(stand_in("so101"), "desk", "--json", times=5)
    assert done.returncode == 1 and "input ended" in json.loads(done.stdout.splitlines()[-1])["error"]
    assert not (server.state / "desk.json").exists()


@pytest.mark.parametrize("name", ["sheet.PDF", "sheet.svg", "sheet.png"])
def test_each_format_of_the_sheet_says_how_large_it_is(server: Server, tmp_path: Path, name: str) -> None:
    answer = server.cli("calibrate", "desk", "--json", "--print", str(tmp_path / name))
    assert (answer["size_m"], answer["at_m"]) == ([0.2, 0.27], [0.138, 0])
    sheet = (tmp_path / name).read_bytes()
    if name.endswith("PDF"):
        points = re.search(rb"/MediaBox \[0 0 (\S+) (\S+)\]", sheet).groups()
        assert [float(side) / 72 * 25.4 for side in points] == pytest.approx([200, 270])
    elif name.endswith("svg"):
        assert b'width="200mm" height="270mm"' in sheet
    else:
        picture = cv2.imread(answer["file"])
        finder = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_1000))
        assert picture.shape[:2] == (2700, 2000) and b"pHYs" + (10_000).to_bytes(4) in sheet
        assert sorted(finder.detectMarkers(picture)[1].flat) == list(range(250, 266))
    assert ".pdf, .svg or .png" in server.cli("calibrate", "desk", "--json", "--print", "sheet.jpg")["error"]
