"""Run one function over many seeds and settings, in parallel, keeping what has finished."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import joblib
from tqdm import tqdm

Result = TypeVar("Result")


@dataclass(frozen=True)
class Sweep:
    """Where an experiment writes, and how it spreads its runs."""

    folder: Path
    jobs: int = -1
    scheduler: str | None = None

    def map(
        self, function: Callable[..., Result], runs: Sequence[Mapping[str, Any]], title: str
    ) -> list[Result]:
        """Return `function(**run)` for each run, in order. Both sides are JSON values."""
        self.folder.mkdir(parents=True, exist_ok=True)
        parallel = joblib.Parallel(self.jobs, return_as="generator")
        results = parallel(joblib.delayed(function)(**run) for run in runs)
        return list(tqdm(results, title, len(runs), disable=None))
