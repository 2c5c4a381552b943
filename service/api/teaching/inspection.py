"""The checks on uploaded examples before any is stored: of their labels, and in a worker, that they decode."""

import errno
import lzma
import tempfile
import unicodedata
import zipfile
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from actrec.errors import InvalidLabelError
from pipeline.errors import DatasetError, InputError, StorageError
from pipeline.learning.datasets import LabelledClip, SkippedClip, open_dataset
from pipeline.learning.datasets.dataset import clean_text
from pipeline.processes.child import checkpoint
from pipeline.store import Annotation, NewExample
from pipeline.store.durable import storage_errors
from pipeline.video.frame import FrameParameters
from pipeline.video.limits import Limits
from service.uploads.scratch import temporary_files_in

_MAX_LENGTH = 100
_MAX_ENCODED_BYTES = 256 * 2**20
_ZIP = Path("upload.zip")
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO)
_DAMAGED_ZIP = "The zip is damaged or cut short. Make it again."


@dataclass(frozen=True)
class Unpacked:
    examples: list[NewExample]
    skipped: list[SkippedClip]
    notes: list[str]


def inspect_clip(path: Path, annotation: Annotation, limits: Limits) -> NewExample:
    from pipeline.video.clip import Clip  # In a worker only.

    if annotation.start_s or annotation.end_s is not None:  # Training reads a stretch with the video around it.
        limits = replace(limits, min_duration_s=0)
    clip = Clip(
        path,
        name=annotation.filename,
        fps=annotation.fps,
        start_s=annotation.start_s,
        end_s=annotation.end_s,
        limits=limits,
    )
    for _ in clip.frames(FrameParameters()):
        checkpoint()
    return NewExample.of(path, annotation, clip.info)


def unpacked_size(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(entry.file_size for entry in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise DatasetError(_DAMAGED_ZIP) from error


def inspect_zip(
    path: Path,
    scratch: Path,
    limits: Limits,
    max_bytes: int,
    *,
    subject: str | None,
    columns: dict[str, str],
    fps: float | None,
) -> Unpacked:
    """Leaves the readable clips under `scratch`. `subject` is for those that have none."""
    with storage_errors("unpack the zip"):
        own = Path(tempfile.mkdtemp(dir=scratch))  # An interrupted run of this task may still be at work.
        (own / _ZIP).symlink_to(path)
        try:
            # By a relative name, so that no message shows the caller a path of the server's.
            with (
                chdir(own),
                temporary_files_in(own),
                open_dataset(_ZIP, columns=columns, fps=fps, max_unpacked_bytes=max_bytes) as dataset,
            ):
                examples, skipped = [], list(dataset.skipped)
                as_video = cache(partial(_as_video, scratch=own, limits=limits))
                for clip in dataset.clips:
                    try:
                        if clip.path.is_dir():
                            clip = replace(clip, path=as_video(clip.path, clip.fps), fps=None)
                        examples.append(inspect_clip(clip.path, _annotate(clip, subject), limits))
                    except InputError as error:
                        skipped.append(SkippedClip(clip=clip.title, reason="unreadable", cause=str(error)))
                return Unpacked([_keep(new, own) for new in examples], skipped, list(dataset.notes))
        except StorageError as error:
            # An offset before the file's start, or a name that no file can have, also ends in an OSError.
            if getattr(error.__cause__, "errno", None) in _DISK_FAULTS:
                raise
            raise DatasetError("The zip is damaged, or has names that no file can have. Make it again.") from error
        except (ValueError, lzma.LZMAError) as error:
            raise DatasetError(_DAMAGED_ZIP) from error


def _as_video(folder: Path, fps: float | None, *, scratch: Path, limits: Limits) -> Path:
    """An example is one file that a browser can play, so a folder of frames is stored as a video."""
    from pipeline.video.opening import open_path  # In a worker only.
    from pipeline.video.preview import preview

    path = Path(tempfile.mkdtemp(dir=scratch), "frames.mp4")
    path.write_bytes(preview(open_path(folder, fps=fps, limits=limits), max_bytes=_MAX_ENCODED_BYTES, faithful=True))
    return path


def _annotate(clip: LabelledClip, subject: str | None) -> Annotation:
    return Annotation(
        filename=clip.name,
        label=clean_label(clip.label),
        subject=clean_subject(clip.subject) or subject,
        start_s=clip.start_s,
        end_s=clip.end_s,
        fps=clip.fps,
    )


def _keep(new: NewExample, folder: Path) -> NewExample:
    """Take the clip out of the dataset's own folder, which is about to be removed."""
    if not (kept := folder / new.example.sha256).exists():
        new.clip.rename(kept)
    return replace(new, clip=kept)


def clean_label(text: str) -> str:
    if label := _clean(text, "label"):
        return label
    raise InvalidLabelError("The clip needs a label that names its action, such as label=wave.")


def clean_subject(text: str | None) -> str | None:
    """Folded as in a CSV: `Ann` and `ann` on opposite sides of a split would flatter the accuracy."""
    return _clean(text or "", "subject").casefold() or None


def _clean(text: str, role: str) -> str:
    """Any script, in one spelling, and nothing that steers a terminal."""
    text = clean_text(text)
    if len(text) > _MAX_LENGTH:
        raise InvalidLabelError(f"The {role} {text[:30]!r}... is too long. Use up to {_MAX_LENGTH} characters.")
    if "\N{REPLACEMENT CHARACTER}" in text or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
        raise InvalidLabelError(f"The {role} {text!r} has control characters, or is not UTF-8. Send plain text.")
    return text
