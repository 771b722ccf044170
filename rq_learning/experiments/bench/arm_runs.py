"""One run of ours, or of a classical servo, on `ArmTracking-v0`: from scratch, in one episode."""

import math
import time
from typing import Any

import numpy as np

from rq_learning.envs.arm_tracking import FRAME_RATE, ArmTrackingEnv
from rq_learning.experiments.bench.rigs import Options
from rq_learning.learners.controller import Controller
from rq_learning.learners.planning.planning_cluster_q import PlanningClusterQ
from rq_learning.servos.broyden import BroydenServo
from rq_learning.servos.ibvs import Calibration, PlainIbvs, PredictingIbvs
from rq_learning.sim.spatial.poses import any_way, pose

OURS, PLAIN, PREDICTING = "Ours", "Plain IBVS", "Predicting IBVS"
MISCALIBRATED, BROYDEN = "Miscalibrated IBVS", "Broyden"
SETTLING = 5.0  # [s] before a run is scored
MOUNT_ERROR = (0.02, math.radians(10))  # [m], [rad]


def controller_for(name: str, env: ArmTrackingEnv, seed: int, settings: Options) -> Controller[Any]:
    """Return a controller for an env that has been reset."""
    if name == OURS:
        hints = {**env.task.hints, "period": env.task.period}
        return PlanningClusterQ(env.task.spaces, seed=seed, **hints, **settings)
    if name == BROYDEN:
        return BroydenServo(env.task, env.rig, seed, **settings)
    mount = env.scene.mount
    if name == MISCALIBRATED:
        rng = np.random.default_rng([seed, 1])
        mount = mount @ pose(*(any_way(size, rng) for size in MOUNT_ERROR))
    kind = PredictingIbvs if name == PREDICTING else PlainIbvs
    return kind(env.task, env.rig, Calibration(env.robot.chain, mount), **settings)


def arm_trace(
    name: str, rig: Options, seed: int, seconds: float, settings: Options
) -> dict[str, Any]:
    """Return each step's true errors, `joints` and `cpu` [s], which end if the marker is lost."""
    env = ArmTrackingEnv(mount_seed=seed, corners=name != OURS, **rig)
    observation, info = env.reset(seed=seed)
    controller, rows = controller_for(name, env, seed, settings), []
    for _ in range(round(seconds * FRAME_RATE)):
        started = time.process_time()
        action = controller.act(observation)
        paused = time.process_time()
        after, reward, lost, _, info = env.step(action)
        resumed = time.process_time()
        controller.observe(observation, action, reward, after)
        cpu = time.process_time() - resumed + paused - started
        rows.append({**info, "joints": env.scene.arm.joints, "cpu": cpu})
        observation = after
        if lost:
            break
    return {"lost": lost, **{key: np.array([row[key] for row in rows]) for key in rows[0]}}


def arm_run(name: str, rig: Options, seed: int, seconds: float, settings: Options) -> Options:
    """Return the mean errors from `SETTLING` on, which are infinite if the marker is lost."""
    trace = arm_trace(name, rig, seed, seconds, settings)
    start = min(round(SETTLING * FRAME_RATE), len(trace["error"]) - 1)
    units = {"error": 1, "distance": 1000} | dict.fromkeys(("rotation", "tilt", "aim"), 180 / np.pi)
    errors = {
        key: math.inf if trace["lost"] else unit * trace[key][start:].mean()
        for key, unit in units.items()
        if key in trace
    }
    moves = np.flatnonzero(np.diff(trace["joints"], axis=0).any(axis=1))
    return {
        "name": name,
        "seed": seed,
        "lost": trace["lost"],
        **errors,
        "last_move": (moves.max(initial=0) + 2) / FRAME_RATE,
        "step_ms": 1000 * np.percentile(trace["cpu"], 99),
    }
