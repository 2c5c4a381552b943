import io
import socket
import struct
import zlib

import av
import cv2
import numpy as np
import pytest

from pipeline import errors
from pipeline.video import container
from pipeline.video.clip import Clip
from pipeline.video.limits import Limits


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"", errors.EmptyInputError),
        (b"Dear reader,\nthis is a letter.\n" * 500, errors.UnreadableVideoError),
        (b"\x1b[1;31mred\x1b[0m text\r\n" * 500, errors.UnreadableVideoError),
        (np.random.default_rng(0).bytes(20_000), errors.UnreadableVideoError),
    ],
    ids=["empty", "text", "ansi", "noise"],
)
@pytest.mark.parametrize("suffix", [".mp4", ".txt", ".bin"])
def test_what_is_not_video_is_refused_under_its_given_name(read, tmp_path, data, error, suffix):
    path = tmp_path / f"spooled{suffix}"
    path.write_bytes(data)
    with pytest.raises(error, match=r"^holiday\.mp4 ") as caught:
        read(Clip(path, name="holiday.mp4"))
    assert "spooled" not in str(caught.value)


def test_a_missing_file_is_named(read, tmp_path):
    with pytest.raises(errors.UnreadableVideoError, match=r"gone\.mp4 cannot be read: No such file"):
        read(Clip(tmp_path / "gone.mp4"))


def test_an_mp4_that_lost_its_index_says_so(encode, numbered, read):
    with pytest.raises(errors.UnreadableVideoError, match="cut short"):
        read(Clip(encode(numbered())[:900]))


@pytest.mark.parametrize(
    ("kind", "codec", "with_cover"),
    [("wav", "pcm_s16le", False), ("mp4", "aac", False), ("mp4", "aac", True), ("mp3", "mp3", True)],
)
def test_audio_is_not_video(sound, numbered, read, kind, codec, with_cover):
    with pytest.raises(errors.NoVideoTrackError, match="has audio but no video track"):
        read(Clip(sound(kind, codec, cover=numbered()[0] if with_cover else None)))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".bmp", ".tiff", ".gif"])
def test_a_still_is_not_video(numbered, read, suffix):
    with pytest.raises(errors.StillImageError):
        read(Clip(cv2.imencode(suffix, numbered()[0])[1].tobytes()))


def test_the_shortest_clip(encode, numbered, read):
    assert len(read(Clip(encode(numbered(10))))) == 5
    with pytest.raises(errors.ClipTooShortError, match=r"0\.36 s"):
        read(Clip(encode(numbered(9))))
    assert len(read(Clip(encode(numbered(1)), limits=Limits(min_duration_s=0)))) == 1


def test_hours_between_two_pictures(encode, numbered, read):
    data = encode(numbered(3), "matroska", "ffv1", stamps_ms=[0, 40, 5 * 3_600_000])
    with pytest.raises(errors.LimitExceededError, match="14400 s"):
        read(Clip(data))
    assert len(read(Clip(data, limits=Limits(max_duration_s=1e5)))) == 2


@pytest.mark.parametrize("size", [(112, 48), (640, 480)], ids=["one side", "area"])
@pytest.mark.parametrize(
    ("codec", "layout"),
    [
        ("libx264", "yuv420p"),
        ("libx265", "yuv420p"),
        ("libvpx", "yuv420p"),
        ("libvpx-vp9", "yuv420p"),
        ("mpeg4", "yuv420p"),
        ("mjpeg", "yuvj420p"),
        ("png", "rgb24"),
    ],
)
def test_pictures_that_grow_past_the_limit_midway(encode, numbered, read, codec, layout, size):
    buffer = io.BytesIO()
    kind = "mpegts" if codec.startswith("libx26") else "avi"
    parts = [encode(pictures, kind, codec, layout=layout) for pictures in (numbered(12), numbered(2, *size))]
    with av.open(io.BytesIO(parts[0]), format=kind) as small, av.open(io.BytesIO(parts[1]), format=kind) as large:
        with av.open(buffer, "w", format="nut") as output:
            stream = output.add_stream_from_template(small.streams.video[0])
            packets = [packet for part in (small, large) for packet in part.demux() if packet.size]
            for index, packet in enumerate(packets):
                packet.pts = packet.dts = index * round(1 / (25 * packet.time_base))
                packet.stream = stream
                output.mux(packet)
        assert read(Clip(buffer.getvalue()))
    with pytest.raises(errors.LimitExceededError, match="100 pixels a side"):
        read(Clip(buffer.getvalue(), limits=Limits(max_side_px=100)))


