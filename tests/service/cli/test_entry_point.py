import re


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
