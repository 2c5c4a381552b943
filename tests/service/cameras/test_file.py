import pytest

from actrec.errors import SettingsError
from pipeline.store import ModelStore
from service.cameras.file import read_setup

GOOD = """\
mqtt:
  url: mqtt://actrec:${SECRET}@broker.invalid
cameras:
  lounge:
    source: rtsp://admin:${SECRET}@lounge.invalid/sub
    model: basic-actions
    zones:
      sofa: [[0.55, 0.4], [1, 0.4], [1, 0.9]]
  no:
    source: rtsp://admin:hunter2@door.invalid/sub
    model: basic-actions
alerts:
  walker:
    label: walk
    inside: [sofa]
    webhook: http://hub.invalid/hunter2
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2/@ #")

    def read(text):
        (tmp_path / "cameras.yaml").write_bytes(text.encode())
        return read_setup(tmp_path / "cameras.yaml", ModelStore(tmp_path / "store"))

    return read


@pytest.mark.parametrize("text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_a_password_is_escaped_and_a_rule_finds_its_cameras(read, text):
    setup = read(text)
    assert setup.addresses["lounge"].target == "rtsp://admin:hunter2%2F%40%20%23@lounge.invalid/sub"
    assert {name: list(rules) for name, rules in setup.rules.items()} == {
        "lounge": ["walker", "camera-down"],
        "no": ["camera-down"],
    }
    assert "hunter2" not in repr(setup)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("label: walk", "lable: walk", "line 14, alerts.walker.lable: There is no such setting. Did you mean label?"),
        ("label: walk", "label: wlak", "line 14, alerts.walker.label: The model of lounge lacks this label"),
        ("label: walk", "for_s: 3", "line 13, alerts.walker: It needs a `label`"),
        ("label: walk", "for_s: soon", "line 14, alerts.walker.for_s: Input should be a valid number"),
        ("[sofa]", "[soffa]", "line 15, alerts.walker.inside: None of its cameras has the zone soffa. Did you mean"),
        ("inside: [sofa]", "cameras: hall", "line 15, alerts.walker.cameras: There is no camera hall. Available"),
        ("[1, 0.9]", "[640, 360]", "line 8, cameras.lounge.zones.sofa: A zone is three or more points"),
        ("  no:", "  lounge:", "line 9, cameras.lounge: It is also on line 4"),
        ("  no:", "  a/#:", "line 9, cameras.?: A name is"),
        ("basic-actions", "basic", "line 6, cameras.lounge.model: No model named 'basic'"),
        ("rtsp://admin:hunter2", "ftp://admin:hunter2", "line 10, cameras.no.source: ftp://door.invalid/sub cannot"),
        ("source: rtsp://admin:hunter2", "rtsp://admin:hunter2", "This is not valid YAML"),
        ("rtsp://admin:hunter2@door.invalid/sub", "*hunter2", "line 10: This is not valid YAML"),
        ("http://hub", "hub", "line 16, alerts.walker.webhook: Give a URL that starts with http://"),
        ("${SECRET}@broker", "hunter2/@broker", "line 2, mqtt.url: Give a URL"),
        ("${SECRET}", "${UNSET_VARIABLE}", "line 2, mqtt.url: The environment variable UNSET_VARIABLE is not set"),
        ("mqtt:\n", "webhook_secret: hunter2\nmqtt:\n", "line 1, webhook_secret: Give whsec_"),
        (GOOD, "", "line 1, cameras: It is missing"),
        (GOOD, "&a [*a]", "is not plain YAML"),
    ],
)
def test_a_mistake_is_told_with_its_place_and_without_passwords(read, old, new, told):
    with pytest.raises(SettingsError) as refusal:
        read(GOOD.replace(old, new, 1))
    assert told in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
