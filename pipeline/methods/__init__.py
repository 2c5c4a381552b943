"""The registry of methods. A method's module is imported only when it is asked for."""

from collections.abc import Mapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pipeline.errors import MissingExtraError, UnknownMethodError

if TYPE_CHECKING:
    from pipeline.methods.interface import Method

WORDS_METHOD = "words"
_REGISTRY = {
    "motion-fisher": "pipeline.features.motion_fisher.method:MotionFisher",
    "fuzzy-logpolar": "pipeline.features.fuzzy_logpolar.method:FuzzyLogPolar",
    "silhouette-hausdorff": "pipeline.features.silhouette.method:SilhouetteHausdorff",
    "video-embedding": "pipeline.features.xclip.method:VideoEmbedding",
    "fusion": "pipeline.methods.fusion.method:Fusion",
    WORDS_METHOD: "pipeline.features.xclip.words:Words",
}
METHOD_NAMES = tuple(name for name in _REGISTRY if name != WORDS_METHOD)
"""Those that learn from clips."""
DEFAULT_METHOD = "motion-fisher"
AUTO_METHOD = "auto"
"""Not a method, but what training takes in place of one to compare them all."""


def create_method(name: str, preset: str | None = None) -> "Method":
    """A method with its default parameters, or with those of a named preset."""
    if name == WORDS_METHOD:
        raise UnknownMethodError("A model from words learns from no clips. Train it with labels instead of a method")
    if name == AUTO_METHOD:
        raise UnknownMethodError("auto is only for training, and takes no preset. Name a method")
    method = _method_class(name)
    method.check_installed()
    if preset is not None and preset not in method.presets:
        choices = f"Available: {', '.join(method.presets)}" if method.presets else "It has only its defaults"
        raise UnknownMethodError(f"{name} has no preset named {preset!r}. {choices}")
    return method.model_validate(method.presets[preset] if preset else {})


def methods_for(choice: str, preset: str | None = None) -> list["Method"]:
    """What training tries: the named method, or for `auto` every installed one, the default first."""
    if choice != AUTO_METHOD or preset:
        return [create_method(choice, preset)]
    methods = []
    for name in METHOD_NAMES:
        with suppress(MissingExtraError):
            methods.append(create_method(name))
    return methods


def restore_method(name: str, parameters: Mapping[str, Any]) -> "Method":
    """A method with the parameters that a manifest recorded."""
    return _method_class(name).model_validate(parameters)


def _method_class(name: str) -> type["Method"]:
    if name not in _REGISTRY:
        raise UnknownMethodError(f"No method named {name!r}. Available: {', '.join(METHOD_NAMES)}")
    method: type[Method] = resolve_name(_REGISTRY[name])
    return method
