"""`actrec models`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pipeline.errors import InvalidNameError
from pipeline.store import DEFAULT_STORE, ModelStore
from service.cli.options import JsonOption, StoreOption
from service.cli.reports import percent, print_manifest, print_next_steps
from service.cli.terminal import print_notes, print_table, say
from service.jobs.store import JobStore

app = typer.Typer(help="List, promote, delete and move stored models.", no_args_is_help=True)

RefArgument = Annotated[str, typer.Argument(metavar="REF", help="name, name:3 or name@alias.")]


@app.command("list")
def list_models(store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """List every version of every model, and verify it."""
    models = ModelStore(store).list_models()
    if as_json:
        print(json.dumps([model.model_dump(mode="json") for model in models]))
        return
    if not models:
        say("No models yet. Make one with: actrec train DATASET --name NAME")
        return
    rows = [["Model", "Aliases", "Method", "Labels", "Accuracy", "Trained"]]
    for model in models:
        for each in model.versions:
            trained = f"{each.created_at:%Y-%m-%d %H:%M} UTC" if each.created_at else "built in"
            facts = [
                str(each.method),
                str(len(each.labels)),
                percent(each.accuracy, optimistic=each.optimistic),
                trained,
            ]
            identity = [f"{model.name}:{each.version}", _aliases_of(model.aliases, each.version)]
            rows.append(identity + (["DAMAGED", "-", "-", "-"] if each.damage else facts))
    print_table(rows)
    print_notes([each.damage for model in models for each in model.versions if each.damage])


@app.command()
def show(ref: RefArgument, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """Show a version's settings, labels, data and accuracy."""
    models = ModelStore(store)
    version = models.resolve(ref)
    manifest = models.verify(version)
    if as_json:
        print(manifest.model_dump_json(ensure_ascii=True))
        return
    say(str(version))
    say(f"Aliases: {_aliases_of(models.aliases(version.name), version.version)}")
    print_manifest(manifest)


@app.command("alias")
def set_alias(
    ref: RefArgument,
    alias: Annotated[str, typer.Argument(metavar="ALIAS", help="`default` is what callers of the bare name get.")],
    remove: Annotated[bool, typer.Option("--remove", help="Remove the alias instead.")] = False,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Point an alias at a version, to promote it or to roll back.

    For example: actrec models alias falls:2 default
    """
    models = ModelStore(store)
    version = models.resolve(ref)
    if remove:
        models.remove_alias(version.name, alias)
        say(f"Removed {version.name}@{alias}")
        return
    before = models.aliases(version.name).get(alias)
    lost = models.lost_labels(version, alias)
    models.fetch(version)
    models.set_alias(version, alias, verified=True)
    say(f"{version.name}@{alias} is now {version}" + (f" (it was {version.name}:{before})" if before else ""))
    if lost:
        say(f"Unlike {version.name}:{before}, it lacks {', '.join(lost)}. Its callers no longer get those labels.")


@app.command()
def fetch(ref: RefArgument, store: StoreOption = DEFAULT_STORE) -> None:
    """Download the pretrained weights that a version needs. No recognition request does."""
    models = ModelStore(store)
    version = models.resolve(ref)
    models.fetch(version)
    say(f"{version} has all that it needs")


@app.command()
def delete(
    ref: Annotated[str, typer.Argument(metavar="REF", help="name:3, or a name with --all.")],
    whole: Annotated[
        bool, typer.Option("--all", help="Delete the model with its versions, aliases and examples.")
    ] = False,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Delete a version that no alias points to, or a whole model."""
    models = ModelStore(store)
    if whole:
        if ":" in ref or "@" in ref:
            raise InvalidNameError(f"--all deletes every version, so it takes a bare name, not {ref}.")
        JobStore(store).delete_model(ref)
        say(f"Deleted {ref} with its versions and examples")
        return
    version = models.resolve(ref)
    if ref != str(version):
        raise InvalidNameError(
            f"Name the version to delete, like {version}. To delete the whole model, give {version.name} --all."
        )
    models.delete(version)
    say(f"Deleted {version}")


@app.command()
def export(
    ref: RefArgument,
    archive: Annotated[
        Path | None, typer.Argument(metavar="[OUT.zip]", dir_okay=False, help="By default NAME-3.zip.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Write a version to a zip file, for another store."""
    models = ModelStore(store)
    version = models.resolve(ref)
    archive = archive or Path(f"{version.name}-{version.version}.zip")
    models.export_version(version, archive)
    say(f"Exported {version} to {archive}")


@app.command("import")
def import_version(
    archive: Annotated[Path, typer.Argument(metavar="FILE.zip", help="Made by `actrec models export`.")],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="By default, the name it had.")] = None,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Verify an exported version, and add it as a model's next version."""
    models = ModelStore(store)
    version = models.import_version(archive, name)
    say(f"Imported {version}")
    print_next_steps(models, version)


def _aliases_of(aliases: dict[str, int], version: int) -> str:
    return ", ".join(alias for alias, target in aliases.items() if target == version) or "-"
