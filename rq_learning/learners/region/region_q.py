"""`RegionQ`: RQ-learning, with triangles at the vertices of hyperboxes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.region.replay import checked
from rq_learning.learners.region.vertex_q import VertexQ, VertexSettings
from rq_learning.regions.grid import MAX_VALUES, Lattice, counts_per_dimension
from rq_learning.settings import setting

MAX_DIMENSIONS = 10  # each step reaches 2ᴺ vertices
DEFAULT_CELLS = {1: 16, 2: 16, 3: 6, 4: 4, 5: 3}  # about 256 hyperboxes; 2 a side beyond
# Along what has no goal, where others have one. A run drifts into cells that know nothing yet.
CONTEXT_CELLS = 2


@dataclass(frozen=True)
class RegionSettings(VertexSettings):
    """Options of `RegionQ`."""

    cells: int | tuple[int, ...] | None = setting(
        None, "Hyperboxes along each dimension; by default about 256 in all", 1, MAX_VALUES
    )


class RegionQ(VertexQ[RegionSettings]):
    """Model-free learning of continuous actions on a fixed lattice."""

    algorithm = "rq"
    settings_class = RegionSettings

    def region_points(self) -> list[Floats]:
        """Return the vertices of each visited hyperbox."""
        return list(self._observations(self.lattice.corners(self._visited_cells())))

    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the index into `region_points`, or None in a hyperbox that was never visited."""
        return self._visited.get(self.lattice.cell(self._scaled(self._flat(observation))))

    def _build(self) -> None:
        super()._build()
        dimensions, columns = self.low.size, self._action_centre.size + 1
        if dimensions > MAX_DIMENSIONS:
            raise InputError(
                f"RegionQ works in at most {MAX_DIMENSIONS} dimensions, not {dimensions}, as a "
                "hyperbox has 2ᴺ vertices; use ClusterQ or VoronoiQ"
            )
        cells = self.settings.cells
        shape = counts_per_dimension(
            self._default_cells() if cells is None else cells, dimensions, "cells"
        )
        vertices = math.prod(count + 1 for count in shape)
        if vertices * columns > MAX_VALUES:
            raise InputError(
                f"a lattice of {shape} cells has {vertices:,} vertices, and "
                f"{MAX_VALUES // columns:,} fit in memory; lower `cells`, or use ClusterQ"
            )
        self.lattice = Lattice(shape)
        self.triangles = np.zeros((vertices, columns))
        self._visited: dict[int, int] = {}  # cell: its place in `region_points`

    def _default_cells(self) -> list[int]:
        usual = DEFAULT_CELLS.get(self.low.size, 2)
        others = CONTEXT_CELLS if self.settings.goal else usual
        return [usual if has_goal else others for has_goal in self._fovea.features]

    def _neighbours(self, states: Floats) -> tuple[Indices, Floats]:
        return self.lattice.neighbours(states)

    def _visit(self, state: Floats, action: Floats, reward: float) -> None:
        self._visited.setdefault(self.lattice.cell(state), len(self._visited))
        if self._fovea.mirrors:  # that cell learns too, and only visited ones are saved
            image = np.where(self._fovea.features, 1 - state, state)
            self._visited.setdefault(self.lattice.cell(image), len(self._visited))

    def _visited_cells(self) -> Indices:
        return np.fromiter(self._visited, np.intp)

    def _visited_vertices(self) -> Indices:
        return np.unique(self.lattice.neighbours(self.lattice.centres(self._visited_cells()))[0])

    def _arrays(self) -> NamedArrays:
        triangles = self.triangles[self._visited_vertices()]
        return {"cells": self._visited_cells(), "triangles": triangles, **self._replay.arrays()}

    def _restore(self, arrays: NamedArrays) -> None:
        self._visited = {cell: place for place, cell in enumerate(arrays["cells"].tolist())}
        rows = self._visited_vertices()
        self.triangles[rows] = checked(arrays, "triangles", self.triangles[rows].shape)
        self._replay.restore(arrays)
