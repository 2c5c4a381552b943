import io
import math
import struct

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from pipeline import errors
from pipeline.video.batch import FrameBatch
from pipeline.video.encoded import EncodedImage
from pipeline.video.limits import Limits


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer, kind, **options)
    return buffer.getvalue()


def batch(files, fps=25, **limits):
    images = [EncodedImage(f"{-index}.img", data) for index, data in enumerate(files)]
    return FrameBatch(images, fps=fps, limits=Limits(**limits))


def test_thousands_of_images_in_one_file_keep_their_order(numbered, read, tmp_path, monkeypatch):
    files = [saved(pixels, "JPEG" if index % 3 else "PNG") for index, pixels in enumerate(numbered(50))] * 40
    spool = tmp_path / "spool"
    spool.write_bytes(b"".join(files))
    offsets = np.cumsum([0, *map(len, files)]).tolist()
    source = FrameBatch(
        [EncodedImage("a", spool, at, len(data)) for at, data in zip(offsets, files, strict=False)], fps=25
    )
    calls, imdecode = [], cv2.imdecode
    monkeypatch.setattr(cv2, "imdecode", lambda *arguments: calls.append(1) or imdecode(*arguments))
    frames = read(source)
    assert [int(frame.grey[-1, -1]) for frame in frames] == pytest.approx([*range(20, 220, 8)] * 40, abs=1)
    assert (len(calls), frames[-1].time_s) == (1000, pytest.approx(79.92))
    assert source.info.model_dump() == {
        "width": 64,
        "height": 48,
        "duration_s": 80,
        "truncated": False,
        "low_frame_rate": False,
    }


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(numbered, read, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(numbered()[0], kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("L"))
    source = batch([data] * 10)
    assert np.array_equal(read(source)[0].grey > 128, expected > 128)
    assert (source.info.height, source.info.width) == expected.shape


def test_damaged_exif_is_ignored(numbered, read):
    data = saved(numbered()[0], "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff")
    assert read(batch([data] * 10))[0].grey.shape == (48, 64)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "I;16", "CMYK"])
def test_pixel_layouts(numbered, read, mode, colour):
    grey = numbered()[20, ..., 0]
    image = Image.fromarray(grey.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    frame = read(batch([saved(image, "JPEG" if mode == "CMYK" else "PNG")] * 10), colour=colour)[0]
    assert frame.grey.dtype == np.uint8
    assert cv2.absdiff(frame.grey, grey.copy()).mean() < 2
    assert frame.colour.shape == (48, 64, 3) if colour else frame.colour is None


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_transparent_pixels_are_black(read, depth):
    pixels = np.full((8, 8, 4), np.iinfo(depth).max, depth)
    pixels[:, 4:, 3] = 0
    frame = read(batch([cv2.imencode(".png", pixels)[1].tobytes()] * 10))[0]
    assert frame.grey[0].tolist() == [255] * 4 + [0] * 4


@pytest.mark.parametrize(("short_side_px", "reduction"), [(200, 2), (100, 4), (40, 8), (20, 16)])
def test_reduced_jpeg_decoding_matches_halving(numbered, read, short_side_px, reduction):
    pixels = numbered(1, 323, 243)[0]
    jpeg, png = (
        read(batch([saved(pixels, kind)] * 10), max_short_side_px=short_side_px)[0] for kind in ("JPEG", "PNG")
    )
    assert (jpeg.grey.shape, jpeg.displayed_per_px) == ((243 // reduction, 323 // reduction), reduction)
    assert jpeg.grey.flags.c_contiguous
    assert cv2.absdiff(jpeg.grey, png.grey).mean() < 1


def test_a_bad_frame_is_named_even_if_it_is_not_sampled(numbered, read):
    pixels = numbered()[0]
    good = saved(pixels, "JPEG")
    size_at = good.index(b"\xff\xc0") + 5
    for data, error in [
        (b"", errors.EmptyInputError),
        (saved(pixels, "GIF"), errors.UnreadableFrameError),
        (good[:30], errors.UnreadableFrameError),
        (saved(pixels[:40]), errors.MixedFrameSizesError),
        (good[:size_at] + struct.pack(">HH", 60_000, 60_000) + good[size_at + 4 :], errors.LimitExceededError),
    ]:
        with pytest.raises(error, match=r"Frame 2 \(-1\.img\)"):
            read(batch([good, data, *[good] * 10]))


def test_a_frame_whose_pixels_are_missing(numbered, read):
    with pytest.raises(errors.UnreadableFrameError, match="damaged or cut short"):
        read(batch([saved(numbered()[0])[:60]] * 10))


@pytest.mark.parametrize(
    ("count", "fps", "error"),
    [
        (0, 25, errors.EmptyInputError),
        (1, 1, errors.StillImageError),
        (9, 25, errors.ClipTooShortError),
        (21, 25, errors.LimitExceededError),
        (10, 1e-9, errors.LimitExceededError),
        *[(10, fps, errors.InvalidFpsError) for fps in (0, -1, math.nan, math.inf)],
    ],
)
def test_bad_counts_and_rates(numbered, read, count, fps, error):
    with pytest.raises(error):
        read(batch([saved(numbered()[0])] * count, fps, max_frames=20))