def test_tiny_files_that_claim_huge_pictures(encode, numbered, read):
    gif = bytearray(encode(numbered(), "gif", "gif", layout="gray"))
    gif[6:10] = struct.pack("<HH", 15_000, 15_000)
    png = bytearray(cv2.imencode(".png", numbered()[0])[1])
    png[16:24] = struct.pack(">II", 15_000, 15_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    for data in (gif, png):
        with pytest.raises(errors.LimitExceededError, match="8192 pixels a side"):
            read(Clip(bytes(data)))


REFERENCES = {
    "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
    "list.ffconcat": "ffconcat version 1.0\nfile '{target}'\n",
    "list.mpd": (
        '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" '
        'type="static"><Period><AdaptationSet mimeType="video/mp4"><Representation id="1" bandwidth="1">'
        "<BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>"
    ),
    "list.sdp": "v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 96\na=rtpmap:96 H264/90000\n",
    "still%d.png": "not a picture",
}


@pytest.mark.parametrize("formats_are_limited", [True, False], ids=["both guards", "protocol guard alone"])
@pytest.mark.parametrize("name", REFERENCES)
def test_references_are_never_followed(encode, numbered, read, tmp_path, monkeypatch, name, formats_are_limited):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.ts").write_bytes(encode(numbered(), "mpegts"))
    for index, pixels in enumerate(numbered()):
        cv2.imwrite(f"still{index}.png", pixels)
    if not formats_are_limited:
        monkeypatch.delitem(container._OPTIONS, "format_whitelist")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]
        for target in ("private.ts", tmp_path / "private.ts", f"http://127.0.0.1:{port}/private.ts"):
            (tmp_path / name).write_text(REFERENCES[name].format(target=target, port=port))
            with pytest.raises(errors.UnreadableVideoError):
                read(Clip(tmp_path / name))
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_quicktime_data_reference_is_not_followed(encode, numbered, read, tmp_path):
    movie = bytearray(encode(numbered(), "mov"))
    (tmp_path / "private.mov").write_bytes(movie)
    target = bytes(tmp_path / "private.mov")
    target += bytes(len(target) % 2)
    record = bytes(154) + struct.pack(">hH", 2, len(target)) + target + struct.pack(">hH", -1, 0)
    at = movie.rindex(b"url ") - 4
    movie[at : at + 12] = struct.pack(">I4s", 8 + len(record), b"alis") + record
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        size_at = movie.rindex(parent, 0, at) - 4
        struct.pack_into(">I", movie, size_at, struct.unpack_from(">I", movie, size_at)[0] + len(record) - 4)
    path = tmp_path / "reference.mov"
    path.write_bytes(movie)
    with av.open(str(path), container_options={"enable_drefs": "1", "use_absolute_path": "1"}) as trusting:
        assert len(list(trusting.decode(video=0))) == 25
    with pytest.raises(errors.UnreadableVideoError):
        read(Clip(path))


@pytest.mark.parametrize(
    ("kind", "codec"), [("mp4", "libx264"), ("webm", "libvpx"), ("avi", "mpeg4"), ("mpegts", "libx264")]
)
def test_damage_gives_sound_frames_or_an_input_error(encode, numbered, read, kind, codec):
    whole = np.frombuffer(encode(numbered(25, 240, 180), kind, codec), np.uint8)
    random = np.random.default_rng(0)
    readable = 0
    for _ in range(40):
        data = whole[: random.integers(1, 4 * len(whole))].copy()
        data[random.integers(len(data), size=4)] = random.integers(256, size=4)
        try:
            frames = read(Clip(data.tobytes()))
        except errors.InputError:
            continue
        readable += 1
        assert len({frame.grey.shape for frame in frames}) == 1
        assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert readable > 10
