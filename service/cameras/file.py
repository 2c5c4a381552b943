"""Reading the cameras file. Each mistake is told with its line and its remedy, and never with a value."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from pydantic import BaseModel, ValidationError

from actrec.errors import SettingsError
from pipeline.errors import ActrecError, ModelNotFoundError
from pipeline.store import BUILT_IN_NAMES, ModelStore, VersionId
from pipeline.video.live.address import Address, parse_addresses
from service.cameras.config import CAMERA_DOWN, CameraConfig, Config, MqttConfig, Retention, Rule

Place = tuple[str | int, ...]

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_MAX_FAULTS = 5
_MAX_VALUES = 100_000
_SECTIONS: dict[str | int, type[BaseModel]] = {
    "cameras": CameraConfig,
    "alerts": Rule,
    "mqtt": MqttConfig,
    "retention": Retention,
}


@dataclass(frozen=True)
class Setup:
    """A file that has been checked against the store."""

    config: Config
    addresses: dict[str, Address]
    rules: dict[str, dict[str, Rule]]
    """Each camera's, by the alert's name."""


def corrected_name(name: str) -> str:
    """The user's own model that learns from the alerts of this one."""
    return f"{name}-corrected" if name in BUILT_IN_NAMES else name


def resolve_model(store: ModelStore, ref: str) -> VersionId:
    """A camera that names a built-in model moves on to its corrected one, once that has been trained."""
    try:
        return store.resolve(corrected_name(ref))
    except ModelNotFoundError:
        return store.resolve(ref)


