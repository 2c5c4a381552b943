import re
from importlib.metadata import version

from typer.testing import CliRunner

from service.cli import app


def test_help_lists_every_command_and_imports_nothing_heavy(run_actrec):
    result = run_actrec("--help", PYTHONPROFILEIMPORTTIME="1")
    assert set(re.findall(r"^  (\w+) ", result.stdout, re.MULTILINE)) >= {"serve", "recognize", "train", "evaluate"}
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"av", "cv2", "fastapi", "httpx", "numba", "numpy", "pydantic", "sklearn"}


def test_a_bad_setting_is_one_clean_line(run_actrec):
    result = run_actrec("serve", ACTREC_MAX_UPLOAD_BYTES="plenty")
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: ACTREC_MAX_UPLOAD_BYTES is 'plenty'")
    assert result.returncode == 1


def test_the_version_is_the_installed_one(run_actrec):
    assert run_actrec("--version").stdout == f"actrec {version('actrec')}\n"


def test_the_list_of_commands_says_what_each_command_says(run_actrec):
    listed = re.findall(r"^  ([a-z]+)  +(.+?)\.*$", run_actrec("--help").stdout, re.MULTILINE)
    assert len(listed) >= 7
    for name, summary in listed:
        assert summary in " ".join(CliRunner().invoke(app, [name, "--help"]).stdout.split())
    assert "Did you mean 'train'?" in CliRunner().invoke(app, ["trian"]).output
