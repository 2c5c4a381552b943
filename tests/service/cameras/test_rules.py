import numpy as np
import pytest

from service.cameras.config import Rule
from service.cameras.outages import Outage
from service.cameras.records import CameraStatus
from service.cameras.rules import RuleState, Sighting

ZONES = {"sofa": ((0.5, 0.4), (1, 0.4), (1, 0.9), (0.5, 0.9))}
LYING = Sighting(1, "lying", 0.8, None, 0.2, 0.7, 0.3)
ON_SOFA, STANDING = LYING._replace(x=0.7), LYING._replace(label="standing")


def alerts(script, **rule):
    """When each is raised, and about whom. The script is of lengths in seconds, each with who is seen."""
    state, start_s, raised = RuleState(Rule(label="lying", **rule), ZONES), 0, []
    for length_s, *sightings in script:
        for time_s in np.arange(start_s, start_s + length_s, 0.25):
            raised += [(time_s, match.sighting.actor) for match in state.push(time_s, sightings)]
        start_s += length_s
    return raised


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([(100, LYING)], [(30, 1)]),
        ([(29, LYING), (60,)], []),
        ([(100, ON_SOFA)], []),
        ([(20, LYING), (4,), (20, LYING)], [(30, 1)]),
        ([(20, LYING), (4, LYING._replace(label=None)), (20, LYING)], [(30, 1)]),
        ([(20, LYING), (4,), (20, LYING._replace(actor=2, x=0.25))], [(30, 2)]),
        ([(40, LYING), (4,), (60, LYING._replace(actor=2))], [(30, 1)]),
        ([(20, LYING), (1, STANDING), (20, LYING)], [(30, 1)]),
        ([(20, LYING), (3, STANDING), (20, LYING)], []),
        ([(20, LYING), (3, ON_SOFA), (20, LYING)], []),
        ([(20, LYING), (8,), (20, LYING)], []),
        ([(20, LYING), (20, LYING._replace(actor=2, y=0.1))], []),
        ([(10, LYING), (40, LYING, LYING._replace(actor=2))], [(30, 1), (40, 2)]),
    ],
)
def test_lying_outside_the_sofa_for_30_s(script, expected):
    assert alerts(script, for_s=30, outside=["sofa"]) == expected


def test_thresholds_zones_and_repetitions():
    assert alerts([(5, LYING)], threshold=0.9) == []
    assert alerts([(5, LYING), (5, ON_SOFA)], inside=["sofa"]) == [(5, 1)]
    assert alerts([(2, LYING._replace(repetitions=count)) for count in (None, 2, 3, 4)], repetitions=3) == [(4, 1)]


def test_a_cooldown_drops_what_ends_within_it_and_delays_what_lasts():
    assert alerts([(1, LYING), (9,), (1, LYING), (9,), (60, LYING)], cooldown_s=30) == [(0, 1), (30, 1)]


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ("s" * 20 + "c" * 20, []),
        ("s" * 80, [70]),
        ("c" * 5 + "d" * 5 + "c" * 20, []),
        ("c" * 5 + "d" * 30 + "c" * 10 + "d" * 15, [15, 55]),
        ("ddcc" * 10, [12]),
    ],
)
def test_an_outage_raises_one_alert_even_if_the_camera_flaps(states, expected):
    outage, names = Outage(0), {"s": "starting", "c": "connected", "d": "disconnected"}
    statuses = [CameraStatus(name="a", source="a", state=names[s], keep="nothing", zones={}, alerts=[]) for s in states]
    assert [second for second, each in enumerate(statuses) if outage.is_due(each, Rule(for_s=10), second)] == expected
