"""Single images as frames."""

import io
import struct
import warnings
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from pipeline.arrays import Array
from pipeline.errors import EmptyInputError, UnreadableFrameError
from pipeline.video.canvas import Canvas, Orientation, Size, shrink
from pipeline.video.frame import Frame
from pipeline.video.levels import SensorDepth
from pipeline.video.limits import Limits

_EXIF_ORIENTATIONS = {
    2: Orientation(flip_x=True),
    3: Orientation(flip_x=True, flip_y=True),
    4: Orientation(flip_y=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, flip_x=True),
    7: Orientation(transpose=True, flip_x=True, flip_y=True),
    8: Orientation(transpose=True, flip_y=True),
}
_JPEG_REDUCTIONS = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
_READERS: dict[bytes, type[ImageFile]] = {
    b"\xff\xd8\xff": JpegImageFile,
    b"\x89PNG": PngImageFile,
    b"BM": BmpImageFile,
    b"II*\0": TiffImageFile,
    b"MM\0*": TiffImageFile,
}
_PILLOW_ERRORS = (SyntaxError, OSError, ValueError, TypeError, EOFError, struct.error)


@dataclass(frozen=True, slots=True)
class InspectedImage:
    """An image whose header has been read and found within limits. Its pixels are decoded only on demand."""

    name: str
    data: bytes
    stored: Size
    orientation: Orientation
    reader: type[ImageFile]
    has_alpha: bool

    @property
    def displayed(self) -> Size:
        return self.orientation.turn(self.stored)

    def decode(self, time_s: float, canvas: Canvas, depth: SensorDepth, *, colour: bool) -> Frame:
        size = self.orientation.turn(canvas.fit(self.displayed))
        pixels = shrink(self._pixels(size, depth, colour=colour), size)
        grey: Array = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
        return canvas.frame(time_s, grey, pixels if colour else None, self.orientation)

    def _pixels(self, size: Size, depth: SensorDepth, *, colour: bool) -> Array:
        """Eight-bit grey or BGR, no smaller than `size` unless the image is."""
        if self.reader in (BmpImageFile, TiffImageFile):
            return _over_black(depth.to_8_bits(self._read_with_pillow()), colour=colour)
        if self.has_alpha:
            return _over_black(self._read(cv2.IMREAD_UNCHANGED), colour=colour)
        width, height = self.stored
        room = min(width // size.width, height // size.height) if self.reader is JpegImageFile else 1
        reduction = max(factor for factor in _JPEG_REDUCTIONS if factor <= max(room, 1))
        channels = cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE
        pixels = self._read(
            channels | _JPEG_REDUCTIONS[reduction] | cv2.IMREAD_IGNORE_ORIENTATION | cv2.IMREAD_ANYDEPTH
        )
        return depth.to_8_bits(pixels[: height // reduction, : width // reduction])  # libjpeg rounds the size up.

    def _read_with_pillow(self) -> Array:
        """These headers can be read in more than one way, so the library that checked the size also decodes."""
        try:
            with warnings.catch_warnings(action="ignore"):
                image = self.reader(io.BytesIO(self.data))
                if image.mode.startswith("I;16"):
                    return np.array(image).astype(np.uint16)
                return cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
        except _PILLOW_ERRORS as error:
            raise _damaged(self.name) from error

    def _read(self, flags: int) -> Array:
        try:
            pixels = cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)
        except cv2.error as error:
            raise _damaged(self.name) from error
        if pixels is None:
            raise _damaged(self.name)
        return pixels


def inspect_image(data: bytes, *, name: str, limits: Limits) -> InspectedImage:
    if not data:
        raise EmptyInputError(f"{name} is empty. Send each frame as a JPEG or PNG image.")
    reader = next((reader for signature, reader in _READERS.items() if data.startswith(signature)), None)
    if reader is None:
        raise UnreadableFrameError(f"{name} is not a JPEG or PNG image, nor BMP or TIFF. Convert it, or send a video.")
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of flaws in metadata, which do no harm here.
        try:
            # Not `Image.open`, whose own size limit would pre-empt ours.
            header = reader(io.BytesIO(data))
        except _PILLOW_ERRORS as error:
            raise _damaged(name) from error
        orientation = _exif_orientation(header.info.get("exif"))
    limits.check_size(name, *header.size)
    return InspectedImage(name, data, Size(*header.size), orientation, reader, header.has_transparency_data)


def _exif_orientation(block: bytes | None) -> Orientation:
    if not block:
        return Orientation()
    exif = Image.Exif()  # `getexif` would decode a whole PNG in search of a late block.
    try:
        exif.load(block)
        return _EXIF_ORIENTATIONS.get(exif.get(ExifTags.Base.Orientation, 1), Orientation())
    except _PILLOW_ERRORS:
        return Orientation()


def _over_black(pixels: Array, *, colour: bool) -> Array:
    """Transparent pixels often hide leftovers, which must not show up as motion."""
    if pixels.dtype == np.uint16:
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if colour else pixels
    if pixels.shape[2] == 4:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_BGRA2BGR)
    return pixels


def _damaged(name: str) -> UnreadableFrameError:
    return UnreadableFrameError(f"{name} is damaged or cut short, and cannot be decoded. Send it again.")
