import pytest

from pipeline.errors import ConflictError
from pipeline.results import VideoInfo
from pipeline.store import Annotation, ExampleStore, ModelStore, NewExample


@pytest.fixture
def examples(tmp_path):
    return ExampleStore(ModelStore(tmp_path))


@pytest.fixture
def add(examples, tmp_path):
    def add_example(content):
        (clip := tmp_path / "upload").write_bytes(content)
        video = VideoInfo(width=1, height=1, duration_s=1)
        return examples.add("falls", NewExample.of(clip, Annotation(filename="a", label="fall"), video))[0]

    return add_example


def test_a_sweep_takes_only_clips_without_a_record(examples, add, tmp_path):
    kept, orphan = add(b"kept"), add(b"orphan")
    examples.folder("falls").record(orphan.id).unlink()
    (foreign := tmp_path / "project/examples/clips/holiday.mp4").parent.mkdir(parents=True)
    foreign.touch()
    (tmp_path / "project/examples/config.json").touch()

    examples.sweep()
    assert [path.name for path in examples.folder("falls").clips.iterdir()] == [kept.sha256]
    assert foreign.exists()
    assert [summary.model for summary in examples.summarize()] == ["falls"]


def test_a_damaged_record_is_named_and_can_be_deleted(examples, add):
    sound, damaged = add(b"sound"), add(b"damaged")
    examples.folder("falls").record(damaged.id).write_text("{")
    examples.sweep()
    assert (examples.folder("falls").clips / damaged.sha256).exists()
    with pytest.raises(ConflictError, match=damaged.id):
        examples.of_model("falls")
    examples.delete("falls", damaged.id)
    assert examples.of_model("falls") == [sound]
