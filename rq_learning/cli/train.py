"""`rq-learning train`."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from rq_learning.cli import options
from rq_learning.cli.evaluate import score
from rq_learning.errors import InputError
from rq_learning.experiments.episode_log import EpisodeLog
from rq_learning.learners.base import Learner, Step
from rq_learning.learners.catalogue import ALGORITHMS, DEFAULT_ALGORITHM, create, load, require_same
from rq_learning.learners.spaces import Spaces
from rq_learning.scara.rig import View
from rq_learning.scara.task import GOAL, TRACKING, tracking_spaces
from rq_learning.scara.tracker import Period
from rq_learning.settings import parse_assignments
from rq_learning.signals import StopRequest


@dataclass(frozen=True)
class _Recording(View, Period):
    """What --env-set can say of a bag: the two parameters of its run that it does not hold."""


@click.command()
@click.option(
    "--policy", type=options.FILE, default="policy.npz", help="Resumed if it exists; saved to."
)
@click.option(
    "--algorithm",
    type=click.Choice(list(ALGORITHMS), case_sensitive=False),
    help=f"[default: the policy file's, else {DEFAULT_ALGORITHM}]",
)
@click.option(
    "--env",
    "env_id",
    help="A Gymnasium id, or module:id.  [default: the policy file's, else tracking]",
)
@options.env_options
@click.option(
    "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="A setting of the learner."
)
@click.option("--steps", type=click.IntRange(0), default=500, help="Steps to take in the env.")
@click.option("--seed", type=options.SEED)
@click.option("--log", type=options.FILE, help="Write each episode's return to this CSV file.")
@click.option(
    "--bag", type=click.Path(path_type=Path), help="Learn from this rosbag2 bag, not an env."
)
@click.option("--namespace", default="", help="The arm to learn from, in a bag with several.")
def train(
    policy: Path,
    algorithm: str | None,
    env_id: str | None,
    env_options: tuple[str, ...],
    assignments: tuple[str, ...],
    steps: int,
    seed: int | None,
    log: Path | None,
    bag: Path | None,
    namespace: str,
) -> None:
    """Learn in a Gymnasium env or from a bag, and save the policy. Ctrl-C saves it too."""
    options.check_outputs(policy, log)
    settings = parse_assignments(assignments)
    saved = load(policy) if policy.exists() else None
    if saved is not None:
        require_same(saved, policy, algorithm, settings)
        click.echo(f"Resuming {policy} after {saved.num_timesteps} steps")

    def learner_for(env: Any, goal: dict[int, float] | None) -> Learner[Any]:
        model = saved or create(algorithm or DEFAULT_ALGORITHM, env, seed, settings, goal)
        model.set_env(env)
        return model

    if bag is not None:
        if env_id or log:
            raise InputError("--bag takes neither --env nor --log")
        _learn_from_bag(bag, namespace, parse_assignments(env_options), learner_for).save(policy)
        click.echo(f"Saved {policy}")
        return
    arguments = options.env_arguments(env_id, env_options, saved)
    with closing(options.make_env(arguments)) as env:
        model = learner_for(env, GOAL if arguments["id"] == TRACKING else None)
        episodes = EpisodeLog(first_step := model.num_timesteps)
        with StopRequest() as stop, tqdm(total=steps, unit="step", disable=None) as progress:

            def on_step(step: Step) -> bool:
                episodes.add(step)
                progress.update()
                return not stop.requested

            try:
                model.learn(steps, on_step)
            finally:  # a fault in the env must not cost what was learned before it
                progress.close()
                if model.num_timesteps > first_step or not steps:
                    model.save(policy)
                    click.echo(f"Saved {policy} after {model.num_timesteps} steps")
                    if log is not None:
                        episodes.write(log)
    if not stop.requested:
        click.echo(score(model, arguments))


def _learn_from_bag(
    path: Path, namespace: str, rig: dict[str, Any], learner_for: Any
) -> Learner[Any]:
    from rq_learning.experiments.bag_steps import BagSteps  # rosbags is slow to import

    recorded = _Recording.from_mapping(rig)
    bag = BagSteps(path, namespace, recorded.period)
    lower, upper, velocity, _ = bag.limits
    model: Learner[Any] = learner_for(
        Spaces(*tracking_spaces(recorded.half_view, lower, upper, velocity)), GOAL
    )
    model.notes["task"], before = TRACKING, model.num_timesteps
    for step in tqdm(bag, unit="step", disable=None):
        if step is None:
            model.start_episode()
        else:
            model.observe(*step)
    if model.num_timesteps == before:
        raise InputError(f"{path} has no step in which the arm moved with the target in view")
    click.echo(f"Learned from {model.num_timesteps - before} recorded steps")
    return model
