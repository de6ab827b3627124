"""A camera that is an image topic, played by rclpy, and the pictures that reins publishes."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

import cv2
import numpy as np
import pytest
from harness import Server, until
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from ros_peer import Peer
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

BLUE, ORANGE = (200, 60, 30), (20, 120, 240)


def header(age: float) -> Header:
    return Header(stamp=Time(seconds=time.time() - age).to_msg())


def raw(colour: Any, age: float = 0, side: int = 64, encoding: str = "bgr8") -> Image:
    made = Image(header=header(age), width=side, height=side, step=3 * side, encoding=encoding)
    made.data.frombytes(bytes(colour) * side * side)
    return made


def nv21(colour: Any) -> Image:
    light, u, v = np.split(
        cv2.cvtColor(np.full((64, 64, 3), colour, np.uint8), cv2.COLOR_BGR2YUV_I420).ravel(), [4096, 5120]
    )
    data = light.tobytes() + np.stack([v, u], axis=1).tobytes()
    return Image(header=header(0), width=64, height=64, step=64, encoding="nv21", data=data)


def compressed(colour: Any) -> CompressedImage:
    jpeg = cv2.imencode(".jpg", np.full((64, 64, 3), colour, np.uint8))[1]
    return CompressedImage(header=header(0), format="jpeg", data=jpeg.tobytes())


@contextmanager
def streaming(publisher: Any, frame: Callable[[], Any]) -> Iterator[None]:
    ending = Event()

    def stream() -> None:
        while not ending.wait(0.1):
            publisher.publish(frame())

    thread = Thread(target=stream)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()


def serve(server: Server, topic: str, timeout_s: float) -> None:
    camera = {"backend": "ros", "topic": topic, "timeout_s": timeout_s, "retries": 0}
    server.start("--set", f"cameras.eye={json.dumps(camera)}")


def seen(server: Server) -> Any:
    answer = server.tool("snapshot", camera="eye")
    assert answer["ok"] and answer["backend"] == "ros", answer
    return pytest.approx(cv2.imread(answer["path"]).mean((0, 1)).tolist(), abs=4)


@pytest.mark.parametrize(
    ("kind", "topic", "qos", "frame"),
    [
        (Image, "image_raw", qos_profile_sensor_data, raw),
        (Image, "image_raw", 10, lambda colour: raw(colour, side=700)),
        (CompressedImage, "image_raw/compressed", 10, compressed),
        (Image, "image_raw", 10, nv21),
        (Image, "image_raw", 10, lambda colour: raw(colour, age=40)),
    ],
    ids=["best effort", "large and reliable", "compressed", "nv21", "another clock"],
)
def test_a_picture_is_what_the_topic_shows_now(
    server: Server, peer: Peer, kind: Any, topic: str, qos: Any, frame: Callable[[Any], Any]
) -> None:
    publisher = peer.node.create_publisher(kind, topic, qos)
    serve(server, topic, 20)
    for colour in [BLUE, ORANGE]:
        with streaming(publisher, lambda colour=colour: frame(colour)):
            assert seen(server) == colour
        publisher.publish(frame(colour))


def test_a_silent_frozen_or_unreadable_topic_gives_its_cause(server: Server, peer: Peer) -> None:
    serve(server, "image_raw", 1.5)

    def error() -> str:
        return str(server.tool("snapshot", camera="eye")["error"])

    assert f"{server.namespace}/image_raw: in 1.5 s, no frame came" in error()
    publisher = peer.node.create_publisher(Image, "image_raw", 10)
    short = {"data": b"\0" * 100, "width": 64, "height": 64, "encoding": "rgb8"}
    frozen = raw(BLUE, age=60)
    for frame, cause in [
        (lambda: frozen, "stamps do not advance"),
        (lambda: raw(BLUE, encoding="16UC1"), '"16UC1" cannot be read'),
        (lambda: Image(header=header(0), **short), "its frame is unusable"),
    ]:
        with streaming(publisher, frame):
            until(lambda cause=cause: cause in error(), cause)


def test_renaming_reins_alone_leaves_the_cameras_node_hidden(server: Server, peer: Peer) -> None:
    server.start("--set", "cameras.eye={backend: ros, topic: image_raw}", "--ros-args", "-r", "reins:__node:=robot")
    nodes = {("robot", server.namespace), ("_reins_camera_eye", server.namespace)}
    until(lambda: nodes <= set(peer.node.get_node_names_and_namespaces()), "both nodes")


def test_each_picture_is_published_with_its_cameras_place(server: Server, peer: Peer) -> None:
    server.start()
    pictures, tf = peer.listen(CompressedImage, "table/image/compressed"), peer.listen(TFMessage, "tf", 1000)

    def placed() -> list[Any]:
        server.tool("snapshot", camera="table")
        stamps = [picture.header.stamp for picture in pictures]
        frames = (each for message in list(tf) for each in message.transforms if each.header.stamp in stamps)
        return [each for each in frames if each.child_frame_id == pictures[0].header.frame_id]

    frame = until(placed, "a picture and its frame")[0]
    place = frame.transform.translation
    assert (frame.header.frame_id, frame.child_frame_id) == ("base_link", "table_optical_frame")
    assert (place.x, place.y, place.z) == pytest.approx((0.45, 0, 0.32))
    picture = cv2.imdecode(np.frombuffer(pictures[0].data, np.uint8), cv2.IMREAD_COLOR)
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    assert detector.detectMarkers(picture)[1].flatten().tolist() == [1]
