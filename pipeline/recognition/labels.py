"""What the name of a label says about its action. Users choose the names, so these are guesses from English words."""

import re

_POSTURE = r"stand(ing)?|sit(ting)?|lying|lie|still|idle|rest(ing)?"
_NO_EVENT = r"normal|other|none|nothing|background|adl|ok|(no|non|not)[ _-].*"
_FALL = r"fall(s|ing)?([ _-]?down)?"
_CHANGE_OF_POSTURE = r"(sit(ting)?|lie|get(ting)?)[ _-]?down|(stand(ing)?|get(ting)?)[ _-]?up"
"""A sit-up is an exercise, and "lying down" is as often the posture."""
_NOT_A_SIDE = re.compile(
    r"\b(all|has|have|had|was|just|he|she|they|who|someone|somebody|person|patient|visitor|user) (left|right)\b"
    r"|\bleft (the|an?|my|his|her|their|it|home|house|room|bed|building|office|work|area|zone|scene|alone|behind)\b"
    r"|\bright (away|now|after|before)\b"
)
"""Phrases in which "left" is a verb, or "right" is no direction."""


def is_backdrop(label: str) -> bool:
    """Whether it is what people do between actions, or says that nothing happens. A brief action outranks it."""
    return is_posture_or_walking(label) or _matches(label, _NO_EVENT)


def is_posture_or_walking(label: str) -> bool:
    return _matches(label, _POSTURE, "walk(ing)?")


def precedence(label: str) -> int:
    """A fall outranks any other action, and any other outranks sitting down and getting up."""
    return _matches(label, _FALL) - _matches(label, _CHANGE_OF_POSTURE)


def can_repeat(label: str | None) -> bool:
    """Whatever else moves during a posture, a change of posture or a fall is no repetition of it."""
    return label is None or not _matches(label, _POSTURE, _CHANGE_OF_POSTURE, _FALL)


def names_a_side(label: str) -> bool:
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", label)).lower()
    return bool({"left", "right"} & set(_NOT_A_SIDE.sub("", words).split()))


def stem(label: str) -> str:
    """The same for "Walk", "walks" and "walking"."""
    return re.sub(r"(?:(.)\1?ing|(.)s)$", r"\1\2", re.sub(r"[\W_]", "", label.casefold()))


def _matches(label: str, *patterns: str) -> bool:
    return bool(re.fullmatch("|".join(patterns), label.casefold()))
