"""Methods by name. A name is a recipe of parts, or kinds of features joined by `+`."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from pipeline.errors import InputError, MissingExtraError, UnknownMethodError
from pipeline.methods.method import ACTOR_FINDERS, FEATURES, Method
from pipeline.methods.recipes import RECIPES, WORDS_METHOD, Recipe, Settings
from pipeline.parameters import describe_faults

__all__ = [
    "AUTO_METHOD",
    "DEFAULT_METHOD",
    "FALLBACK_METHOD",
    "METHOD_NAMES",
    "Method",
    "assemble",
    "create_method",
    "methods_for",
]

METHOD_NAMES = tuple(name for name in RECIPES if name != WORDS_METHOD)
"""Those that learn from clips."""
DEFAULT_METHOD, FALLBACK_METHOD = "pose-motion", "motion-fisher"
"""Unless a method is named, training uses the second where the clips show no person."""
AUTO_METHOD = "auto"
"""Not a method, but what training takes in place of one to compare them all."""


def create_method(name: str, preset: str | None = None, *, settings: Settings | None = None) -> Method:
    """A method that learns from clips. `settings` override the preset's, as in `{"motion-fisher": {"points": 32}}`."""
    if name == WORDS_METHOD:
        raise UnknownMethodError("A model from words learns from no clips. Train it with labels instead of a method")
    if name == AUTO_METHOD:
        raise UnknownMethodError("auto is only for training, and takes no preset. Name a method")
    presets = _recipe(name).presets
    if preset is not None and preset not in presets:
        choices = f"Available: {', '.join(presets)}" if presets else "It has only its defaults"
        raise UnknownMethodError(f"{name} has no preset named {preset!r}. {choices}")
    return assemble(name, presets[preset] if preset else {}, settings or {})


def methods_for(choice: str | None, preset: str | None = None) -> list[Method]:
    """What training tries: the named method, or for `auto` every installed one, the default first."""
    if preset or choice not in (None, AUTO_METHOD):
        return [create_method(choice or DEFAULT_METHOD, preset)]
    methods = [create_method(DEFAULT_METHOD, settings={"fallback": FALLBACK_METHOD})]
    for name in [name for name in METHOD_NAMES if name != DEFAULT_METHOD] if choice else ():
        with suppress(MissingExtraError):
            methods.append(create_method(name))
    return methods


def assemble(name: str, *overrides: Settings) -> Method:
    """A recipe's parts, with its settings and then each of `overrides`."""
    recipe = _recipe(name)
    classes = [ACTOR_FINDERS[recipe.actors], *(FEATURES[kind] for kind in recipe.features)]
    settings: dict[str, Any] = {"frames": {"colour": any(resolve_name(each).needs_colour for each in classes)}}
    for layer in (recipe.settings, *overrides):
        settings = _merged(settings, layer)
    actors, classifier, *features = (
        {**settings.pop(kind, {}), "kind": kind} for kind in (recipe.actors, recipe.classifier, *recipe.features)
    )
    try:
        method = Method.model_validate(
            {**settings, "name": name, "actors": actors, "features": features, "classifier": classifier}
        )
    except ValidationError as error:
        raise InputError(f"{name} cannot have these settings: {describe_faults(error)}.") from None
    method.check_installed()
    return method


def _recipe(name: str) -> Recipe:
    if name in RECIPES:
        return RECIPES[name]
    if not set(kinds := name.split("+")) <= set(FEATURES):
        raise UnknownMethodError(f"No method named {name!r}. Available: {', '.join(METHOD_NAMES)}")
    needs_pose = any(resolve_name(FEATURES[kind]).needs_pose for kind in kinds)
    return Recipe(tuple(kinds), "person", "rbf-svm") if needs_pose else Recipe(tuple(kinds))


def _merged(base: Settings, changes: Settings) -> dict[str, Any]:
    both = {name for name, value in changes.items() if isinstance(value, dict) and isinstance(base.get(name), dict)}
    return {**base, **changes, **{name: _merged(base[name], changes[name]) for name in both}}
