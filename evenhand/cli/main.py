"""The `evenhand` command."""

import io
import sys
from importlib import import_module

import typer

from evenhand import __version__
from evenhand.cli.startup import prepare
from evenhand.schemas.errors import EvenhandError

# Each names a module here, whose `command` imports its work only when it runs.
COMMANDS = (
    "demo", "init", "plan", "build", "topics", "audit", "evaluate",
    "readers", "bayes", "verify", "diff", "trace", "export", "serve",
)  # fmt: skip

app = typer.Typer(
    help="Build human-versus-AI text datasets that are matched in length and formatting.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    module = import_module(f"evenhand.cli.{name}")
    app.command(name, cls=getattr(module, "Command", None))(module.command)


def _version(asked: bool) -> None:
    if asked:
        print(f"evenhand {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    prepare(context.invoked_subcommand)


def main() -> None:
    # Windows gives redirected output a code page, which cannot hold most of the world's text.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="evenhand")
    except EvenhandError as error:
        from evenhand.cli.output import show_error

        show_error(error)
        sys.exit(error.status)
