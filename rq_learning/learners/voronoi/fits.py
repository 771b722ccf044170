"""Least-squares fits that follow a drifting target: one for each element and column."""

import numpy as np
from scipy.sparse import csc_matrix

from rq_learning.arrays import Floats, Indices


class RunningFits:
    """Recursive least squares with forgetting, a batch at a time. The last feature must be 1.

    `weights[element, column]` are the coefficients, and `moments[element, column]` is the faded
    sum of importance · features · featuresᵀ over the samples so far.
    """

    def __init__(self, capacity: int, columns: int, features: int) -> None:
        self.weights = np.zeros((capacity, columns, features))
        self.moments = np.zeros((capacity, columns, features, features))

    def predict(self, elements: Indices, features: Floats) -> Floats:
        """Return a row for each sample, of every column's prediction."""
        return np.einsum("tcf,tf->tc", self.weights[elements], features)

    def fade(self, kept: Floats) -> None:
        """Keep that share of the evidence of each of the first elements."""
        self.moments[: len(kept)] *= kept[:, None, None, None]

    def correct(
        self,
        where: tuple[Indices, Indices],
        features: Floats,
        errors: Floats,
        importance: Floats,
        anchors: Floats,
        stiffness: Floats,
    ) -> None:
        """Change the weights by (moments + prior)⁻¹ · Σ importance · error · features.

        Args:
            where: Each sample's element and column.
            features: A row for each sample.
            errors: Each sample's target, less its present prediction.
            importance: Each sample's weight.
            anchors: The features of each element's centre, which count as one sample of no error.
            stiffness: How much each weight resists change.
        """
        samples, size = features.shape
        columns = self.weights.shape[1]
        fits, owners = np.unique(where[0] * columns + where[1], return_inverse=True)
        # One sparse product adds up every fit's outer products, and never stores them.
        rows = owners[:, None] * size + np.arange(size)
        scatter = csc_matrix(
            ((features * importance[:, None]).ravel(), rows.ravel(), np.arange(samples + 1) * size),
            shape=(len(fits) * size, samples),
        )
        sums = (scatter @ np.column_stack([features, errors])).reshape(-1, size, size + 1)
        touched = np.divmod(fits, columns)
        moments = self.moments[touched] + sums[..., :-1]
        self.moments[touched] = moments
        anchor = anchors[touched[0]]
        moments += anchor[:, :, None] * anchor[:, None] + np.diag(stiffness)
        self.weights[touched] += np.linalg.solve(moments, sums[..., -1:])[..., 0]
