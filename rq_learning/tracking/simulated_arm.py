"""Which simulated arm a policy was learned on. Its task does not tell a head from a SCARA."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rq_learning.learners.policy_file import read_policy

SIMULATED_ARM = "simulated_arm"  # the note, and the learner's parameter
PLAIN_SCARA = "robot scara"


class SimulatedArm(NamedTuple):
    """The arm in words that tell how to choose it, and the seed of its camera's mount."""

    name: str
    mount_seed: int

    @classmethod
    def of(cls, robot: str, fixed_camera: bool, mount_seed: int) -> "SimulatedArm":
        return cls(f"robot {Path(robot).name}{' and fixed_camera' * fixed_camera}", mount_seed)

    @classmethod
    def noted(cls, notes: Mapping[str, Any]) -> "SimulatedArm | None":
        """Return the arm in a policy's notes, or None if its last run was not the simulator's."""
        match notes.get(SIMULATED_ARM):
            case [str(name), str(seed)] if seed.isdecimal():
                return cls(name, int(seed))
        return None

    @classmethod
    def of_policy(cls, path: Path) -> "SimulatedArm | None":
        notes = read_policy(path)[0].get("notes") if path.is_file() else None
        return cls.noted(notes) if isinstance(notes, dict) else None

    @property
    def note(self) -> list[str]:
        """Strings, since a ROS parameter's list has one type."""
        return [self.name, str(self.mount_seed)]
