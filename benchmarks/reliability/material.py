"""The rendered clips and exported models that every trial uses."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.serving import Server, await_job, serving
from rendering import write_dataset

MODEL = "gestures"
_ACTIONS = ("walk", "wave-two-hands", "jumping-jack")


@dataclass(frozen=True)
class Material:
    clips: Mapping[str, list[bytes]]
    """By label."""
    exports: tuple[bytes, bytes]
    """Two models with different labels, so that an answer's scores show which one made it."""

    @property
    def clip(self) -> bytes:
        return self.clips["walk"][0]


def make_material() -> Material:
    with tempfile.TemporaryDirectory() as folder:
        write_dataset(Path(folder), _ACTIONS, subjects=range(2))
        clips = {label: [path.read_bytes() for path in sorted(Path(folder, label).iterdir())] for label in _ACTIONS}
    with serving() as server:
        admin, trainings = server.admin, {}
        for other in _ACTIONS[1:]:
            for label in ("walk", other):
                admin.post(f"/models/{other}/examples", params={"label": label}, content=clips[label][0])
            trainings[other] = admin.post(f"/models/{other}/train", json={"method": "motion-fisher"})
        for accepted in trainings.values():
            await_job(admin, accepted)
        first, second = (admin.get(f"/models/{name}/versions/1/export").raise_for_status() for name in trainings)
    return Material(clips, (first.content, second.content))


def import_both(server: Server, material: Material) -> None:
    """As versions 1 and 2 of `MODEL`."""
    for export in material.exports:
        server.admin.post(f"/models/{MODEL}/import", content=export).raise_for_status()
