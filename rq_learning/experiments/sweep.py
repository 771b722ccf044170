"""Run one function over many seeds and settings, in parallel, keeping what has finished."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import joblib
from tqdm import tqdm

from rq_learning.errors import InputError
from rq_learning.experiments import kept_runs

Result = TypeVar("Result")

CONNECT_TIMEOUT = 10.0  # [s] for a Dask scheduler to answer, and for its first worker to join


class _Finished(NamedTuple):
    name: str
    result: str  # JSON
    code: str | None


@dataclass(frozen=True)
class Sweep:
    """Where an experiment writes, and how it spreads its runs.

    Args:
        folder: Takes the tables and figures, and the finished runs under `runs/`.
        jobs: Processes on this machine; -1 is one for each core.
        scheduler: The address of a Dask scheduler, whose workers then take the runs.
    """

    folder: Path
    jobs: int = -1
    scheduler: str | None = None

    def map(
        self, function: Callable[..., Result], runs: Sequence[Mapping[str, Any]], title: str
    ) -> list[Result]:
        """Return `function(**run)` for each run, in order. Both sides pass through JSON.

        A run that has finished before, with the same arguments and code, is not run again.
        """
        store = self.folder / "runs"
        store.mkdir(parents=True, exist_ok=True)
        arguments = [_to_json(dict(run)) for run in runs]
        paths = [store / kept_runs.run_name(function, each) for each in arguments]
        results = kept_runs.recall(paths)
        to_do = {p.name: each for p, each in zip(paths, arguments, strict=True) if p not in results}
        if to_do:
            spread = self._on_this_machine if self.scheduler is None else self._on_cluster
            done = len(results)
            progress = tqdm(
                spread(function, to_do), title, done + len(to_do), initial=done, disable=None
            )
            for name, result, code in progress:
                if code == kept_runs.LOADED_CODE:
                    kept_runs.keep(store / name, result)
                results[store / name] = json.loads(result)
        return [results[path] for path in paths]

    def _on_this_machine(
        self, function: Callable[..., Any], runs: Mapping[str, str]
    ) -> Iterator[_Finished]:
        parallel = joblib.Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
        yield from parallel(joblib.delayed(_run)(function, *run) for run in runs.items())

    def _on_cluster(
        self, function: Callable[..., Any], runs: Mapping[str, str]
    ) -> Iterator[_Finished]:
        try:
            import distributed
        except ImportError:
            raise InputError('a scheduler needs Dask: pip install "rq_learning[dask]"') from None
        try:
            client = distributed.Client(
                self.scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False
            )
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"no Dask scheduler at {self.scheduler!r}: {error}") from None
        with client:
            try:
                client.wait_for_workers(1, timeout=CONNECT_TIMEOUT)
            except distributed.TimeoutError:
                raise InputError(f"the Dask scheduler {self.scheduler} has no workers") from None
            for worker, code in client.run(kept_runs.running_code, on_error="return").items():
                if code != kept_runs.LOADED_CODE:
                    raise InputError(
                        f"the Dask worker {worker} does not run this machine's rq_learning and "
                        "libraries; install the same versions there and restart it"
                    )
            futures = [client.submit(_run, function, *run, pure=False) for run in runs.items()]
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()


def _run(function: Callable[..., Any], name: str, arguments: str) -> _Finished:
    result = _to_json(function(**json.loads(arguments)))
    return _Finished(name, result, kept_runs.running_code())


def _to_json(value: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist())
