import pickle
from fractions import Fraction

import av
import numpy as np
import psutil
import pytest

from benchmarks import formats
from pipeline.errors import ClipTooShortError, InputError
from pipeline.video.clip import Clip
from pipeline.video.decoder import Decoder
from pipeline.video.frame import FrameParameters
from rendering import render_clip

FASTSTART = {"movflags": "faststart"}


def numbers(frames):
    return [round((frame.grey[-8:, -8:].mean() - 19.5) / 4) for frame in frames]


@pytest.fixture
def decoded(monkeypatch):
    """The stamps of all pictures that FFmpeg really decodes."""
    stamps, decode = [], Decoder._decode

    def spy(self, packet):
        pictures = decode(self, packet)
        stamps.extend(picture.pts for picture in pictures)
        return pictures

    monkeypatch.setattr(Decoder, "_decode", spy)
    return stamps


@pytest.mark.parametrize(
    ("container", "codec", "layout"),
    [
        ("mp4", "libx264", "yuv420p"),
        ("mp4", "libx264", "yuvj420p"),
        ("mp4", "libx265", "yuv420p10le"),
        ("avi", "libx264", "yuv420p"),
        ("avi", "rawvideo", "bgr24"),
        ("avi", "rawvideo", "yuyv422"),
        ("matroska", "ffv1", "gray16le"),
        ("webm", "libvpx-vp9", "yuv420p"),
        ("mpegts", "libx264", "yuv420p"),
        ("flv", "libx264", "yuv420p"),
        ("h264", "libx264", "yuv420p"),
        ("gif", "gif", "gray"),
    ],
)
def test_every_format_gives_the_same_frames(encode, numbered, read, container, codec, layout):
    clip = Clip(encode(numbered(), container, codec, layout=layout))
    frames = read(clip, colour=True)
    assert numbers(frames) == list(range(0, 25, 2))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(13) * 0.08)
    assert clip.info.model_dump() == {
        "width": 64,
        "height": 48,
        "duration_s": 1.0,
        "truncated": False,
        "low_frame_rate": False,
    }
    for frame in frames:
        assert frame.grey.flags.c_contiguous
        assert frame.grey.flags.writeable
        assert abs(frame.colour.mean(axis=2) - frame.grey).mean() < 4  # swscale's quick path rounds down.


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirror_tags(encode, numbered, read, turns, mirrored):
    clip = Clip(encode(numbered(), tag=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored)))
    expected = np.rot90(numbered()[0], turns)[:, :: -1 if mirrored else 1]
    frame = read(clip, colour=True)[0]
    assert (clip.info.height, clip.info.width) == expected.shape[:2]
    assert np.array_equal(frame.grey > 128, expected[..., 0] > 128)
    assert np.array_equal(frame.colour > 128, expected > 128)


@pytest.mark.parametrize("container", ["mp4", "mpegts"])
def test_pixels_become_square_before_they_are_turned(encode, numbered, read, container):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    clip = Clip(encode(numbered(), container, tag=tag))
    shape = (96, 48) if container == "mp4" else (48, 96)  # MPEG-TS has nowhere to keep a rotation.
    assert read(clip)[0].grey.shape == (clip.info.height, clip.info.width) == shape


def test_large_pictures_are_halved_until_they_fit(encode, numbered, read):
    clip = Clip(encode(numbered(12, 322, 243), "webm", "libvpx-vp9"))
    frame = read(clip, max_short_side_px=100, colour=True)[0]
    assert (frame.grey.shape, frame.colour.shape, frame.displayed_per_px) == ((60, 80), (60, 80, 3), 4)
    assert (frame.grey > 128).sum() == 15 * 20
    assert (clip.info.width, clip.info.height) == (322, 243)


def test_a_high_rate_gives_every_picture_at_its_own_time(encode, numbered, read):
    stamps_ms = [0, 10, 50, 300, 310, 1500, 1540, 1600]
    clip = Clip(encode(numbered(8), "matroska", stamps_ms=stamps_ms))
    assert [frame.time_s * 1000 for frame in read(clip, rate_hz=1000)] == pytest.approx(stamps_ms)
    assert clip.info.duration_s == pytest.approx(1.6 * 8 / 7)


@pytest.mark.parametrize("container", ["mpegts", "matroska"])
def test_time_runs_on_across_a_reset(encode, numbered, read, container):
    clip = Clip(encode(numbered(30, 240, 180), container) + encode(numbered(20, 240, 180), container))
    assert numbers(read(clip)) == [*range(0, 30, 2), *range(0, 20, 2)]
    assert clip.info.duration_s == pytest.approx(2)


