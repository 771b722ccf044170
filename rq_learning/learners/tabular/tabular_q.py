"""`TabularQ`: Q-learning on a lattice, the baseline of both papers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.action_levels import ActionLevels
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Step
from rq_learning.learners.q_learning import QSettings, epsilon_greedy, q_update
from rq_learning.regions.grid import MAX_VALUES, Grid, counts_per_dimension
from rq_learning.settings import setting

PAPER_CELLS = 35
DEFAULT_TABLE_SIZE = 1300  # 35 cells a side in two dimensions, 6 in four


@dataclass(frozen=True)
class TabularSettings(QSettings):
    """Options of `TabularQ`."""

    cells: int | tuple[int, ...] | None = setting(
        None, "Cells along each dimension; by default about 1,300 in all", 1, MAX_VALUES
    )
    centred: bool = setting(
        True, "The middle of a wrapping dimension is a cell's centre, not an edge"
    )


class TabularQ(Learner[TabularSettings]):
    """One value for each cell and action. Takes `Discrete` actions, or a `Box` in levels."""

    algorithm = "q"
    settings_class = TabularSettings

    def _build(self) -> None:
        settings, dimensions = self.settings, self.low.size
        self.actions = ActionLevels(
            self.action_space, settings.levels, "TabularQ", settings.centre_action
        )
        cells = settings.cells
        if cells is None:
            cells = min(max(int(DEFAULT_TABLE_SIZE ** (1 / dimensions)), 2), PAPER_CELLS)
        shape = counts_per_dimension(cells, dimensions, "cells")
        self.grid = Grid(self.low, self.high, shape, settings.wrap, settings.centred)
        if self.grid.size * len(self.actions) > MAX_VALUES:
            raise InputError(
                f"a table of {cells} cells along {dimensions} dimensions, with {len(self.actions)} "
                f"actions, has more than {MAX_VALUES:,} values; lower `cells`, or use VoronoiQ"
            )
        self.table = np.zeros((self.grid.size, len(self.actions)))
        self._visited: dict[int, int] = {}  # cell: its place in `region_points`

    def value(self, observation: ArrayLike) -> float:
        """Return the best action's value."""
        return float(self.table[self.grid.cell(self._flat(observation))].max())

    def region_points(self) -> list[Floats]:
        """Return the centre of each visited cell."""
        return list(self.grid.centres(np.fromiter(self._visited, np.intp))[:, None])

    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the index into `region_points`, or None in a cell that was never visited."""
        return self._visited.get(self.grid.cell(self._flat(observation)))

    def _choose(self, observation: Floats, memory: Floats, rng: np.random.Generator | None) -> Any:
        values = self.table[self.grid.cell(observation)]
        return self.actions[epsilon_greedy(values, self.settings.epsilon, rng)]

    def _update(self, step: Step, memory: Floats) -> None:
        cell, action = self.grid.cell(step.observation), self.actions.index(step.action)
        after = None if step.terminated else self.table[self.grid.cell(step.next_observation)]
        q_update(self.table[cell], action, step.reward, after, self.settings)
        self._visited.setdefault(cell, len(self._visited))

    def _arrays(self) -> NamedArrays:
        cells = np.fromiter(self._visited, np.intp)
        return {"cells": cells, "values": self.table[cells]}

    def _restore(self, arrays: NamedArrays) -> None:
        cells, values = arrays["cells"], arrays["values"]
        if cells.ndim != 1 or values.shape != (len(cells), len(self.actions)):
            raise ValueError(f"values of shape {values.shape} for cells of shape {cells.shape}")
        self.table[cells] = values
        self._visited = {cell: place for place, cell in enumerate(cells.tolist())}
