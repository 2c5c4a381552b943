import json
import shutil

import pytest
from typer.testing import CliRunner

from pipeline.errors import InvalidNameError, VersionInUseError
from service.cli import app


@pytest.fixture
def models(store_root, tmp_path, monkeypatch):
    """Runs `actrec models` on a default store that holds figures:1, the default, and figures:2."""

    def run(*arguments):
        result = CliRunner().invoke(app, ["models", *arguments], catch_exceptions=False, env={"ACTREC_STORE": None})
        assert result.exit_code == 0, result.output
        return result.stdout

    shutil.copytree(store_root, tmp_path / "model_store")
    monkeypatch.chdir(tmp_path)
    run("export", "figures")
    assert "actrec models alias figures:2 default" in run("import", "figures-1.zip")
    return run


def test_promotion_and_rollback(models):
    assert "(it was figures:1)" in models("alias", "figures:2", "default")
    assert json.loads(models("show", "figures", "--json"))["version"] == 2
    models("alias", "figures:1", "default")
    assert models("show", "figures").startswith("figures:1\nAliases: default\n")


def test_a_version_shows_its_resolved_settings(models):
    assert "Features: motion-fisher, revision" in models("show", "figures")


def test_deleting_takes_an_explicit_version_or_the_whole_model(models):
    models("alias", "figures:2", "staging")
    with pytest.raises(InvalidNameError, match="figures --all"):
        models("delete", "figures")
    with pytest.raises(VersionInUseError):
        models("delete", "figures:2")
    models("alias", "figures", "staging", "--remove")
    models("delete", "figures:2")
    assert [each["version"] for each in json.loads(models("list", "--json"))[-1]["versions"]] == [1]
    models("delete", "figures", "--all")
    assert "figures" not in models("list")


def test_the_list_shows_damage(models, tmp_path):
    (tmp_path / "model_store/figures/2/arrays.npz").write_bytes(b"")
    lines = {line.split()[0]: line for line in models("list").splitlines() if line}
    assert "motion-fisher" in lines["figures:1"]
    assert "DAMAGED" in lines["figures:2"]
    assert "arrays.npz fails its checksum" in lines["Note:"]
