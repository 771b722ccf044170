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
from rq_learning.learners.catalogue import ALGORITHMS, DEFAULT_ALGORITHM, create, require_same
from rq_learning.learners.policy_file import check_writable
from rq_learning.learners.policy_keeper import PolicyKeeper
from rq_learning.learners.spaces import Spaces
from rq_learning.nodes.policy_setup import ENV_SETUP, Setup, require_limits, require_view
from rq_learning.scara.rig import View
from rq_learning.scara.task import GOAL, TRACKING, tracking_spaces
from rq_learning.scara.tracker import Period
from rq_learning.settings import parse_assignments
from rq_learning.signals import StopRequest


@dataclass(frozen=True)
class _Recording(View, Period):
    """What --env-set can say of a bag: two parameters of its run, which only ours hold."""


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
@click.option("--bag", type=options.FILE_OR_FOLDER, help="Learn from this rosbag2 bag, not an env.")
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
    check_writable(policy)
    options.check_outputs(log, keep=[policy])
    settings = parse_assignments(assignments)
    keeper = PolicyKeeper(policy, real_arm=False)
    click.get_current_context().call_on_close(keeper.release)
    saved = keeper.open() if policy.exists() else None
    keeper.claim()
    if saved is not None:
        require_same(saved, policy, algorithm, settings)
        click.echo(f"Resuming {policy} after {saved.num_timesteps} steps")

    def learner_for(env: Any, setup: Setup | None) -> Learner[Any]:
        """Return the learner for `env`. With a `setup`, the task is tracking."""
        goal = GOAL if setup else None
        model = saved or create(algorithm or DEFAULT_ALGORITHM, env, seed, settings, goal)
        if saved and setup:
            setup.require_of(saved, policy, real_arm=False)
            if saved.observation_space.shape == env.observation_space.shape:
                require_view(saved, policy, env.observation_space.high[0])
                require_limits(saved, policy, env)
        model.set_env(env)
        if setup:
            setup.note_in(model)
        return model

    def save(model: Learner[Any]) -> None:
        path = keeper.save(*model.saved())
        if keeper.diversion:
            click.echo(keeper.diversion)
        click.echo(f"Saved {path} after {model.num_timesteps} steps")

    if bag is not None:
        if env_id or log:
            raise InputError("--bag takes neither --env nor --log")
        save(_learn_from_bag(bag, namespace, parse_assignments(env_options), learner_for))
        return
    arguments = options.env_arguments(env_id, env_options, saved)
    with closing(options.make_env(arguments)) as env:
        model = learner_for(env, ENV_SETUP if arguments["id"] == TRACKING else None)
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
                    save(model)
                    if log is not None:
                        episodes.write(log)
    if not stop.requested:
        click.echo(score(model, arguments))


def _learn_from_bag(
    path: Path, namespace: str, rig: dict[str, Any], learner_for: Any
) -> Learner[Any]:
    from rq_learning.experiments.bag_steps import BagSteps  # rosbags is slow to import

    stated = _Recording.from_mapping(rig)
    bag = BagSteps(path, namespace)
    recorded = _Recording.from_mapping(rig | bag.settings)
    for name in rig:
        if (held := getattr(recorded, name)) != getattr(stated, name):
            raise InputError(f"{path} was recorded with {name} {held:g}, not {rig[name]}")
    lower, upper, velocity, _ = bag.limits.table
    model: Learner[Any] = learner_for(
        Spaces(*tracking_spaces(recorded.half_view, lower, upper, velocity)),
        Setup(bag.joints, recorded.period),
    )
    before = model.num_timesteps
    for step in tqdm(bag.steps(recorded.period), unit="step", disable=None):
        if step is None:
            model.start_episode()
        else:
            model.observe(*step)
    if model.num_timesteps == before:
        raise InputError(f"{path} has no step in which the arm moved with the target in view")
    click.echo(f"Learned from {model.num_timesteps - before} recorded steps")
    return model
