import io

import av
import numpy as np
import pytest
from PIL import Image

from actrec.batch import find_videos
from pipeline.errors import InvalidFpsError
from pipeline.video.clip import Clip
from pipeline.video.files import VIDEO_FORMATS, numbered_images
from pipeline.video.opening import open_path


def test_every_listed_format_is_one_that_ffmpeg_reads_and_is_found_in_folders(tmp_path):
    assert all(av.ContainerFormat(name, "r").is_input for name in VIDEO_FORMATS)
    videos = {tmp_path / f"a.{suffix.upper()}" for suffixes in VIDEO_FORMATS.values() for suffix in suffixes.split()}
    (frames := tmp_path / "day" / "frames").mkdir(parents=True)
    for path in [
        *videos,
        tmp_path / "notes.txt",
        tmp_path / "1.jpg",
        tmp_path / "2.jpg",
        frames / "1.jpg",
        frames / "2.jpg",
    ]:
        path.touch()
    assert set(find_videos([tmp_path])) == {*videos, frames}
    assert find_videos([frames]) == [frames]


def test_frames_are_one_series_in_numeric_order(tmp_path):
    for name in ("img_10.jpg", "img_9.jpg", "img_100.jpg", "cover.jpg", "flow_x_1.jpg", "flow_x_2.jpg", "._img_1.jpg"):
        (tmp_path / name).touch()
    assert [path.name for path in numbered_images(tmp_path)] == ["img_9.jpg", "img_10.jpg", "img_100.jpg"]


@pytest.mark.parametrize("container", ["h264", "mp4", "avi"])
def test_fps_replaces_a_files_timing(encode, numbered, read, container):
    data = encode(numbered(40), container)
    clip = Clip(data, fps=10)
    assert [frame.time_s for frame in read(clip)] == pytest.approx(np.arange(40) / 10)
    assert clip.info.duration_s == 4
    assert read(Clip(data, fps=10, start_s=3))[0].grey[-1, -1] == pytest.approx(20 + 4 * 30, abs=2)
    with pytest.raises(InvalidFpsError):
        read(Clip(data, fps=0))


@pytest.mark.parametrize(
    ("suffix", "bits"), [("png", 10), ("png", 12), ("png", 16), ("tif", 14), ("tif", 8), ("bmp", 8)]
)
def test_a_folder_of_frames_of_any_depth_is_a_clip(tmp_path, numbered, read, suffix, bits):
    for index, picture in enumerate(numbered(12)[..., 0]):
        deep = (picture * ((2**bits - 1) / 255)).round().astype(np.uint16)
        Image.fromarray(picture if bits == 8 else deep).save(tmp_path / f"{index}.{suffix}")
    frames = read(open_path(tmp_path, fps=10, start_s=0.3, end_s=0.9), colour=True)
    assert [frame.grey[-1, -1] for frame in frames] == [20 + 4 * index for index in range(3, 9)]
    with pytest.raises(InvalidFpsError, match="Set fps"):
        open_path(tmp_path)


def test_a_video_of_12_bits_in_16_is_not_black(numbered, read):
    with av.open(file := io.BytesIO(), "w", "matroska") as output:
        stream = output.add_stream("ffv1", 25, width=64, height=48, pix_fmt="gray16le")
        for picture in numbered(12)[..., 0]:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture.astype(np.uint16) * 16, "gray16le")))
        output.mux(stream.encode())
    assert read(Clip(file.getvalue()))[1].grey[-1, -1] == pytest.approx(28, abs=1)
