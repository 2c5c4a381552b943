"""Trains the built-in models on Weizmann and writes them to model_store/.

ACTREC_TEST_DATA=... python -m benchmarks.built_in [NAME]...
"""

from typing import Annotated

import typer

from benchmarks.scorecard import DataOption
from pipeline.learning.datasets import open_dataset
from pipeline.learning.training import train
from pipeline.methods import create_method
from pipeline.store.built_in import write_built_in

METHODS = {
    "basic-actions": "motion-fisher",
    "basic-actions-logpolar": "fuzzy-logpolar",
    "basic-actions-silhouette": "silhouette-hausdorff",
}


def main(data: DataOption, names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    with open_dataset(data / "weizmann") as weizmann:
        for name in names or METHODS:
            training = train(weizmann, create_method(METHODS[name]))
            write_built_in(name, training.model)
            correct = sum(outcome.correct for outcome in training.outcomes)
            print(f"{name}: {correct} of {len(training.outcomes)} right on held-out subjects")


if __name__ == "__main__":
    typer.run(main)
