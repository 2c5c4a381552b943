"""The `actrec` command. A command's module is imported only when it is run, so that `--help` is instant."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import actrec
from pipeline.errors import ActrecError
from pipeline.processes import child
from service.cli.terminal import printable

# Each is a module here. It has a function of the same name, or else a group of commands called `app`.
_COMMANDS = {
    "serve": "Start the HTTP service.",
    "recognize": "Name the action in each video.",
    "timeline": "Tell who did what, and when, in videos of any length.",
    "watch": "Watch cameras, and print each action as it starts and ends.",
    "train": "Teach a model your own actions, and measure its accuracy.",
    "evaluate": "Measure a method, or a stored model, on labelled clips.",
    "models": "List, promote, delete and move stored models.",
}
_PLAIN: dict[str, Any] = {"add_completion": False, "rich_markup_mode": None, "pretty_exceptions_enable": False}


class _LazyGroup(TyperGroup):
    """Lists placeholders, and imports the real command once the user has named it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name, help=text) for name, text in _COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        module, parent = import_module(f"{__name__}.{name}"), typer.Typer(**_PLAIN)
        if hasattr(module, "app"):
            parent.add_typer(module.app, name=name)
        else:
            parent.command()(getattr(module, str(name)))
        return name, typer.main.get_group(parent).commands[str(name)], rest


app = typer.Typer(cls=_LazyGroup, help="Recognise what a person in a video is doing.", no_args_is_help=True, **_PLAIN)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"actrec {actrec.__version__}")
        raise typer.Exit


@app.callback()
def _clean_up_when_terminated(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    # By default these signals end Python on the spot, with its temporary files in place. The server drains instead.
    if context.invoked_subcommand != "serve":
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # Not under nohup.
                signal.signal(number, _unwind)


def _unwind(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice, and the second would interrupt the clean-up.
    sys.exit(128 + number)


def main() -> None:
    child.is_our_process = True
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads spin from the moment it loads.
    try:
        app()
    except ActrecError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Or Python would take every object apart as it exits, which takes longer than a short clip.
