"""The `actrec` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys

import typer

from pipeline.errors import ActrecError
from service.cli import evaluate, models, recognize, serve, train
from service.cli.terminal import printable

app = typer.Typer(
    help="Recognise what a person in a video is doing.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (serve.serve, recognize.recognize, train.train, evaluate.evaluate):
    app.command()(command)
app.add_typer(models.app, name="models")


def main() -> None:
    try:
        app()
    except ActrecError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
