"""What a table's columns mean, from their names or from what the user says."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import words

# Each role's names, surest first. A name of a later group counts only where there is none of an earlier one.
_NAMES = {
    "path": (
        "path",
        "filepath videopath mediafilepath clippath filename videofile videofilename mediafile mediafilename",
        "video file clip movie media recording videoname clipname videourl",
        "videoid clipid",
    ),
    "label": (
        "label",
        "behavior behaviour action activity class gesture exercise labels classname labelname actionname actionlabel",
        "annotation category event tag movement",
    ),
    "subject": ("subject", "person participant actor performer individual subjectid personid participantid"),
    "fold": ("fold",),
    "start_s": ("start begin beginning onset", "from"),
    "end_s": ("end stop finish", "to until offset"),
    "duration_s": ("duration",),
    "fps": ("fps framerate",),
}
ROLES = tuple(_NAMES)
_SECONDS_PER_UNIT: dict[str, float | None] = {
    **dict.fromkeys(("ss", "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("frame", "frames"), None),
}
_FILLERS = frozenset({"time", "timestamp", "at", "in", "h", "hh", "m", "mm", *_SECONDS_PER_UNIT})


class Column(NamedTuple):
    position: int
    name: str

    @property
    def unit_s(self) -> float | None:
        """Of a plain number in a column of times. None for frames."""
        named = words(self.name)
        return next((seconds for unit, seconds in _SECONDS_PER_UNIT.items() if unit in named), 1.0)

    def cell(self, cells: Sequence[str]) -> str:
        return cells[self.position] if self.position < len(cells) else ""


def parse_columns(text: str) -> dict[str, str]:
    """`label=Behavior,start_s=From` as a mapping. A column's name may hold commas."""
    pairs = [pair.partition("=") for pair in re.split(r"\s*,\s*(?=\w+\s*=)", text) if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise DatasetError(f"columns is {text!r}. Write it like label=Behavior,start_s=From.")
    return check_columns({role.strip(): name.strip() for role, _, name in pairs})


def check_columns(chosen: Mapping[str, str]) -> dict[str, str]:
    """`start`, `end` and `duration` may go without their unit."""
    checked = {f"{role}_s" if f"{role}_s" in ROLES else role: name for role, name in chosen.items()}
    if unknown := checked.keys() - ROLES:
        raise DatasetError(f"columns names {min(unknown)!r}, which is none of {', '.join(ROLES)}.")
    return checked


def candidates(header: Sequence[str], role: str, chosen: Mapping[str, str]) -> list[Column]:
    """The columns that have an equal claim to a role."""
    columns = [Column(position, name) for position, name in enumerate(header) if name]
    if role in chosen:
        exact = [column for column in columns if column.name == chosen[role]]
        return exact or [column for column in columns if chosen[role] and _key(column.name) == _key(chosen[role])]
    taken = {_key(name) for name in chosen.values()}
    stems = {column: _stem(column.name, role) for column in columns if _key(column.name) not in taken}
    if own := [column for column in stems if words(column.name) == words(role)]:
        return own
    for names in _NAMES[role]:
        if found := [column for column, stem in stems.items() if stem in names.split()]:
            # One time may be given in several units.
            is_one_time = role.endswith("_s") and len({stems[column] for column in found}) == 1
            are_units = is_one_time and len({_key(column.name) for column in found}) == len(found)
            return [max(found, key=lambda column: column.unit_s == 1)] if are_units else found
    return []


def assign_roles(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    roles = {}
    for role in ROLES:
        found = candidates(header, role, chosen)
        if len(found) > 1:
            raise ValueError(
                f"two columns may be the {role}: {found[0].name} and {found[1].name}. "
                f"Remove one, or set columns to {role}={found[0].name}."
            )
        if found:
            roles[role] = found[0]
        elif chosen.get(role):
            raise ValueError(f"no column is named {chosen[role]!r}. There are: {', '.join(filter(None, header))}.")
    if "end_s" in roles or "start_s" not in roles:
        roles.pop("duration_s", None)
    return roles


def _key(name: str) -> str:
    return "".join(words(unicodedata.normalize("NFC", name))) or name


def _stem(name: str, role: str) -> str:
    if not role.endswith("_s"):
        return _key(name)
    return "".join(word for word in words(name) if word not in _FILLERS).removesuffix("time")
