"""What `recognize` and `timeline` both print about a file."""

import json
import sys
from pathlib import Path

from actrec.results import Failure
from pipeline.results import Result
from service.cli.terminal import printable


def print_json_line(file: Path, answer: Result) -> None:
    fields = answer.model_dump(mode="json")
    print(json.dumps({"file": str(file), **({"error": fields} if isinstance(answer, Failure) else fields)}), flush=True)


def print_failure(file: Path, failure: Failure) -> None:
    print(printable(f"{file}: error: {failure.detail}"), file=sys.stderr)
