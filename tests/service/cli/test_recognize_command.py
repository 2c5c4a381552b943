import json
import shutil

import pytest
from PIL import Image

from benchmarks.serving import free_port


@pytest.fixture(params=["local", "server"])
def where(request, store_root):
    return f"--store={store_root}" if request.param == "local" else f"--server={request.getfixturevalue('server').url}"


def test_each_file_gets_a_json_line_in_order_and_a_bad_one_stops_nothing(run_actrec, where, clips, tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("a.mp4", "._a.mp4", "notes.txt"):
        (tmp_path / name).write_text("not a video")
    shutil.copy(clips["walk"], tmp_path / "deep/b.MP4")
    named = [tmp_path / "missing.mp4", clips["jumping-jack"]]

    result = run_actrec("recognize", tmp_path, *named, "--model=figures", "--threshold=0", "--json", where)

    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["file"], line.get("label") or line["error"]["code"]) for line in lines] == [
        (f"{tmp_path}/a.mp4", "unreadable_video"),
        (f"{tmp_path}/deep/b.MP4", "walk"),
        (str(named[0]), "unreadable_video"),
        (str(named[1]), "jumping-jack"),
    ]
    assert (result.returncode, result.stderr) == (1, "")


def test_a_file_name_cannot_control_the_terminal(run_actrec, where, untaught_clip, tmp_path):
    clip = shutil.copy(untaught_clip, tmp_path / "\x1b[2J\n[red]\udcff.mp4")
    result = run_actrec("recognize", clip, "--model=figures", "--threshold=1", where)
    assert result.stdout.startswith(rf"{tmp_path}/\x1b[2J\n[red]\udcff.mp4: unknown (nearest: ")
    assert result.returncode == 0


@pytest.mark.parametrize(("ref", "cause"), [("fals", "No model named 'fals'"), ("a/b", "a/b")])
def test_a_wrong_model_is_reported_once(run_actrec, where, clips, ref, cause):
    result = run_actrec("recognize", *clips.values(), f"--model={ref}", where)
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert (result.returncode, result.stdout) == (1, "")


def test_an_absent_server_is_named_without_its_password(run_actrec, clips):
    address = f"127.0.0.1:{free_port()}"
    result = run_actrec("recognize", clips["walk"], f"--server=http://me:secret@{address}")
    assert result.stderr.startswith(f"Error: No answer from http://{address}")
    assert "secret" not in result.stderr


def test_a_folder_without_videos(run_actrec, tmp_path):
    assert f"{tmp_path} holds no videos" in run_actrec("recognize", tmp_path).stderr


def test_explain_saves_a_picture_beside_the_verdict(run_actrec, where, clips, tmp_path):
    result = run_actrec("recognize", clips["walk"], "--model=figures", f"--explain={tmp_path}/why.png", where)
    assert ": walk (" in result.stdout
    with Image.open(tmp_path / "why.png") as picture:
        assert (picture.format, picture.width > 500) == ("PNG", True)


def test_explain_takes_one_video(run_actrec, dataset, tmp_path):
    assert "9 were given" in run_actrec("recognize", dataset, f"--explain={tmp_path}/why.png").stderr
