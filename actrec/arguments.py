"""Defaults and checks of the arguments that several of the library's calls take."""

import os
from pathlib import Path

from actrec.errors import InvalidParameterError
from pipeline.store import DEFAULT_STORE, ModelStore

PathArgument = str | os.PathLike[str]


def open_store(store: PathArgument | None) -> ModelStore:
    return ModelStore(Path(store or os.environ.get("ACTREC_STORE") or DEFAULT_STORE).expanduser().absolute())


def check_threshold(threshold: float | None) -> float | None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InvalidParameterError(f"The threshold is {threshold}. Give a confidence from 0 to 1.")
    return threshold
