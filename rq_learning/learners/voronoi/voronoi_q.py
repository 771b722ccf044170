"""`VoronoiQ`: Q-learning on Voronoi Q-value elements (VQE), after Aung and Fuchida."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners.action_levels import ActionLevels
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Step
from rq_learning.learners.fovea import Fovea
from rq_learning.learners.q_learning import epsilon_greedy
from rq_learning.learners.voronoi.adaptive import AdaptiveElements
from rq_learning.learners.voronoi.fixed import FixedElements
from rq_learning.learners.voronoi.settings import VoronoiSettings
from rq_learning.regions.voronoi_chart import Chart


class VoronoiQ(Learner[VoronoiSettings]):
    """A state takes its values from the nearest element. Takes `Discrete` actions, or a `Box`.

    By default the elements move, split and merge. With a `radius` they are the paper's.
    """

    algorithm = "vqe"
    settings_class = VoronoiSettings

    def _build(self) -> None:
        settings = self.settings
        self.actions = ActionLevels(
            self.action_space, settings.levels, "VoronoiQ", settings.centre_action
        )
        self._fovea = Fovea(settings, self.low, self.high)
        self._chart = Chart(self.low, self.high, settings.wrap)
        kind = AdaptiveElements if settings.radius is None else FixedElements
        self._elements = kind(self._chart.size, len(self.actions), settings)

    def value(self, observation: ArrayLike) -> float:
        """Return the best action's value."""
        return self._elements.value(self._point(observation))

    def region_points(self) -> list[Floats]:
        """Return the centre of each element."""
        return list(self._fovea.observations(self._chart.states(self._elements.centres))[:, None])

    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the nearest element, or None if none has been founded."""
        return self._elements.element(self._point(observation))

    def _choose(self, observation: Floats, memory: Floats, rng: np.random.Generator | None) -> Any:
        state = self._fovea.magnified(observation)
        preferences = self._elements.preferences(self._chart.point(state), rng)
        epsilon = self.settings.epsilon * self._fovea.exploration(state)
        return self.actions[epsilon_greedy(preferences, epsilon, rng)]

    def _update(self, step: Step, memory: Floats) -> None:
        fovea, point, action = self._fovea, self._chart.point, self.actions.index(step.action)
        before, after = fovea.magnified(step.observation), fovea.magnified(step.next_observation)
        self._elements.update(point(before), action, step, point(after))
        if fovea.mirrors and self._continuous:
            opposite = len(self.actions) - 1 - action  # the levels are listed symmetrically
            before, after = fovea.mirrored(before), fovea.mirrored(after)
            self._elements.update(point(before), opposite, step, point(after))

    def _point(self, observation: ArrayLike) -> Floats:
        return self._chart.point(self._fovea.magnified(self._flat(observation)))

    def _arrays(self) -> NamedArrays:
        return self._elements.arrays()

    def _restore(self, arrays: NamedArrays) -> None:
        self._elements.restore(arrays)
