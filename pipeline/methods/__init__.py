"""The registry of methods. A method's module is imported only when it is asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pipeline.errors import UnknownMethodError

if TYPE_CHECKING:
    from pipeline.methods.interface import Method

_REGISTRY = {
    "motion-fisher": "pipeline.methods.motion_fisher.method:MotionFisher",
    "fuzzy-logpolar": "pipeline.methods.fuzzy_logpolar.method:FuzzyLogPolar",
    "silhouette-hausdorff": "pipeline.methods.silhouette_hausdorff.method:SilhouetteHausdorff",
}
METHOD_NAMES = tuple(_REGISTRY)
DEFAULT_METHOD = "motion-fisher"


def create_method(name: str, preset: str | None = None) -> "Method":
    """A method with its default parameters, or with those of a named preset."""
    method = _method_class(name)
    if preset is not None and preset not in method.presets:
        choices = f"Available: {', '.join(method.presets)}" if method.presets else "It has only its defaults"
        raise UnknownMethodError(f"{name} has no preset named {preset!r}. {choices}")
    return method.model_validate(method.presets[preset] if preset else {})


def restore_method(name: str, parameters: Mapping[str, Any]) -> "Method":
    """A method with the parameters that a manifest recorded."""
    return _method_class(name).model_validate(parameters)


def _method_class(name: str) -> type["Method"]:
    if name not in _REGISTRY:
        raise UnknownMethodError(f"No method named {name!r}. Available: {', '.join(METHOD_NAMES)}")
    method: type[Method] = resolve_name(_REGISTRY[name])
    return method
