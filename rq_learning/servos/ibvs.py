"""Image-based visual servos on a marker's four corners, for any arm. They are fully calibrated."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.robot.chain import Chain
from rq_learning.servos.base import Servo
from rq_learning.settings import Settings, SettingsT, setting
from rq_learning.sim.spatial.settings import SpatialRig
from rq_learning.tracking.task import Task


class Calibration(NamedTuple):
    """`mount` is the camera's pose in the tool's frame or, if it is fixed, in the base's."""

    chain: Chain
    mount: Floats


@dataclass(frozen=True)
class IbvsSettings(Settings):
    """Options of the plain servo."""

    gain: float = setting(7.0, "λ [1/s]", 0, 60)
    damping: float = setting(0.0, "Of the least squares [pixels/rad]", 0, 1000)


@dataclass(frozen=True)
class PredictingIbvsSettings(IbvsSettings):
    """Options of the predicting servo."""

    gain: float = setting(18.0, "λ [1/s]", 0, 60)
    damping: float = setting(40.0, "Of the least squares [pixels/rad]", 0, 1000)
    alpha: float = setting(0.9, "Share of an innovation that corrects the corners", 0, 1)
    beta: float = setting(0.5, "Share of an innovation that corrects their step", 0, 2)


def interaction_matrix(points: Floats) -> Floats:
    """Return L: how points (n×3, in the camera) move in the image with the camera's twist."""
    x, y, near = (*(points[:, :2] / points[:, 2:]).T, 1 / points[:, 2])
    across = [-near, 0 * x, x * near, x * y, -1 - x * x, y]
    down = [0 * x, -near, y * near, 1 + y * y, -x * y, -x]
    return np.array([across, down]).transpose(2, 0, 1).reshape(-1, 6)


def square_points(image: Floats, side: float) -> Floats:
    """Return a square's corners in the camera [m], from their image in focal lengths."""
    rays = np.column_stack([image, np.ones(4)])
    # The diagonals halve each other, which fixes the depths but for a scale.
    depths = np.append(1, np.linalg.solve(rays[1:].T * (1, -1, 1), rays[0]))
    points = depths[:, None] * rays
    return points * side / np.linalg.norm(points - points[[1, 2, 3, 0]], axis=1).mean()


class _Ibvs(Servo[SettingsT]):
    """Its task's features are the corners [pixels], as `ArmTracking-v0` gives with `corners`."""

    rig: SpatialRig

    def __init__(
        self, task: Task, rig: SpatialRig, calibration: Calibration, **settings: Any
    ) -> None:
        self._calibration = calibration
        self._focal = rig.focal_length * np.array([-1.0 if rig.mirrored else 1.0, 1.0])
        super().__init__(task, rig, **settings)

    def _jacobian(self, observation: Floats) -> Floats:
        """Return ∂corners/∂joints [pixels/rad]."""
        (corners, joints), (chain, mount) = self.task.split(observation), self._calibration
        tool, twists = chain.pose(joints), chain.jacobian(joints)
        if self.rig.fixed_camera:
            # The features are the target's less the tool's, so it moves them as a camera would.
            turn = mount[:3, :3].T
            moves = interaction_matrix((turn @ (tool[:3, 3] - mount[:3, 3]))[None])[:, :3]
            return np.tile(self._focal[:, None] * moves @ turn @ twists[:3], (4, 1))
        turn, lever = (tool @ mount)[:3, :3].T, tool[:3, :3] @ mount[:3, 3]
        linear = twists[:3] + np.cross(np.eye(3), lever).T @ twists[3:]
        points = square_points(corners.reshape(4, 2) / self._focal, self.rig.marker_size)
        moves = interaction_matrix(points) @ np.vstack([turn @ linear, turn @ twists[3:]])
        return np.tile(self._focal, 4)[:, None] * moves

    def _solved(self, jacobian: Floats, rates: Floats, damping: float) -> Floats:
        """Return the joints' velocities that move the corners, or their centre, at those rates."""
        if self.rig.keep == ("centre",):
            jacobian, rates = jacobian.reshape(4, 2, -1).mean(axis=0), rates.reshape(4, 2).mean(0)
        return damped_solution(jacobian, rates, damping)


def damped_solution(jacobian: Floats, rates: Floats, damping: float) -> Floats:
    """Return the least-squares solution; without damping, the pseudo-inverse's."""
    left, sizes, right = np.linalg.svd(jacobian, full_matrices=False)
    return (rates @ left * sizes / (sizes**2 + damping**2 + (1e-6 * sizes[0]) ** 2)) @ right


class PlainIbvs(_Ibvs[IbvsSettings]):
    """θ̇ = −λ·(L·ᶜVₑ·ᵉJₑ)⁺·(s − s*), with L at the present corners and depths."""

    algorithm = "ibvs"
    settings_class = IbvsSettings

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        rates = -self.settings.gain * self.task.offset(observation)
        return self._solved(self._jacobian(observation), rates, self.settings.damping)


class PredictingIbvs(_Ibvs[PredictingIbvsSettings]):
    """Knows the latency, takes its own motion out by the encoders, and filters the target's.

    θ̇ = −J⁺·(λ·(filtered error + J·unseen motion + latency·drift) + drift), by an α-β filter.
    """

    algorithm = "ibvs-predicting"
    settings_class = PredictingIbvsSettings

    def _build(self) -> None:
        self._late = round(self.rig.camera_latency / self.task.period)

    def _blank_memory(self) -> Floats:
        return np.full(2 * 8 + (8 + self._late + 2) * len(self.task.axes), np.nan)

    def _parts(self, memory: Floats) -> list[Floats]:
        """Return views of the error and its step, of J, and of the last joints, oldest first."""
        table = memory[16:].reshape(-1, len(self.task.axes))
        return [memory[:8], memory[8:16], table[:8], table[8:]]

    def _perceive(self, memory: Floats, observation: Floats, duration: float | None) -> Floats:
        memory = memory.copy()
        error, step, jacobian, past = self._parts(memory)
        offset, joints = self.task.offset(observation), self.task.split(observation)[1]
        if np.isnan(error[0]):
            error[:], step[:], past[:] = offset, 0, joints
        jacobian[:], past[:] = self._jacobian(observation), np.vstack([past[1:], joints])
        error += step + jacobian @ (past[1] - past[0])
        innovation = offset - error
        error += self.settings.alpha * innovation
        step += self.settings.beta * innovation
        return memory

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        error, step, jacobian, past = self._parts(memory)
        now = error + jacobian @ (past[-1] - past[1]) + self._late * step
        rates = -self.settings.gain * now - step / self.task.period
        return self._solved(jacobian, rates, self.settings.damping)
