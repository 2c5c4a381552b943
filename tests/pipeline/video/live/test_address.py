import pytest

from pipeline.errors import InputError
from pipeline.video.live.address import parse_addresses


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("rtsp://cam:554/main", "rtsp://cam:554/main"),
        ("RTSP://admin:secret@cam/main", "rtsp://cam/main"),
        ("rtsp://admin:secret@secret/secret@[::1]:554/main", "rtsp://[::1]:554/main"),
        ("rtsp://admin:secret?secret@cam/main", "rtsp://***"),
        ("rtsp://admin:secret/secret#secret@cam/main", "rtsp://***"),
        ("http://cam/video.cgi?user=admin&pwd=secret", "http://cam/video.cgi?***"),
        ("http://admin:secret@cam/video.cgi?pwd=secret@secret", "http://cam/video.cgi?***"),
        ("rtsp://cam/user=admin_password=secret_channel=1", "rtsp://cam/user?***"),
    ],
)
def test_a_name_holds_no_password(text, name):
    (address,) = parse_addresses([text])
    assert (address.kind, address.name) == ("network", name)
    assert "secret" not in repr(address)


@pytest.mark.parametrize("text", ["ftp://admin:secret@cam/main", "admin:secret@cam/main", "rtsp:/admin:secret@cam"])
def test_an_error_holds_no_password(text):
    with pytest.raises(InputError, match="cam") as raised:
        parse_addresses([text])
    assert "secret" not in str(raised.value)


def test_sources_keep_apart_when_only_their_hidden_parts_differ():
    addresses = parse_addresses(["0", "/dev/video7", "http://cam/a?channel=1", "http://cam/a?channel=2"])
    assert [each.name for each in addresses] == ["0", "/dev/video7", "http://cam/a?*** (3)", "http://cam/a?*** (4)"]
    assert [each.kind for each in addresses[:2]] == ["camera", "camera"]
