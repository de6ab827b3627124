"""Lens files as other programs write them. OpenCV draws a marker through each lens, and reins must say where it lies."""

import json
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest
from harness import Server
from test_cameras import Rpicam

# The camera looks straight down. The marker is near a corner of the picture, where a lens bends most.
HEIGHT_M, SIZE_M, LEFT_M, AHEAD_M = 0.25, 0.04, 0.09, 0.04
FISHEYE = [-0.031, 0.012, -0.008, 0.002]
RATIONAL = [12.6, 9.1, 0.001, 0.0, 0.4, 13.0, 13.9, 2.3, 0.003, -0.002, 0.001, 0.004, 0.0, 0.0]
PLAIN = [0.07, -0.15, 0.001, -0.002, 0.04]


def matrix(focal: float, x: float, y: float) -> Any:
    return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])


def picture(size: tuple[int, int], camera: Any, coefficients: list[float]) -> Any:
    pixels = np.mgrid[: size[1], : size[0]][::-1].reshape(2, -1).T.astype(np.float64)[:, None]
    if coefficients is FISHEYE:
        rays = cv2.fisheye.undistortPoints(pixels, camera, np.array(coefficients))
    else:
        rays = cv2.undistortPoints(pixels, camera, np.array(coefficients), criteria=(cv2.TERM_CRITERIA_COUNT, 100, 0))
    on_marker = ((rays.reshape(size[1], size[0], 2) * HEIGHT_M + [LEFT_M, AHEAD_M]) / SIZE_M + 0.5) * 60 - 0.5
    marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), 5, 60)
    return cv2.remap(marker, on_marker.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=255)


def write_as_opencv(path: Path, camera: Any, coefficients: list[float], **more: Any) -> None:
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in {"camera_matrix": camera, "distortion_coefficients": np.array([coefficients]), **more}.items():
        file.write(key, value)
    file.release()


@pytest.mark.parametrize("kind", ["fisheye", "rational", "no size", "only a field of view"])
def test_a_marker_is_placed_through_each_kind_of_lens(server: Server, tmp_path: Path, kind: str) -> None:
    file, size = tmp_path / "lens.yaml", (640, 480)
    lens: dict[str, Any] = {"camera_info": str(file)}
    if kind == "fisheye":
        camera, coefficients = matrix(301.5, 322, 236.5), FISHEYE
        fields = {"image_width": 640, "image_height": 480, "distortion_model": "equidistant"}
        file.write_text(json.dumps({"camera_matrix": camera.tolist(), "distortion_coefficients": FISHEYE, **fields}))
    elif kind == "rational":
        camera, coefficients = matrix(520, 315, 244), RATIONAL
        write_as_opencv(file, camera, coefficients, image_width=640, image_height=480)
    elif kind == "no size":
        size, camera, coefficients = (1280, 720), matrix(900, 631, 368), PLAIN
        write_as_opencv(file, camera, coefficients)
    else:
        size, camera, coefficients = (640, 360), matrix(320 / math.tan(math.radians(35)), 319.5, 179.5), [0.0] * 5
        lens = {"fov_deg": 70}
    rpicam = Rpicam(tmp_path)
    cv2.imwrite(str(rpicam.folder / "view.jpg"), picture(size, camera, coefficients))
    place = {"fixed_to": "arm_base", "position_m": [0.2, 0, HEIGHT_M], "rpy_deg": [0, 90, 0]}
    settings = {"backend": "rpicam", "program": str(rpicam.program), "timeout_s": 20, **place, **lens}
    server.start("--set", f"cameras.pi={json.dumps(settings)}", "--set", f"markers.table_size_m={SIZE_M}")
    answer = server.tool("find_markers", camera="pi")
    assert answer["ok"], answer
    [found] = answer["markers"]
    assert found["position_m"] == pytest.approx({"x": 0.2 + AHEAD_M, "y": LEFT_M, "z": 0}, abs=0.002)