def read_setup(path: Path, store: ModelStore) -> Setup:
    return _File(path).read(store)


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Place, int] = {}

    def read(self, store: ModelStore) -> Setup:
        try:
            config = Config.model_validate(self._parse())
        except ValidationError as error:
            # A list whose entries are wrong is also reported as too short.
            faults = [fault for fault in error.errors() if fault["type"] != "too_short"] or error.errors()
            raise SettingsError(" ".join(map(self._describe, faults[:_MAX_FAULTS]))) from None
        addresses, labels = {}, {}
        for name, camera in config.cameras.items():
            key = "source"
            try:
                (addresses[name],) = parse_addresses([camera.source])
                key = "model"
                labels[name] = store.manifest(resolve_model(store, camera.model)).labels
            except ActrecError as error:
                raise self._fault(("cameras", name, key), str(error)) from None
        rules: dict[str, dict[str, Rule]] = {name: {} for name in config.cameras}
        for alert in dict.fromkeys([*config.alerts, CAMERA_DOWN]):
            for name in self._cameras_of(alert, config, labels):
                rules[name][alert] = config.rule(alert)
        return Setup(config, addresses, rules)

    def _parse(self) -> Any:
        try:
            root = yaml.compose(self._path.read_text(encoding="utf-8-sig"), yaml.SafeLoader)
            return {} if root is None else self._plain(root, ())
        except OSError as error:
            raise SettingsError(f"Cannot read {self._path}: {error.strerror}. Check its path and owner.") from None
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            problem = re.sub(r" '[^'<]{3,}'", "", error.problem or "")
            raise SettingsError(
                f"{self._path}{line}: This is not valid YAML: {problem}. Indent with spaces, close each bracket, and "
                "put quotes around a value with special characters."
            ) from None
        except (yaml.YAMLError, UnicodeError, RecursionError):
            raise SettingsError(f"{self._path} is not plain YAML. Save it as text, in UTF-8.") from None

    def _plain(self, node: yaml.Node, place: Place) -> Any:
        """Scalars stay text, so that a camera may be called `no` or `007`. A key without a value counts as absent."""
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MAX_VALUES:
            raise self._fault((), f"The file has over {_MAX_VALUES:,} values. Shorten it.")
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            return _VARIABLE.sub(lambda found: self._variable(found, place), node.value)
        entries = {}
        for key, value in node.value:
            name = str(key.value)
            inner, line = (*place, name), key.start_mark.line + 1
            earlier, self._lines[inner] = self._lines.get(inner), line
            if earlier:
                raise self._fault(inner, f"It is also on line {earlier}. Rename or remove one.")
            if value.tag != "tag:yaml.org,2002:null":
                entries[name] = self._plain(value, inner)
            elif place in (("cameras",), ("alerts",)):
                entries[name] = {}
        return entries

    def _variable(self, found: re.Match[str], place: Place) -> str:
        if (value := os.environ.get(found[1])) is None:
            raise self._fault(place, f"The environment variable {found[1]} is not set. Set it for the server.")
        before, after = found.string[: found.start()], found.string[found.end() :]
        is_credential = re.fullmatch(r"\w+://[^/]*", before) and re.match(r"[^/]*@", after)
        return quote(value, safe="") if is_credential else value

    def _cameras_of(self, alert: str, config: Config, labels: Mapping[str, Any]) -> Iterator[str]:
        """Those that the rule names. If it names none, all that know its label and have one of its `inside` zones."""
        rule, place = config.rule(alert), ("alerts", alert)
        for name in rule.cameras:
            if name not in config.cameras:
                raise self._fault((*place, "cameras"), f"There is no camera {name}. {_choices(name, config.cameras)}")
        names = list(rule.cameras or config.cameras)
        if alert == CAMERA_DOWN:
            for key in rule.model_fields_set & {"label", "threshold", "repetitions", "inside", "outside"}:
                raise self._fault((*place, key), f"{CAMERA_DOWN} is about a camera, not about an action. Remove this.")
            yield from names
            return
        if rule.label is None:
            raise self._fault(place, "It needs a `label`, such as `label: fall`.")
        zones = {zone for name in names for zone in config.cameras[name].zones}
        for key, wanted in (("inside", rule.inside), ("outside", rule.outside)):
            for zone in sorted(set(wanted) - zones) if names else ():
                raise self._fault((*place, key), f"None of its cameras has the zone {zone}. {_choices(zone, zones)}")
        faults = {}
        for name in names:
            if rule.label not in labels[name]:
                faults[name] = "label", f"The model of {name} lacks this label. {_choices(rule.label, labels[name])}"
            elif rule.inside and not config.cameras[name].zones.keys() & rule.inside:
                faults[name] = "inside", f"{name} has none of these zones. Give it one, or leave it out of `cameras`."
            else:
                yield name
        if faults and (rule.cameras or len(faults) == len(names)):
            key, message = next(iter(faults.values()))
            raise self._fault((*place, key), message)

    def _describe(self, fault: Mapping[str, Any]) -> str:
        place = tuple(part for part in fault["loc"] if part != "[key]")
        message = f"{fault['msg'].removeprefix('Value error, ')}."
        if fault["type"] == "extra_forbidden":
            known = (_SECTIONS[place[0]] if place[1:] else Config).model_fields
            message = f"There is no such setting. {_choices(str(place[-1]), known)}"
        elif place[2:3] == ("zones",) and len(place) > 3 and "[key]" not in fault["loc"]:
            message = "A zone is three or more points like [0.5, 0.25]: fractions of the width and height, from 0 to 1."
        elif fault["type"] == "missing":
            message = "It is missing. Add it."
        elif fault["type"] in ("model_type", "dict_type"):
            message = "Give it indented lines of the form `name: value`."
        return str(self._fault(place, message))

    def _fault(self, place: Place, message: str) -> SettingsError:
        line = next((self._lines[place[:n]] for n in range(len(place), -1, -1) if place[:n] in self._lines), 1)
        # What stands in a key's place may be an address that was meant as a value.
        keys = ".".join(part if re.fullmatch(r"[\w -]{1,80}", part) else "?" for part in place if isinstance(part, str))
        return SettingsError(f"{self._path}, line {line}{f', {keys}' if keys else ''}: {message}")


def _choices(given: str, known: Any) -> str:
    if close := difflib.get_close_matches(given, list(known), n=1, cutoff=0.7):
        return f"Did you mean {close[0]}?"
    return f"Available: {', '.join(sorted(known)) or 'none'}."
