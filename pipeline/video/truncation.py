"""Tells whether a file ends before its own structure says it should. FFmpeg reports that as a plain end of file."""

import io
import struct
from typing import BinaryIO

_MP4_FIRST_BOXES = (b"ftyp", b"styp", b"moov", b"mdat", b"free", b"wide", b"skip")
_MP4_MEDIA_BOXES = (b"moov", b"moof", b"mdat")
_EBML_MAGIC = b"\x1a\x45\xdf\xa3"
_EBML_SEGMENT = b"\x18\x53\x80\x67"
_AVI_UNKNOWN_SIZE = 0xFFFFFFFF
_TS_SYNC = b"\x47"


def is_cut_short(file: BinaryIO) -> bool:
    """False where the format does not tell. Moves the file's position."""
    size = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 600)
    if head[4:8] in _MP4_FIRST_BOXES:
        return _mp4_is_cut(file, size)
    if head.startswith(_EBML_MAGIC):
        return _matroska_is_cut(file, size)
    if head.startswith(b"RIFF"):
        return _avi_is_cut(file, size)
    if head.startswith(b"GIF8"):
        return not _read(file, max(size - 64, 0), 64).rstrip(b"\0\r\n").endswith(b"\0;")
    for sync_at, packet_size in ((0, 188), (4, 192)):
        if head[sync_at::packet_size].startswith(3 * _TS_SYNC):
            return size % packet_size != 0
    return False


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    position, kind = 0, b""
    while position + 8 <= size:
        length, kind, long_length = struct.unpack(">I4sQ", _read(file, position, 16).ljust(16, b"\xff"))
        length = long_length if length == 1 else length
        if length < 8:  # Zero means "up to the end of the file".
            return False
        position += length
    # Phones append data of their own, which reads as a box of an unknown kind and any length.
    return kind == b"moof" or (position > size and kind in _MP4_MEDIA_BOXES)


def _avi_is_cut(file: BinaryIO, size: int) -> bool:
    position = 0
    while position + 8 <= size:
        kind, length = struct.unpack("<4sI", _read(file, position, 8))
        if kind != b"RIFF" or length == _AVI_UNKNOWN_SIZE:
            return False
        position += 8 + length + length % 2
    return position > size + 8  # Some writers count the chunk's own header.


def _matroska_is_cut(file: BinaryIO, size: int) -> bool:
    """A live recorder leaves the sizes of the segment and its clusters open; then the last block decides."""
    position = 0
    while position < size:
        header = _read(file, position, 12).ljust(12, b"\x80")
        id_width = 9 - header[0].bit_length()
        size_width = 9 - header[id_width].bit_length()
        if id_width > 4 or size_width > 8:
            return False
        open_ended = (1 << 7 * size_width) - 1
        length = int.from_bytes(header[id_width : id_width + size_width]) & open_ended
        position += id_width + size_width
        if position > size:  # Chrome ends a whole recording with the first byte of a block that never comes.
            return False
        if length != open_ended:
            position += length
            if header.startswith(_EBML_SEGMENT):
                break
    return position > size
