"""Cameras through the real programs. `rpicam-still` and the USB camera are stand-ins, and OpenCV judges the pictures."""

import asyncio
import base64
import json
import re
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest
from harness import Server, envelope, json_lines, tool_call, until
from mcp import Client
from stand_in import plug_in_usb_camera

# Each run notes its process and arguments, then does what the file `mood` says.
STAND_IN = """#!/bin/sh
cd "$(dirname "$0")" || exit
echo "$$ $*" >> runs
case $(cat mood) in
hang) exec sleep 600 ;;
once) echo well > mood; echo 'ERROR: *** failed to acquire camera ***' >&2; exit 255 ;;
none) echo 'ERROR: *** no cameras available ***' >&2; exit 255 ;;
junk) echo junk ;;
*) cat view.jpg ;;
esac
"""
ARUCO = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))


class Rpicam:
    """A stand-in for `rpicam-still`, as a server's camera `pi`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "pi camera"
        self.folder.mkdir()
        self.program = self.folder / "rpicam-still"
        self.program.write_text(STAND_IN)
        self.program.chmod(0o755)
        self.behave("well")
        self.show(40)

    def serve(self, server: Server, **settings: object) -> Server:
        camera = {"backend": "rpicam", "program": str(self.program), "timeout_s": 20, **settings}
        return server.start("--go", "--set", f"cameras.pi={json.dumps(camera)}")

    def behave(self, mood: str) -> None:
        (self.folder / "mood").write_text(mood)

    def show(self, grey: int) -> None:
        cv2.imwrite(str(self.folder / "view.jpg"), np.full((600, 800, 3), grey, np.uint8))

    def runs(self) -> list[str]:
        return (self.folder / "runs").read_text().splitlines() if (self.folder / "runs").exists() else []


@pytest.fixture
def rpicam(tmp_path: Path) -> Rpicam:
    return Rpicam(tmp_path)


def ids_in(picture: Any) -> list[int]:
    ids = ARUCO.detectMarkers(picture)[1]
    return [] if ids is None else sorted(ids.flatten().tolist())


def is_running(run: str) -> bool:
    try:
        return Path(f"/proc/{run.split()[0]}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def world_file(folder: Path, world: dict[str, Any]) -> str:
    (folder / "world.yaml").write_text(json.dumps(world))
    return f"sim.world={folder / 'world.yaml'}"


def test_opencv_finds_the_same_markers_in_what_an_agent_is_shown(server: Server, tmp_path: Path) -> None:
    blocks = [{"id": 3, "x_m": 0.22, "y_m": 0.09, "yaw_deg": 20}, {"id": 49, "x_m": 0.26, "y_m": -0.05}]
    markers = [{"id": 7, "x_m": 0.9, "y_m": 0.1, "yaw_deg": 160}]
    server.start("--set", world_file(tmp_path, {"blocks": blocks, "markers": markers}))

    async def converse() -> None:
        async with Client(server.url) as client:
            for camera, ids in [("table", [3, 49]), ("head", [7])]:
                result = await client.call_tool("snapshot", {"camera": camera})
                _, image = result.content
                assert image.mime_type == "image/jpeg" and len(image.data) < 200_000
                assert ids_in(cv2.imdecode(np.frombuffer(base64.b64decode(image.data), np.uint8), 1)) == ids
                assert ids_in(cv2.imread(result.structured_content["path"])) == ids
                found = await client.call_tool("find_markers", {"camera": camera})
                assert [marker["id"] for marker in found.structured_content["markers"]] == ids

    asyncio.run(converse())
    server.assert_nothing_moved()


def test_rpicam_gets_its_flags_and_each_picture_is_new(server: Server, rpicam: Rpicam, tmp_path: Path) -> None:
    rpicam.serve(server, zsl=True, vflip=True, width=800, height=600)
    assert not rpicam.runs()
    first = server.tool("snapshot", camera="pi")
    assert (first["backend"], first["width"], first["artifacts"]) == ("rpicam", 800, [first["path"]])
    rpicam.show(200)
    copy = tmp_path / "new folder" / "copy.jpg"
    server.cli("snapshot", "--camera", "pi", "--hflip", "--path", str(copy))
    assert [round(cv2.imread(str(path)).mean()) for path in (first["path"], copy)] == [40, 200]
    flags = [set(re.findall(r"--(?:\wflip|zsl|width \d+|timeout \d+)", run)) for run in rpicam.runs()]
    usual = {"--vflip", "--zsl", "--width 800", "--timeout 500"}
    assert flags == [usual, usual | {"--hflip"}]
    assert server.run("snapshot", "--path", str(copy), program="reins-agent").returncode == 2
    assert server.tool("snapshot", path=str(copy))["code"] == "unknown_parameter"


def test_a_failed_try_is_repeated_and_a_failure_gives_its_cause(server: Server, rpicam: Rpicam) -> None:
    rpicam.serve(server)
    rpicam.behave("once")
    assert server.tool("snapshot", camera="pi")["ok"] and len(rpicam.runs()) == 2
    for mood, cause in [("none", "no cameras available"), ("junk", "wrote is")]:
        rpicam.behave(mood)
        answer = server.tool("snapshot", camera="pi")
        assert answer["code"] == "device" and cause in answer["error"] and "path" not in answer
    rpicam.program.unlink()
    assert "is not installed" in server.tool("snapshot", camera="pi")["error"]


def test_a_hung_camera_delays_nothing_else_and_dies_with_the_server(server: Server, rpicam: Rpicam) -> None:
    rpicam.behave("hang")
    waiting = rpicam.serve(server, timeout_s=45).send(tool_call("snapshot", {"camera": "pi"}))
    [run] = until(rpicam.runs, "the camera to start")
    for tool, arguments in [("drive", {"speed": 30, "seconds": 0.1}), ("snapshot", {"camera": "head"}), ("stop", {})]:
        assert server.tool(tool, **arguments)["ok"]
    assert is_running(run)
    began = time.monotonic()
    assert server.end() == 0 and time.monotonic() - began < 20
    until(lambda: not is_running(run), "the camera's program to end")
    waiting.close()


def test_a_hung_camera_is_given_up_and_works_again(server: Server, rpicam: Rpicam) -> None:
    rpicam.behave("hang")
    rpicam.serve(server, timeout_s=3, retries=0)
    answer = envelope(server.post(tool_call("snapshot", {"camera": "pi"})))
    assert answer["code"] == "device" and "within" in answer["error"]
    until(lambda: not is_running(rpicam.runs()[0]), "the camera's program to end")
    rpicam.behave("well")
    until(lambda: server.tool("snapshot", camera="pi")["ok"], "a picture")


@pytest.mark.parametrize("fourcc", ["MJPG", "YUYV", "RG10"])
def test_a_usb_camera_gives_what_it_sees_now(server: Server, fourcc: str) -> None:
    device, view = plug_in_usb_camera(server, fourcc)
    server.start("--set", f"cameras.usb={{backend: v4l2, device: {device}, warm_up_s: 0, timeout_s: 20}}")
    if fourcc == "RG10":
        assert "needs backend rpicam" in server.tool("snapshot", camera="usb")["error"]
        return
    for colour in [(200, 60, 30), (20, 90, 220)]:
        scene = np.zeros((240, 320, 3), np.uint8)
        scene[:, :160] = colour
        padded = np.pad(cv2.cvtColor(scene, cv2.COLOR_BGR2YUV_YUY2), ((0, 0), (0, 8), (0, 0)))
        view.write_bytes((cv2.imencode(".jpg", scene)[1] if fourcc == "MJPG" else padded).tobytes())
        taken = cv2.imread(server.tool("snapshot", camera="usb", hflip=True)["path"])
        assert taken.shape == scene.shape and cv2.absdiff(taken, cv2.flip(scene, 1)).mean() < 3


def test_doctor_tries_each_real_camera(server: Server, rpicam: Rpicam) -> None:
    camera = {"backend": "rpicam", "program": str(rpicam.program), "timeout_s": 20}
    for mood, verdict, words in [("well", "ok", "800 by 600"), ("none", "warning", "no cameras available")]:
        rpicam.behave(mood)
        checks = server.cli("doctor", "--json", "--set", f"cameras.pi={json.dumps(camera)}")["checks"]
        [check] = (check for check in checks if check["check"].startswith("camera"))
        assert check["verdict"] == verdict and words in check["message"]


def test_a_replay_grasps_with_the_recorded_markers_and_opens_no_camera(server: Server, rpicam: Rpicam) -> None:
    camera = {"backend": "rpicam", "program": str(rpicam.program), "fixed_to": "head"}
    settings = [f"cameras.head={json.dumps(camera)}", "arm.speed_dps=60", "cameras.table.width=800"]
    server.start("--go", *(word for setting in settings for word in ("--set", setting)))
    assert server.tool("grasp_marker", id=1)["ok"] and server.tool("perceive", sweep_head=True)["ok"]
    server.end()
    trace = server.state / "replayed.jsonl"
    replay = server.run("replay", str(server.state / "audit.jsonl"), "--set", f"sim.trace={trace}")
    assert replay.returncode == 0 and len(rpicam.runs()) == 7, replay
    assert json_lines(trace)[-1]["blocks"]["1"]["z"] > 0.04


def test_a_v4l2_camera_that_is_missing_or_no_camera_is_named(server: Server, tmp_path: Path) -> None:
    device = tmp_path / "video9"
    server.start("--set", f"cameras.usb={{backend: v4l2, device: {device}}}")
    assert f"{device}: it is not there" in server.tool("snapshot", camera="usb")["error"]
    device.touch()
    assert f"{device}: it is no video device" in server.tool("snapshot", camera="usb")["error"]


@pytest.mark.parametrize(
    ("camera", "world", "flags"),
    [
        (
            {"fixed_to": "arm_base", "position_m": [0.4, 0.12, 0.33], "rpy_deg": [4, 58, -160]},
            {"blocks": [], "table_markers": [{"id": 0, "x_m": 0.26, "y_m": 0.05, "yaw_deg": -30, "size_m": 0.1}]},
            ["--at", "0.26,0.05,0", "--yaw-deg", "-30"],
        ),
        (
            {"fixed_to": "head", "position_m": [0.12, -0.01, 0.1], "rpy_deg": [-2, 5, 3]},
            {"markers": [{"id": 0, "x_m": 0.449, "y_m": 0, "z_m": 0.1, "yaw_deg": 150}]},
            ["--at", "0.449,0,0.1", "--upright", "--yaw-deg", "150"],
        ),
    ],
)
def test_calibrate_finds_the_camera(server: Server, tmp_path: Path, camera: Any, world: Any, flags: list[str]) -> None:
    settings = ["--set", world_file(tmp_path, world), "--set", f"cameras.eye={json.dumps(camera | {'backend': 'sim'})}"]
    command = ["calibrate", "camera", "--camera", "eye", *flags]
    assert "reins serve" in server.run(*command).stderr
    by_itself = server.cli(*command, "--json", *settings)
    for found in [by_itself, server.start(*settings).cli(*command, "--json")]:
        assert found["position_m"] == pytest.approx(camera["position_m"], abs=0.004)
        assert found["rpy_deg"] == pytest.approx(camera["rpy_deg"], abs=0.7)
    assert "only the ids [0]" in server.run(*command, "--id", "1").stderr
    assert "one of: eye, head, table" in server.run("calibrate", "camera", *flags).stderr
    assert server.run("calibrate", "camera", "--at", "0.2,nan,0").returncode == 2


def test_the_printed_marker_has_its_true_size_and_opencv_reads_it(server: Server, tmp_path: Path) -> None:
    page = tmp_path / "marker.svg"
    assert server.run("calibrate", "camera", "--print", str(page), "--id", "17", "--size-m", "0.06").returncode == 0
    text = page.read_text()
    assert re.search(r'width="(\d+)mm" height="(\d+)mm" viewBox="0 0 \1 \2"', text)
    cell_mm = float(re.findall(r"scale\(([\d.]+)\)", text)[0])
    cells = np.full((8, 8), 255, np.uint8)
    for column, row in re.findall(r"M(\d) (\d)h1v1h-1z", text):
        cells[int(row) + 1, int(column) + 1] = 0
    assert 6 * cell_mm == 60 and ids_in(cells.repeat(20, 0).repeat(20, 1)) == [17]
    assert server.run("calibrate", "camera", "--print", str(page), "--id", "50").returncode == 1
    assert page.read_text() == text
