"""ELAN's documents, and its export as tab-delimited text."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from pympi.Elan import Eaf

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import Row, parse_time
from pipeline.learning.datasets.columns import candidates
from pipeline.learning.datasets.dataset import Entry, Listing, clean_text
from pipeline.video.files import looks_like_video

_MEDIA_LINE = re.compile(r"#(.+?) -- offset: (-?\d+)")
_TIME_COLUMN = re.compile(r"(Begin Time|End Time|Duration) - .*")
# Clock time, seconds, milliseconds, and a time code. The export writes those that were ticked, in this order.
_TIME_FORMS = (r"\d\d:\d\d:\d\d\.\d+", r"\d+\.\d+", r"\d+", r"\d\d:\d\d:\d\d[:;]\d\d")
_MILLISECONDS, _TIME_CODE = 2, 3
_ANNOTATION_ID = re.compile(r" \[a\d+\]$")


class _Annotation(NamedTuple):
    video: str | None
    tier: str
    participant: str
    start_s: float
    end_s: float
    text: str


def read_eaf(path: Path, chosen: Mapping[str, str]) -> Listing:
    try:
        document = Eaf(str(path), suppress_version_warning=True)
        videos = [each for each in document.media_descriptors if not each.get("MIME_TYPE", "").startswith("audio")]
        media = videos[0] if videos else {}
        # The relative address survives a move of the folder. Older versions write it as `file:/./name`.
        relative = unquote(media.get("RELATIVE_MEDIA_URL", "").removeprefix("file:")).lstrip("/")
        video = relative or media.get("MEDIA_URL")
        origin_ms = int(media.get("TIME_ORIGIN", 0))
        tiers = {name: document.get_parameters_for_tier(name) for name in document.get_tier_names()}

        def annotations(*, dependent: bool) -> list[_Annotation]:
            return [
                _Annotation(
                    video,
                    name,
                    tier.get("PARTICIPANT") or "",
                    (origin_ms + start) / 1000,
                    (origin_ms + end) / 1000,
                    text,
                )
                for name, tier in tiers.items()
                if dependent or not tier.get("PARENT_REF")
                for start, end, text, *_ in document.get_annotation_data_for_tier(name)
                if start is not None and end is not None
            ]

        found = annotations(dependent="label" in chosen)
        if not any(each.text for each in found):
            found = annotations(dependent=True)
    except OSError:
        raise
    except Exception as error:  # What pympi raises for bad XML is no more specific.
        raise DatasetError(f"{path.name} is not an ELAN document that can be read. Save it again in ELAN.") from error
    return _listing(path.name, found, chosen, tiers=list(tiers))


def read_elan_text(name: str, rows: list[Row], chosen: Mapping[str, str]) -> Listing | None:
    """None if the rows are not such an export."""
    media = [match for row in rows if (match := _MEDIA_LINE.match(",".join(row.cells)))]
    body = [row.cells for row in rows if not row.cells[0].startswith("#")]
    video, offset_ms = next((each.groups() for each in media if looks_like_video(Path(each[1]))), (None, "0"))
    if body and any(map(_TIME_COLUMN.fullmatch, body[0])) and not candidates(body[0], "label", {}):
        found = list(_in_columns(body[0], body[1:], video))
    else:
        found = [each for cells in body if (each := _in_row(cells, video))]
        if 2 * len(found) <= len(body):
            return None
        if len(found) < len(body):
            odd = next(row for row in rows if row.cells in body and not _in_row(row.cells, video))
            raise DatasetError(f"{name}, {odd.place}: there is no begin time and end time. Export it again from ELAN.")
    if int(offset_ms):
        raise DatasetError(
            f"The video of {name} has an offset in ELAN, and the export does not say whether its times include that. "
            "Use the .eaf file instead."
        )
    return _listing(name, found, chosen, tiers=list(dict.fromkeys(each.tier for each in found))) if found else None


def _in_columns(header: list[str], body: list[list[str]], video: str | None) -> Iterator[_Annotation]:
    """The export with a separate column for each tier."""
    starts, ends = (candidates(header, role, {}) for role in ("start_s", "end_s"))
    for cells in body if starts and ends else ():
        start, end = ((parse_time(each.cell(cells)) or 0) * (each.unit_s or 1) for each in (starts[0], ends[0]))
        row = dict(zip(header, cells, strict=False))
        source = _video_of([row.pop("File", ""), row.pop("File Path", "")]) or video
        for tier, text in row.items():
            if text and not _TIME_COLUMN.fullmatch(tier):
                yield _Annotation(source, tier, "", start, end, text)


def _in_row(cells: list[str], video: str | None) -> _Annotation | None:
    """Tier, participant, begin, end, duration, text and file, with no header. Each time may come in several forms."""
    forms = [next((n for n, form in enumerate(_TIME_FORMS) if re.fullmatch(form, cell)), None) for cell in cells]
    form = min((each for each in forms if each is not None), default=_TIME_CODE)
    places = [place for place, each in enumerate(forms) if each == form]
    if form == _MILLISECONDS and places[:3] == [1, 2, 3] and int(cells[2]) - int(cells[1]) != int(cells[3]):
        del places[0]  # A participant who is known by a number.
    if form == _TIME_CODE or len(places) < 2 or places[0] > 2 or looks_like_video(Path(cells[0])):
        return None
    start, end, *rest = ((parse_time(cells[place]) or 0) / (1000 if form == _MILLISECONDS else 1) for place in places)
    has_duration = bool(rest) and math.isclose(rest[0], end - start, abs_tol=0.002)
    tier, participant, *_ = *cells[: places[0]], "", ""
    text, *files = cells[places[0] + (2 + has_duration) * (places[1] - places[0]) :] or [""]
    return _Annotation(_video_of(files) or video, tier, participant, start, end, text)


def _video_of(files: Sequence[str]) -> str | None:
    """An export of several documents names each, and their videos are taken to share their names."""
    return next((PureWindowsPath(file).stem for file in files if file.lower().endswith(".eaf")), None)


def _listing(name: str, found: list[_Annotation], chosen: Mapping[str, str], *, tiers: list[str]) -> Listing:
    if wanted := chosen.get("label"):
        if wanted not in tiers:
            raise DatasetError(f"{name} has no tier named {wanted!r}. There are: {', '.join(tiers)}.")
        found = [each for each in found if each.tier == wanted]
    has_text = any(each.text.strip() for each in found)
    labelled = [(each, clean_text(_ANNOTATION_ID.sub("", each.text) if has_text else each.tier)) for each in found]
    used = [(each, label) for each, label in labelled if label and each.end_s > each.start_s]
    entries = [
        Entry(each.video, label, clean_text(each.participant).casefold() or None, None, each.start_s, each.end_s)
        for each, label in used
    ]
    used_tiers = ", ".join(dict.fromkeys(each.tier for each, _ in used))
    note = f"{name} was read as ELAN's: label = {'the text on' if has_text else 'the name of'} the tiers {used_tiers}"
    choice = f" To use one of {', '.join(tiers)} alone, set columns to label=TIER." if len(tiers) > 1 else ""
    empty = f" Empty annotations were left out: {len(found) - len(used)}." if len(used) < len(found) else ""
    return Listing(entries, (f"{note}, subject = their participant.{choice}{empty}",))
