"""A learner: a controller that divides its observations into regions, and has a policy file."""

import os
from abc import abstractmethod
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners import spaces
from rq_learning.learners.controller import Controller
from rq_learning.learners.policy_file import write_policy
from rq_learning.learners.spaces import Spaces
from rq_learning.settings import SettingsT

LearnerT = TypeVar("LearnerT", bound="Learner[Any]")


class Learner(Controller[SettingsT]):
    """A policy that learns on line. It is built as any `Controller` is."""

    @abstractmethod
    def value(self, observation: ArrayLike) -> float:
        """Return the value of the best action at `observation`."""

    @abstractmethod
    def region_points(self) -> list[Floats]:
        """Return each region's vertices, or its centre, as rows in the observation's units."""

    @abstractmethod
    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the index in `region_points` of the region that acts at `observation`."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that is needed to act and to go on learning, atomically."""
        write_policy(path, *self.saved())

    @classmethod
    def from_saved(cls: type[LearnerT], header: dict[str, Any], arrays: NamedArrays) -> LearnerT:
        """Invert `saved`."""
        described = Spaces(*(spaces.described_space(header[name]) for name in Spaces._fields))
        model = cls(described, seed=0, bounds=header["bounds"], **header["settings"])
        model.restore((header, arrays))
        model.rng.bit_generator.state = header["rng"]
        model.env_arguments, model.notes = header["env"], dict(header["notes"])
        model.task_description = header.get("task")
        return model
