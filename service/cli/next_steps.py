"""What to do with a version that has just been added."""

import shlex

from pipeline.store import DEFAULT_ALIAS, ModelStore, VersionId
from service.cli.options import DEFAULT_STORE
from service.cli.reports import say


def print_next_steps(store: ModelStore, version: VersionId) -> None:
    in_store = "" if store.root == DEFAULT_STORE else f" --store {shlex.quote(str(store.root))}"
    if store.describe(version.name).aliases.get(DEFAULT_ALIAS) == version.version:
        say(f"Try it: actrec recognize CLIP --model {version.name}{in_store}")
    else:
        say(f"Callers of {version.name} still get its earlier default.")
        say(f"Try this version: actrec recognize CLIP --model {version}{in_store}")
        say(f"Promote it:       actrec models alias {version} {DEFAULT_ALIAS}{in_store}")
