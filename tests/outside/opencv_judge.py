"""OpenCV as the judge of reins' marker detector and renderer. tests/it/opencv.rs and benches/markers.rs run it.

    opencv_judge.py draw FOLDER [SEED]     draws 200 pictures as raw 640x480 grey files, and says what is in them
    opencv_judge.py find DICTIONARY FILE…  says what OpenCV finds in each picture
    opencv_judge.py patterns DICTIONARY    gives each marker's cells, 1 for white

Each prints JSON.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

WIDTH, HEIGHT, FOCAL = 640, 480, 550.0
DICTIONARIES = [f"{bits}x{bits}_{count}" for bits in (4, 5, 6) for count in (50, 100, 250, 1000)]
SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
# Pictures are drawn this many times too large and then reduced, as a sensor's pixels gather light.
FINE = 3


def dictionary(name: str) -> Any:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name.upper()}"))


def find(picture: Any, name: str) -> dict[str, Any]:
    """What OpenCV finds with its default settings, and the least CPU time of three runs."""
    detector = cv2.aruco.ArucoDetector(dictionary(name))
    times = []
    for _ in range(3):
        start = time.thread_time()
        corners, ids, _ = detector.detectMarkers(picture)
        times.append(time.thread_time() - start)
    numbers = [] if ids is None else ids.flatten().tolist()
    found = [{"id": number, "corners": quad.reshape(4, 2).tolist()} for number, quad in zip(numbers, corners)]
    return {"found": found, "seconds": min(times)}


def clutter(rng: np.random.Generator) -> Any:
    """Soft shading, with boxes and discs that a detector could take for markers."""
    size = (WIDTH * FINE, HEIGHT * FINE)
    canvas = cv2.resize(rng.integers(60, 220, (4, 5), dtype=np.uint8), size, interpolation=cv2.INTER_LINEAR)
    for _ in range(25):
        x, y = (int(value) for value in rng.uniform((0, 0), size))
        shade = (int(rng.integers(256)),)
        if rng.random() < 0.7:
            box = cv2.boxPoints(((x, y), tuple(rng.uniform(20, 300, 2)), rng.uniform(0, 180)))
            cv2.fillConvexPoly(canvas, box.astype(np.int32), shade)
        else:
            cv2.circle(canvas, (x, y), int(rng.uniform(10, 120)), shade, -1)
    return canvas


def paste_marker(canvas: Any, name: str, number: int, middle: Any, rng: np.random.Generator) -> Any:
    """Draws a marker 20 to 150 pixels wide, tilted by up to 60 degrees, and returns its corners."""
    heading, tilt = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(0, 60))
    lean = cv2.Rodrigues(tilt * np.array([np.cos(heading), np.sin(heading), 0]))[0]
    spin = cv2.Rodrigues(np.array([0, 0, rng.uniform(0, 2 * np.pi)]))[0]
    distance = FOCAL / np.exp(rng.uniform(np.log(20), np.log(150)))
    points = SQUARE @ (lean @ spin)[:, :2].T + [0, 0, distance]
    corners = FOCAL * points[:, :2] / points[:, 2:] + middle

    cell = 24
    side = cell * (dictionary(name).markerSize + 2)
    paper = np.pad(cv2.aruco.generateImageMarker(dictionary(name), number, side), cell, constant_values=255)
    on_paper = (SQUARE + 0.5) * side + cell - 0.5
    on_canvas = (corners + 0.5) * FINE - 0.5
    warp = cv2.getPerspectiveTransform(on_paper.astype(np.float32), on_canvas.astype(np.float32))
    cv2.warpPerspective(paper, warp, canvas.shape[::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return corners


def spoil(canvas: Any, index: int, rng: np.random.Generator) -> Any:
    """In turn: only tilted, blurred, noisy, dim, and all of these."""
    blurred, noisy, dim = (index % 5 in (kind, 4) for kind in (1, 2, 3))
    picture = cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float64)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(1, 2.2) if blurred else 0.5)
    if dim:
        picture = picture * rng.uniform(0.15, 0.4) * np.linspace(rng.uniform(0.6, 1), rng.uniform(0.6, 1), WIDTH) + 8
    grain = rng.uniform(4, 8 if dim else 16) if noisy else 1
    return np.clip(picture + rng.normal(0, grain, picture.shape), 0, 255).round().astype(np.uint8)


def draw(folder: Path, seed: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    cases = []
    for index in range(200):
        name = DICTIONARIES[index % len(DICTIONARIES)]
        canvas = clutter(rng)
        drawn = []
        for x in (165, 475):
            number = int(rng.integers(len(dictionary(name).bytesList)))
            middle = rng.uniform((x - 15, 150), (x + 15, 330))
            drawn.append({"id": number, "corners": paste_marker(canvas, name, number, middle, rng).tolist()})
        picture = spoil(canvas, index, rng)
        path = folder / f"{index}.grey"
        picture.tofile(path)
        cases.append({"path": str(path), "dictionary": name, "drawn": drawn, **find(picture, name)})
    return cases


def patterns(name: str) -> list[str]:
    markers = dictionary(name)
    images = (cv2.aruco.generateImageMarker(markers, n, markers.markerSize + 2) for n in range(len(markers.bytesList)))
    return ["".join("1" if cell else "0" for cell in image.flat) for image in images]


def main() -> None:
    cv2.setNumThreads(1)
    match sys.argv[1:]:
        case ["draw", folder, *seed]:
            print(json.dumps(draw(Path(folder), int(seed[0]) if seed else 1)))
        case ["find", name, *files]:
            print(json.dumps([find(cv2.imread(file), name)["found"] for file in files]))
        case ["patterns", name]:
            print(json.dumps(patterns(name)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
