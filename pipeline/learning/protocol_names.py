"""The evaluation protocols, apart from their code so that the command line can list them without loading it."""

from typing import Literal

Protocol = Literal["leave-one-subject-out", "one-shot", "folds", "kth"]
