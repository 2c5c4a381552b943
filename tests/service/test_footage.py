"""Folders of frames, given rates and label files, through each interface."""

import json

import pytest

import actrec
from pipeline.store import Annotation, ExampleStore, NewExample


@pytest.fixture(scope="module")
def frame_folder(tmp_path_factory, walk_frames):
    (folder := tmp_path_factory.mktemp("frames") / "walk" / "ann").mkdir(parents=True)
    for number, image in enumerate(walk_frames[0]):
        (folder / f"{number}.jpg").write_bytes(image)
    return folder


def test_a_folder_of_frames_is_recognized_here_and_by_a_server(server, store_root, frame_folder, run_actrec):
    for where in (["--store", store_root], ["--server", server.url]):
        done = run_actrec("recognize", frame_folder.parent, "--fps", "25", "--model", "figures", "--json", *where)
        assert json.loads(done.stdout)["label"] == "walk", done.stderr


def test_fps_sets_an_uploaded_clips_rate(server, walk, problem):
    with actrec.Client(server.url) as client:
        assert client.recognize(walk, fps=12.5).video.duration_s == 4
    assert server.client.post("/recognize?fps=50", content=walk).json()["video"]["duration_s"] == 1
    assert problem(server.client.post("/recognize?fps=0", content=walk), 422, "invalid_fps")


def test_a_zip_is_refused_with_remedies_that_work_over_http(school, zipped, frame_folder, walk, problem):
    def add(content, **fields):
        return school.admin.post("/models/footage/examples", files={"file": content}, data=fields)

    frames = {f"videos/ann/{path.name}": path.read_bytes() for path in frame_folder.iterdir()}
    content = zipped(frames | {"bob.mp4": walk, "study.csv": "Datei,Was\nann,walk\nC:/bob.mp4,stroll\n"})
    assert "study.csv has no header" in add(content).text
    added = add(content, columns="path=Datei,label=Was", fps="12.5").json()["added"]
    assert [(each["label"], each["video"]["duration_s"]) for each in added] == [("walk", 4), ("stroll", 4)]

    code_page = zipped({"marchX/a.mp4": walk}).replace(b"marchX", b"march\x82")
    assert "Zip it again" in problem(add(code_page), 422, "invalid_dataset")


def test_a_model_is_trained_and_corrected_from_zipped_frames(tmp_path, zipped, frame_folder, clips):
    entries = {f"v/ann/{path.name}": path.read_bytes() for path in frame_folder.iterdir()}
    entries |= {"v/b.mp4": clips["jumping-jack"].read_bytes(), "a.csv": "Datei,Was\nann,walk\nb,jack\n"}
    (tmp_path / "set.zip").write_bytes(zipped(entries))
    options = {"name": "m", "store": tmp_path / "store", "workers": 1, "method": "motion-fisher"}
    model = actrec.train(tmp_path / "set.zip", columns={"path": "Datei", "label": "Was"}, fps=25, **options)
    assert model.recognize(clips["walk"]).label == "walk"

    wave = clips["wave-two-hands"]
    annotation = Annotation(filename="c.mp4", label="wave")
    ExampleStore(model.store).add("m", NewExample.of(wave, annotation, model.recognize(wave).video))
    assert set(actrec.train(**options).labels) == {"walk", "jack", "wave"}
