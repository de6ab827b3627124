"""Pinocchio and OptIK as judges of arms that reins knows by their URDFs. It takes a command, and JSON on stdin."""

import json
import sys
import tarfile
import time
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import coal
import numpy as np
import optik
import pinocchio as pin
import yaml

SHARE = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
PLANNING = Path(__file__).parents[3] / "shared/data/planning"
CLEAR_M = 0.02
Json = dict[str, Any]


class Arm:
    """Every two links count, but for neighbours and those that the SRDF names."""

    def __init__(self, urdf: str, srdf: str | None) -> None:
        self.model = pin.buildModelFromUrdf(urdf)
        self.shapes = pin.buildGeomFromUrdf(self.model, urdf, pin.COLLISION, package_dirs=[str(SHARE)])
        joints = [shape.parentJoint for shape in self.shapes.geometryObjects]
        for one, ours in enumerate(joints):
            for other, theirs in enumerate(joints[:one]):
                parents = self.model.parents[ours], self.model.parents[theirs]
                if ours != theirs and parents[0] != theirs and parents[1] != ours:
                    self.shapes.addCollisionPair(pin.CollisionPair(other, one))
        if srdf:
            pin.removeCollisionPairs(self.model, self.shapes, srdf)
        self.data = self.model.createData()

    def frame(self, angles: list[float], link: str) -> Any:
        pin.framesForwardKinematics(self.model, self.data, self.padded(angles))
        return self.data.oMf[self.model.getFrameId(link)]

    def padded(self, angles: list[float]) -> Any:
        return np.r_[angles, np.zeros(self.model.nq - len(angles))]

    def add_obstacle(self, name: str, shape: Any, pose: Any, first_joint: int = 0) -> None:
        arm = [index for index, it in enumerate(self.shapes.geometryObjects) if not it.name.startswith("obstacle")]
        added = self.shapes.addGeometryObject(pin.GeometryObject(f"obstacle {name}", 0, pose, shape))
        for index in arm:
            if self.shapes.geometryObjects[index].parentJoint >= first_joint:
                self.shapes.addCollisionPair(pin.CollisionPair(index, added))

    def collisions(self, poses: list[list[float]], margin: float = 0) -> list[bool]:
        state = self.shapes.createData()
        for request in state.collisionRequests:
            request.security_margin = margin
        at = map(self.padded, poses)
        return [pin.computeCollisions(self.model, self.data, self.shapes, state, pose, True) for pose in at]

    def chance_collisions(self, poses: list[list[float]]) -> list[bool]:
        """Passes over the links that meet by design, which is in nearly every pose."""
        state, hits = self.shapes.createData(), []
        for pose in poses:
            pin.computeCollisions(self.model, self.data, self.shapes, state, self.padded(pose), False)
            hits.append([result.isCollision() for result in state.collisionResults])
        return list(map(bool, np.array(hits)[:, np.mean(hits, axis=0) < 0.95].any(axis=1)))


def judge_poses(task: Json) -> Json:
    """Each pose has the fingers' joints too. The table is at z = 0."""
    arm, poses = Arm(task["urdf"], task["srdf"]), task["poses"]
    arm.add_obstacle("table", coal.Halfspace(np.array([0.0, 0, 1]), 0), pin.SE3.Identity(), first_joint=2)
    return {
        "tips": [arm.frame(pose, task["tip"]).translation.tolist() for pose in poses],
        "collides": arm.collisions(poses),
        "is_near": arm.collisions(poses, CLEAR_M),
        "collides_without_srdf": Arm(task["urdf"], None).chance_collisions(poses),
    }


def judge_ik(task: Json) -> Json:
    """Counts the solutions that are right to 0.1 mm and 0.001 rad, of reins and of OptIK from the same starts."""
    arm, tip = Arm(task["urdf"], None), task["tip"]
    targets = [arm.frame(pose, tip).copy() for pose in task["goals"]]
    robot = optik.Robot.from_urdf_file(task["urdf"], task["base"], tip)
    robot.set_parallelism(1)
    # Its default tolerance is ten times as wide as that.
    config, matrices = (
        optik.SolverConfig(solution_mode="speed", tol_f=1e-8),
        [it.homogeneous.tolist() for it in targets],
    )
    began = time.perf_counter()
    rivals = [robot.ik(config, target, start) for target, start in zip(matrices, task["starts"], strict=True)]
    seconds = time.perf_counter() - began

    def is_right(angles: list[float] | None, target: Any) -> bool:
        if angles is None:
            return False
        error, count = target.actInv(arm.frame(angles, tip)), len(angles)
        limits = zip(arm.model.lowerPositionLimit[:count], angles, arm.model.upperPositionLimit, strict=False)
        is_inside = all(lower <= angle <= upper for lower, angle, upper in limits)
        return (
            is_inside and np.linalg.norm(error.translation) < 1e-4 and np.linalg.norm(pin.log3(error.rotation)) < 1e-3
        )

    return {
        "solved": sum(map(bool, map(is_right, task["solutions"], targets))),
        "optik_solved": sum(rival is not None for rival in rivals),
        "optik_mean_us": 1e6 * seconds / len(targets),
    }


def panda_among(obstacles: list[Json]) -> Arm:
    arm = Arm(str(PLANNING / "panda_spherized.urdf"), str(PLANNING / "panda.srdf"))
    for index, obstacle in enumerate(obstacles):
        size = obstacle["dimensions"]
        shape = coal.Box(*size) if obstacle["type"] == "box" else coal.Cylinder(size[1], size[0])
        pose = pin.XYZQUATToSE3(np.r_[obstacle["position"], obstacle["orientation"]])
        arm.add_obstacle(str(index), shape, pose)
    return arm


def list_problems(_: Json) -> list[Json]:
    """Those whose start and goal are free."""
    with tarfile.open(PLANNING / "problems.tar.bz2") as archive:
        files = {it.name: yaml.load(archive.extractfile(it), yaml.CSafeLoader) for it in archive if it.isfile()}
    problems = []
    for name in sorted(name for name in files if "/scene" in name):
        request, things = files[name.replace("/scene", "/request")], files[name]["world"]["collision_objects"]
        assert all("pose" not in thing for thing in things)
        obstacles = [a | b for it in things for a, b in zip(it["primitives"], it["primitive_poses"], strict=True)]
        start = request["start_state"]["joint_state"]["position"][:7]
        goal = [each["position"] for each in request["goal_constraints"][0]["joint_constraints"]]
        if not any(panda_among(obstacles).collisions([start, goal])):
            problems.append({"name": name, "obstacles": obstacles, "start": start, "goal": goal})
    return problems


def judge_paths(paths: list[Json]) -> list[bool]:
    """Whether each is free at all its poses, and leads from its problem's start to its goal."""
    return [
        np.allclose([path["poses"][0], path["poses"][-1]], [path["start"], path["goal"]], atol=1e-6)
        and not any(panda_among(path["obstacles"]).collisions(path["poses"]))
        for path in paths
    ]


if __name__ == "__main__":
    commands: dict[str, Any] = {"poses": judge_poses, "ik": judge_ik, "problems": list_problems, "paths": judge_paths}
    commands["robots"] = lambda _: str(SHARE / "example-robot-data/robots")
    json.dump(commands[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
