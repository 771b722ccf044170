"""`rq-learning evaluate`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click
from gymnasium.wrappers import TimeLimit

from rq_learning.cli import options
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import load
from rq_learning.learners.policy_keeper import REAL_ARM
from rq_learning.learners.spaces import Spaces
from rq_learning.runs import evaluation
from rq_learning.tracking.policy_task import require_fit_for_env
from rq_learning.tracking.task import TRACKING

_LONGEST_EPISODE = 10_000  # steps, for an env that sets no limit


@click.command()
@click.argument("file", type=options.FILE, required=False)
@click.option("--policy", type=options.FILE, help="The policy file, if not given as FILE.")
@click.option("--env", "env_id", help="A Gymnasium id.  [default: the one it was trained in]")
@options.env_options
@click.option("--episodes", type=click.IntRange(1, 100_000), default=evaluation.EPISODES)
@click.option(
    "--seed", type=options.SEED, default=evaluation.FIRST_SEED, help="Of the first episode."
)
def evaluate(
    file: Path | None,
    policy: Path | None,
    env_id: str | None,
    env_options: tuple[str, ...],
    episodes: int,
    seed: int,
) -> None:
    """Score a saved policy, without exploration."""
    path = file or policy
    if path is None or (file and policy):
        raise InputError("give one policy file")
    model = load(path)
    if env_id is None:
        require_fit_for_env(model, path)
    if model.notes.get(REAL_ARM) and not (env_id or env_options):
        click.echo(
            f"{path} is from a real arm, and this is the default simulated SCARA; "
            "--env-set describes another",
            err=True,
        )
    click.echo(score(model, options.env_arguments(env_id, env_options, model), episodes, seed))


def score(
    model: Learner[Any],
    env_arguments: dict[str, Any],
    episodes: int = evaluation.EPISODES,
    seed: int = evaluation.FIRST_SEED,
) -> str:
    """Return a line that says how well the model does on unseen episodes."""
    with closing(options.make_env(env_arguments)) as env:
        model.set_env(Spaces(env.observation_space, env.action_space))
        if env_arguments["id"] == TRACKING:
            error, lost = evaluation.tracking_score(model, env, episodes, seed)
            return f"Tracking error: {error:.1f} mm; target lost in {lost} of {episodes} episodes"
        limited = (
            env if env.spec and env.spec.max_episode_steps else TimeLimit(env, _LONGEST_EPISODE)
        )
        returns = evaluation.episode_returns(model, limited, episodes, seed)
        return f"Return: {returns.mean():.2f} ± {returns.std():.2f} over {episodes} episodes"