def test_a_new_size_is_fitted_into_the_first(encode, numbered, read):
    clip = Clip(encode(numbered(), "mpegts") + encode(numbered(25, 96, 96), "mpegts"))
    frames = read(clip, colour=True)
    assert {frame.colour.shape for frame in frames} == {(48, 64, 3)}
    assert np.flatnonzero(frames[-1].grey.any(axis=0)).tolist() == list(range(8, 56))
    assert (clip.info.width, clip.info.height, clip.info.duration_s) == (64, 48, 2)


@pytest.mark.parametrize("container", ["mp4", "matroska", "avi", "mpegts"])
def test_a_stretch_is_exact_and_is_sought(encode, numbered, read, decoded, container):
    clip = Clip(encode(numbered(500), container), start_s=16.2, end_s=17)
    frames = read(clip)
    assert numbers(frames) == list(range(5, 25, 2))
    assert (frames[0].time_s, clip.info.duration_s) == (0, 0.8)
    assert len(decoded) < (430 if container == "mpegts" else 70)


def test_a_stretch_must_lie_in_the_video(encode, numbered, read):
    data = encode(numbered())
    with pytest.raises(ClipTooShortError, match="from 30 s holds no pictures"):
        read(Clip(data, start_s=30))
    with pytest.raises(InputError, match="less than end_s"):
        read(Clip(data, start_s=1, end_s=0.5))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_skipping_unsampled_pictures_changes_nothing(encode, read, decoded, monkeypatch, codec, threads):
    stamps_ms = np.cumsum(np.random.default_rng(0).integers(10, 50, 50)).tolist()
    data = encode(list(render_clip("walk", width=640, height=360)), codec=codec, stamps_ms=stamps_ms)
    quick, plain = Clip(data, threads=threads), Clip(data)
    quick_frames = read(quick)
    assert len(decoded) < 45
    monkeypatch.setattr(Decoder, "_skipping_is_safe_and_pays", lambda self: False)
    for frame, expected in zip(quick_frames, read(plain), strict=True):
        assert frame.time_s == expected.time_s
        assert np.array_equal(frame.grey, expected.grey)
    assert quick.info == plain.info


@pytest.mark.parametrize(
    ("container", "codec", "layout", "mux"),
    [
        ("mp4", "libx264", "yuv420p", FASTSTART),
        ("mp4", "libx264", "yuv420p", {"movflags": "frag_keyframe+empty_moov"}),
        ("matroska", "libx264", "yuv420p", None),
        ("webm", "libvpx", "yuv420p", {"live": "1"}),
        ("avi", "mpeg4", "yuv420p", None),
        ("mpegts", "libx264", "yuv420p", None),
        ("flv", "flv", "yuv420p", None),
        ("gif", "gif", "gray", None),
    ],
)
def test_a_file_cut_short_is_read_and_flagged(encode, read, container, codec, layout, mux):
    data = encode(list(render_clip("walk")), container, codec, layout=layout, mux=mux)
    whole, cut = Clip(data), Clip(data[: len(data) * 4 // 5 | 1])
    assert 4 < len(read(cut)) < len(read(whole))
    assert (cut.info.truncated, whole.info.truncated) == (True, False)
    assert cut.info.duration_s < whole.info.duration_s


def test_bytes_after_the_end_are_not_a_cut(encode, numbered, read):
    clip = Clip(encode(numbered()) + b"a phone maker's own trailer")
    read(clip)
    assert not clip.info.truncated


def test_a_clip_pickles_and_closes_its_file_when_abandoned(encode, numbered, tmp_path):
    path = tmp_path / "100%d: odd name.m3u8"
    path.write_bytes(encode(numbered()))
    frames = pickle.loads(pickle.dumps(Clip(path))).frames(FrameParameters())
    next(frames)
    assert str(path) in [file.path for file in psutil.Process().open_files()]
    frames.close()
    assert str(path) not in [file.path for file in psutil.Process().open_files()]


def test_real_formats_match_their_truth(real_data):
    assert formats.main() == 0


def test_real_clips_are_whole_and_as_long_as_plain_decoding_says(real_data, read):
    for path in [*real_data.glob("weizmann/*/daria*.avi"), real_data / "scenes/sign_thanks.mkv"]:
        clip = Clip(path)
        with av.open(str(path)) as container:
            assert len(read(clip, rate_hz=1000)) == sum(1 for _ in container.decode(video=0))
        assert not clip.info.truncated
