"""Dispatch to the subcommands. Each lives in the module of its name and loads only when used."""

import importlib
from typing import Any

import click

from rq_learning.errors import InputError, how_to_install

COMMANDS = ["track", "detect", "train", "evaluate", "plot", "reproduce", "bench"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"rq_learning.cli.{cmd_name}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from None  # one line, without the usage
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from None
        except ModuleNotFoundError as error:
            raise click.ClickException(how_to_install(error)) from None


@click.group(cls=_Commands, context_settings={"show_default": True})
@click.version_option(package_name="rq_learning")
def main() -> None:
    """Region-based Q-learning: an arm that learns to track, and learners for Gymnasium tasks."""


if __name__ == "__main__":
    main()
