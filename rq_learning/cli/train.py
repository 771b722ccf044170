"""`rq-learning train`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from rq_learning.cli import options
from rq_learning.cli.evaluate import score
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import ALGORITHMS, DEFAULT_ALGORITHM, create, require_same
from rq_learning.learners.controller import Step
from rq_learning.learners.policy_file import check_writable
from rq_learning.learners.policy_keeper import PolicyKeeper
from rq_learning.runs.episode_log import EpisodeLog
from rq_learning.settings import parse_assignments
from rq_learning.signals import StopRequest
from rq_learning.tracking.goals import told_to, with_known_goals
from rq_learning.tracking.policy_task import (
    hints_for_old_file,
    note_task,
    require_fit_for_env,
    require_same_limits,
    require_same_task,
)
from rq_learning.tracking.task import TRACKING, Task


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
    saved = keeper.open(hints_for_old_file(policy)) if policy.exists() else None
    keeper.claim()
    if saved is not None:
        require_same(saved, policy, algorithm, settings)
        click.echo(f"Resuming {policy} after {saved.num_timesteps} steps")

    def learner_for(env: Any, task: Task | None) -> Learner[Any]:
        """Return the learner for `env`, which is that of `task` if there is one."""
        hints = task.hints if task else {}
        model = saved or create(algorithm or DEFAULT_ALGORITHM, env, seed, settings, hints)
        if saved and task:
            require_same_task(saved, policy, task, real_arm=False)
            require_same_limits(saved, policy, task)
        model.set_env(env)
        return model

    def save(model: Learner[Any]) -> None:
        path = keeper.save(*model.saved())
        if keeper.diversion:
            click.echo(keeper.diversion)
        if keeper.as_found:
            click.echo(f"The policy as it was is in {keeper.as_found}")
        click.echo(f"Saved {path} after {model.num_timesteps} steps")

    if bag is not None:
        if env_id or log:
            raise InputError("--bag takes neither --env nor --log")
        save(_learn_from_bag(bag, namespace, parse_assignments(env_options), learner_for))
        return
    if saved is not None and env_id is None:
        require_fit_for_env(saved, policy)
    arguments = options.env_arguments(env_id, env_options, saved)
    with closing(options.make_env(arguments)) as env:
        model = learner_for(
            env, env.get_wrapper_attr("task") if arguments["id"] == TRACKING else None
        )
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
    from rq_learning.runs.bag_steps import BagSteps  # rosbags is slow to import

    bag = BagSteps(path, namespace, rig)
    model: Learner[Any] = learner_for(bag.task.spaces, bag.paced(any_pace=False))
    note_task(model, with_known_goals(bag.paced(model.any_pace), model))
    first = model.num_timesteps
    for step in tqdm(bag.steps(model.any_pace), unit="step", disable=None):
        if step is None:
            model.start_episode()
        else:
            before, after = (
                told_to(model, bag.task, each) for each in (step.observation, step.next_observation)
            )
            model.observe(*step._replace(observation=before, next_observation=after))
    if model.num_timesteps == first:
        raise InputError(f"{path} has no step in which the arm moved with the target in view")
    click.echo(f"Learned from {model.num_timesteps - first} recorded steps")
    return model
