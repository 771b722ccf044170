"""Giving each servo its best settings for a rig."""

from collections.abc import Callable, Mapping, Sequence

from scipy.optimize import minimize

from rq_learning.experiments.bench.contenders import Contender
from rq_learning.experiments.bench.rigs import Options
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import tracking_score
from rq_learning.tracking.task import TRACKING

WARM_UP_STEPS = 100  # in which the uncalibrated servo finds its Jacobian

Search = Mapping[str, tuple[float, ...]]  # setting: (first guess, least, greatest)

# Late commands start from a lower gain.
_SEARCH: dict[str, Search] = {
    "servo": {"gain": (1.5, 0.1, 2.0)},
    "servo-ff": {"gain": (1.0, 0.1, 2.0), "feed_forward": (0.85, 0.0, 1.5)},
    "servo-rls": {"gain": (1.5, 0.1, 2.0), "forgetting": (0.08, 0.0, 0.5)},
}
STEP_SERVOS = tuple(_SEARCH)  # those that are compared at the papers' 0.1 s


def best_settings(name: str, options: Options, episodes: int, trials: int) -> Options:
    """Minimise a servo's error on episodes from seed 0 up, which no report scores."""
    search = _SEARCH[name]

    def error(settings: Options) -> float:
        servo = Contender(name, TRACKING, options, 0, settings).train_to(WARM_UP_STEPS)
        return tracking_score(servo.policy, servo.scoring_env, episodes, first_seed=0).error_mm

    first, (guess, *bounds) = next(iter(search.items()))
    late = (guess / (1 + options.get("command_delay", 0)), *bounds)
    return minimised(error, {**search, first: late}, trials)


def minimised(error: Callable[[Options], float], search: Search, trials: int) -> Options:
    """Return the settings with the least error that Nelder-Mead finds in that many trials."""
    start = [guess for guess, _, _ in search.values()]
    simplex = [start] + [
        [0.8 * x if i == moved else x for i, x in enumerate(start)] for moved in range(len(start))
    ]
    best = minimize(
        lambda values: error(dict(zip(search, values.tolist(), strict=True))),
        start,
        method="Nelder-Mead",
        bounds=[limits for _, *limits in search.values()],
        options={"initial_simplex": simplex, "maxfev": trials, "xatol": 0.03, "fatol": 0.02},
    )
    return dict(zip(search, best.x.tolist(), strict=True))


def tuned(sweep: Sweep, name: str, rigs: Sequence[Options], quick: bool) -> list[Options]:
    """Return a servo's best settings for each rig."""
    effort = {"episodes": 1, "trials": 3} if quick else {"episodes": 12, "trials": 25}
    # Turning the image changes nothing for a servo, so rigs that differ only in that share a run.
    upright = [{key: rig[key] for key in rig if key != "camera_yaw"} for rig in rigs]
    runs = [{"name": name, "options": rig, **effort} for rig in upright]
    return sweep.map(best_settings, runs, f"Tuning {name}")
