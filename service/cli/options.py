"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_STORE = Path("model_store")

StoreOption = Annotated[
    Path,
    typer.Option(
        "--store",
        envvar="ACTREC_STORE",
        metavar="DIR",
        file_okay=False,
        help="Folder of your models. The built-in ones are available with any.",
    ),
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="REF", help="A stored model: name, name:3 or name@alias.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for other programs.")]
