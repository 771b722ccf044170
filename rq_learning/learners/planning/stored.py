"""Saving and restoring the parts of a learner by the names of their arrays."""

from typing import Any, ClassVar

import numpy as np

from rq_learning.arrays import NamedArrays


class Stored:
    """A part whose learned state is the attributes in `stored`: numbers, arrays or other parts.

    Arrays keep the shape that they were built with, which is how a damaged file is noticed.
    """

    stored: ClassVar[tuple[str, ...]]

    def arrays(self) -> NamedArrays:
        """Return all that was learned, under dotted names."""
        found: dict[str, Any] = {}
        for name in self.stored:
            value = getattr(self, name)
            if hasattr(value, "arrays"):
                found.update({f"{name}.{key}": array for key, array in value.arrays().items()})
            else:
                found[name] = np.asarray(value)
        return found

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays` on a part that has just been built."""
        for name in self.stored:
            blank = getattr(self, name)
            if hasattr(blank, "restore"):
                inner = (key for key in arrays if key.startswith(f"{name}."))
                blank.restore({key.partition(".")[2]: arrays[key] for key in inner})
            elif arrays[name].shape != np.shape(blank) or not np.isfinite(arrays[name]).all():
                raise ValueError(f"{name} must be finite numbers of shape {np.shape(blank)}")
            elif isinstance(blank, np.ndarray):
                blank[...] = arrays[name]
            else:
                setattr(self, name, type(blank)(arrays[name]))
