"""How models, versions and aliases are named. What passes these checks is safe as one part of a path."""

import re
from dataclasses import dataclass

from pipeline.errors import InvalidNameError

DEFAULT_ALIAS = "default"

# No leading dot, so the store's own dotted folders can never be mistaken for models.
NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
ALIAS = re.compile(r"[a-z][a-z0-9_-]{0,63}")
VERSION = re.compile(r"[1-9][0-9]{0,8}")


def check_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise InvalidNameError(
            f"{name[:80]!r} is not a model name. Use up to 64 of A-Z, a-z, 0-9, '.', '_' and '-', "
            "starting and ending with a letter or digit."
        )
    return name


def check_alias(alias: str) -> str:
    if not ALIAS.fullmatch(alias):
        raise InvalidNameError(
            f"{alias[:80]!r} is not an alias. Use up to 64 of a-z, 0-9, '_' and '-', starting with a letter."
        )
    return alias


@dataclass(frozen=True, slots=True)
class VersionId:
    """One stored version. A store never gives the same id to another model, so it is a safe cache key."""

    name: str
    version: int

    def __post_init__(self) -> None:
        check_name(self.name)

    def __str__(self) -> str:
        return f"{self.name}:{self.version}"


@dataclass(frozen=True, slots=True)
class AliasId:
    """A movable pointer to one of a model's versions."""

    name: str
    alias: str

    def __post_init__(self) -> None:
        check_name(self.name)
        check_alias(self.alias)

    def __str__(self) -> str:
        return f"{self.name}@{self.alias}"


def parse_reference(reference: str) -> VersionId | AliasId:
    """Read `name`, `name:3` or `name@alias`."""
    name, colon, version = reference.partition(":")
    if colon:
        if not VERSION.fullmatch(version):
            raise InvalidNameError(
                f"{reference[:80]!r} has no version number after the colon. Write name, name:3 or name@alias."
            )
        return VersionId(name, int(version))
    name, at, alias = reference.partition("@")
    return AliasId(name, alias if at else DEFAULT_ALIAS)
