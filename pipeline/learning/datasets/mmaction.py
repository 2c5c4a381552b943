"""MMAction2's lists: a video and its class on each line, or a folder of frames, their count and the class."""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import read_text
from pipeline.learning.datasets.dataset import Entry, Listing, clean_text
from pipeline.video.files import looks_like_video


def read_mmaction(path: Path, text: str) -> Listing | None:
    """None if the text is not such a list."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    parsed = [(number, _split(line)) for number, line in lines if not line.startswith("#")]
    if 2 * sum(bool(labels) for _, (_, labels) in parsed) <= len(parsed):
        return None
    for number, (_, labels) in parsed:
        if len(labels) != 1:
            raise DatasetError(
                f"{path.name}, line {number}: a line needs a path and one class, and this has {len(labels)}. "
                "For stretches of a video, use a table with the header path,label,start_s,end_s."
            )
    pairs = [(video, clean_text(labels[0])) for _, (video, labels) in parsed]
    names, origin = _class_names(path, pairs)
    entries = [Entry(video, names.get(label, label)) for video, label in pairs]
    return Listing(entries, (f"{path.name} was read as a list of paths and classes{origin}.",))


def _split(line: str) -> tuple[str, list[str]]:
    """A path may hold spaces, so it ends at a video's extension, or else before the numbers."""
    for word in re.finditer(r"\S+", line):
        if looks_like_video(Path(word[0])) and not re.search(r"[,;]$", line[: word.start()].rstrip()):
            return line[: word.end()], line[word.end() :].split()
    if match := re.fullmatch(r"([^\s,;]+)((?:\s+[0-9]+)+)", line):
        numbers = match[2].split()
        return match[1], numbers[1:] or numbers
    return line, []


def _class_names(path: Path, pairs: list[tuple[str, str]]) -> tuple[dict[str, str], str]:
    """Names for numbered classes, and where they come from."""
    folders = defaultdict(set)
    for video, label in pairs:
        folders[label].add(clean_text(PureWindowsPath(video).parent.name))
    if not all(label.isdecimal() for label in folders):
        return {}, ""
    if len(maps := list(path.parent.glob("label_map*.txt"))) == 1:
        lines = read_text(maps[0]).strip().splitlines()
        names = {str(number): clean_text(line) for number, line in enumerate(lines)}
        if unnamed := [label for label in folders if not names.get(label)]:
            raise DatasetError(f"{maps[0].name} does not name class {unnamed[0]}. Its first line names class 0.")
        return names, f", named by {maps[0].name}"
    names = {label: min(found) for label, found in folders.items() if len(found) == 1}
    if len(set(names.values()) - {""}) == len(folders) > 1:
        return names, ", named by their folders"
    return {}, ". To name the classes, list them in a label_map.txt beside it"
