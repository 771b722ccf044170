"""What things cost in CPU time and memory. These runs stay in this process and are never kept."""

import copy
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.bench.contenders import OURS, Contender
from rq_learning.experiments.sweep import Sweep
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import ALGORITHMS, load
from rq_learning.learners.spaces import Spaces
from rq_learning.tracking.task import TRACKING

BATCH = 100
START_UPS = {
    'python -c "import rq_learning"': ["-c", "import rq_learning"],
    "rq-learning --help": ["-m", "rq_learning.cli", "--help"],
    "rq-learning train --help": ["-m", "rq_learning.cli", "train", "--help"],
}


def cost(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """CPU time of steps, calls and start-up, and growth over 100,000 steps, on the first seed."""
    scale = 1 if quick else 100
    tables = {
        "growth": _growth(seeds[0], 10 if quick else 10_000),
        "learners": [_learner_costs(name, seeds[0], 20 * scale) for name in ALGORITHMS],
        "others": [*_env_costs(seeds[0], 3 * scale), *_start_up_costs(1 if quick else 5)],
    }
    for name, rows in tables.items():
        report.write_csv(sweep.folder / f"cost_{name}.csv", rows)
    return "\n\n".join(map(report.markdown_table, tables.values()))


def step_times(model: Learner[Any], seed: int) -> Iterator[float]:
    """Learn to track, and yield the CPU time of each act-and-learn step [ms], without the env's."""
    env = gym.make(TRACKING)
    observation, _ = env.reset(seed=seed)
    model.start_episode()
    while True:
        started = time.process_time()
        action = model.act(observation)
        acting = time.process_time() - started
        after, reward, terminated, truncated, _ = env.step(action)
        started = time.process_time()
        model.observe(observation, action, float(reward), after, terminated, truncated)
        yield 1000 * (acting + time.process_time() - started)
        observation = env.reset()[0] if terminated or truncated else after


def _growth(seed: int, young_steps: int) -> list[report.Row]:
    old = Contender(OURS, TRACKING, {}, seed).policy
    old.set_env(Spaces(old.observation_space, old.action_space))
    learning = step_times(old, seed)
    history = list(islice(learning, young_steps))
    young = copy.deepcopy(old)
    history += islice(learning, 9 * young_steps)
    rows: list[dict[str, Any]] = [
        {"PlanningClusterQ": f"after {model.num_timesteps:,} steps"} for model in (young, old)
    ]
    sizes = [_memory(model) for model in (young, old)]
    # They step in turn, so that both meet the same load on the machine.
    in_turn = zip(step_times(young, seed + 1), step_times(old, seed + 1), strict=True)
    paired = np.transpose(list(islice(in_turn, young_steps // 5)))
    for row, times, size in zip(rows, paired, sizes, strict=True):
        row |= _step_figures(times) | {"Memory [kB]": round(size / 1000)}
    return [*rows, {"PlanningClusterQ": f"all {len(history):,} steps", **_step_figures(history)}]


def _step_figures(times: Any) -> dict[str, float]:
    return {
        "Mean step [ms]": _rounded(np.mean(times)),
        "99th percentile [ms]": _rounded(np.percentile(times, 99)),
    }


def _memory(model: Learner[Any]) -> int:
    """Return the bytes that a full copy of the model takes."""
    tracemalloc.start()
    try:
        held = copy.deepcopy(model)
        size = tracemalloc.get_traced_memory()[0]
        del held
        return size
    finally:
        tracemalloc.stop()


def _learner_costs(name: str, seed: int, steps: int) -> report.Row:
    contender = Contender(name, TRACKING, {}, seed).train_to(steps)
    model = contender.policy
    batch = np.array([contender.scoring_env.reset(seed=each)[0] for each in range(BATCH)])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "policy.npz")
        return {
            "CPU [ms]": type(model).__name__,
            "learn, a step": _rounded(1000 * contender.cpu_seconds / steps),
            "predict": _timed(lambda: [model.predict(each) for each in batch], BATCH),
            f"predict {BATCH}, each": _timed(lambda: model.predict(batch), BATCH),
            "save": _timed(lambda: model.save(path)),
            "load": _timed(lambda: load(path)),
            "File [kB]": round(path.stat().st_size / 1000),
        }


def _env_costs(seed: int, steps: int) -> Iterator[report.Row]:
    for backend in ("kinematic", "pybullet"):
        # The target stands still, so that the arm need not move to keep it in view.
        with gym.make(TRACKING, backend=backend, target_speed=0) as env:
            env.reset(seed=seed)
            env.action_space.seed(seed)
            nudge = 0.1 * env.action_space.sample()
            started = time.process_time()
            for step in range(steps):
                env.step(nudge * (-1) ** step)
            each = 1000 * (time.process_time() - started) / steps
        yield {"Other": f"env step, {backend} back end", "CPU [ms]": _rounded(each)}


def _start_up_costs(repeats: int) -> Iterator[report.Row]:
    for label, arguments in START_UPS.items():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        for _ in range(repeats):
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        yield {"Other": label, "CPU [ms]": _rounded(1000 * spent / repeats)}


def _timed(call: Callable[[], object], items: int = 1) -> float:
    """Return the median CPU time of five calls [ms], for each item that a call handles."""
    times = []
    for _ in range(5):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return _rounded(1000 * np.median(times) / items)


def _rounded(value: Any) -> float:
    return float(f"{value:.3g}")
