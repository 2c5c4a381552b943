"""The `actrec` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import signal
import sys

import typer

from pipeline.errors import ActrecError
from pipeline.processes import child
from service.cli import evaluate, models, recognize, serve, timeline, train, watch
from service.cli.terminal import printable

app = typer.Typer(
    help="Recognise what a person in a video is doing.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (serve.serve, recognize.recognize, timeline.timeline, watch.watch, train.train, evaluate.evaluate):
    app.command()(command)
app.add_typer(models.app, name="models")


@app.callback()
def _clean_up_when_terminated(context: typer.Context) -> None:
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
    try:
        app()
    except ActrecError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
