import huggingface_hub
import pytest

from pipeline.errors import WeightsError
from pipeline.features.interface import DataSize
from pipeline.features.xclip.features import VideoEmbedding
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS, FILES, VARIABLE, Weights, fetch, locate, pin

FOREIGN = Weights(repository="someone/else", revision="0" * 40, sha256="0" * 64)


@pytest.fixture
def downloads(monkeypatch):
    """What was asked of a hub that cannot be reached."""
    asked = []

    def refuse(repository, *, revision, **options):
        asked.append((repository, revision))
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)
    return asked


@pytest.fixture
def named_folder(tmp_path, monkeypatch):
    for name in FILES:
        (tmp_path / name).write_text("{}")
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    return tmp_path


def test_weights_that_are_here_need_no_network(downloads):
    assert VideoEmbedding().defaults_for(DataSize(1, 1))["weights"] == DEFAULT_WEIGHTS
    assert not downloads


def test_a_named_repository_is_pinned_to_its_commit(monkeypatch):
    monkeypatch.setenv(VARIABLE, f"{DEFAULT_WEIGHTS.repository}@{DEFAULT_WEIGHTS.revision}")
    assert pin() == DEFAULT_WEIGHTS


def test_a_manifest_cannot_choose_what_is_downloaded(downloads, monkeypatch):
    with pytest.raises(WeightsError, match=f"{VARIABLE}=someone/else"):
        fetch(FOREIGN)
    assert not downloads
    monkeypatch.setenv(VARIABLE, "someone/else")
    with pytest.raises(WeightsError, match="could not be downloaded"):
        fetch(FOREIGN)
    assert downloads == [(FOREIGN.repository, FOREIGN.revision)]


def test_a_folder_is_pinned_by_its_content_alone(named_folder):
    weights = pin()
    assert named_folder.name not in weights.model_dump_json()
    assert locate(weights) == named_folder
    (named_folder / FILES[-1]).write_text("other weights")
    with pytest.raises(WeightsError, match="same files"):
        locate(weights)


def test_a_copy_stands_in_for_the_hub(weights_folder, tmp_path, monkeypatch):
    for name in FILES:
        (tmp_path / name).symlink_to(weights_folder / name)
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    assert locate(DEFAULT_WEIGHTS) == tmp_path


def test_cached_files_with_another_checksum_are_refused():
    with pytest.raises(WeightsError, match="not those"):
        locate(DEFAULT_WEIGHTS.model_copy(update={"sha256": FOREIGN.sha256}))


def test_a_wrong_folder_is_explained(named_folder, monkeypatch):
    with pytest.raises(WeightsError, match="another kind of network"):
        VideoEmbedding().defaults_for(DataSize(1, 1))
    (named_folder / "tokenizer.json").unlink()
    with pytest.raises(WeightsError, match=r"tokenizer\.json cannot be read"):
        pin()
    monkeypatch.setenv(VARIABLE, str(named_folder / "nowhere"))
    with pytest.raises(WeightsError, match="neither a folder nor a repository"):
        pin()
