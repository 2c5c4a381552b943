import csv
import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from pipeline.results import Timeline
from pipeline.timeline.exports.subtitles import write_vtt
from service.cli.progress import show_video_progress

PLAY = """async () => {
    const video = document.querySelector("video"), track = document.querySelector("track");
    await video.play();
    await new Promise((resolve, reject) => { video.onended = resolve; video.onerror = reject; });
    return {
        seconds: video.duration,
        frames: video.getVideoPlaybackQuality().totalVideoFrames,
        cues: [...track.track.cues].map(cue => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent]),
    };
}"""


@pytest.fixture(scope="module")
def exported(run_actrec, clips, store_root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    outputs = [f"--csv={folder}/a.csv", f"--vtt={folder}/a.vtt", f"--video={folder}/a.mp4"]
    result = run_actrec("timeline", clips["walk"], "--model=figures", f"--store={store_root}", "--json", *outputs)
    assert result.stderr.startswith("Analysing")
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv", "a.mp4", "a.vtt"]
    return folder, Timeline.model_validate_json(result.stdout)


def test_a_server_gives_the_same_table_and_file(exported, run_actrec, clips, server, tmp_path):
    result = run_actrec("timeline", clips["walk"], f"--server={server.url}", f"--csv={tmp_path}/a.csv")
    assert result.stdout.split()[:4] == ["Start", "End", "Actor", "Action"]
    assert "1  walk (" in result.stdout
    assert (tmp_path / "a.csv").read_bytes() == (exported[0] / "a.csv").read_bytes()


def test_many_files_make_one_table_here_and_by_a_server(run_actrec, clips, store_root, server, blank_video, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    (folder / "a.mp4").write_text("not a video")
    (folder / "b.ts").write_bytes(blank_video(25))
    shutil.copy(clips["jumping-jack"], folder / "c\udcff.mp4")
    given = "timeline", folder, tmp_path / "missing.mp4", clips["walk"]
    here = run_actrec(*given, "--model=figures", f"--store={store_root}", "--json", f"--csv={tmp_path}/here.csv")
    lines = [json.loads(line) for line in here.stdout.splitlines()]
    assert [line["file"] for line in lines] == [str(file) for file in (*sorted(folder.iterdir()), *given[2:])]
    assert (here.returncode, ["error" in line for line in lines]) == (1, [True, False, False, True, False])
    with (tmp_path / "here.csv").open(encoding="utf-8-sig", newline="") as table:
        labelled = [(row["file"], row["label"]) for row in csv.DictReader(table) if row["label"]]
    assert labelled == [(rf"{folder}/c\udcff.mp4", "jumping-jack"), (str(clips["walk"]), "walk")]

    there = run_actrec(*given, f"--server={server.url}", f"--csv={tmp_path}/there.csv")
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert there.stdout.split()[:5] == ["Start", "End", "Actor", "Action", "File"]
    assert "Files: 3, actors: 2" in there.stdout
    assert f"No motion in {folder}/b.ts" in there.stdout
    assert (there.returncode, there.stderr.count(": error: ")) == (1, 2)


def test_a_browser_plays_the_video_and_shows_labels_as_text(exported, tmp_path):
    folder, timeline = exported
    content = (folder / "a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"avcC") < content.index(b"mdat")
    odd = timeline.segments[0].model_copy(
        update={
            "actor": 9,
            "label": "<b>歩く</b> &amp;\n\n--> x",
            "confidence": 0.5,
            "start_s": 3661.5,
            "end_s": 3662,
            "repetitions": 3,
        }
    )
    write_vtt(timeline.model_copy(update={"segments": [odd]}), tmp_path / "odd.vtt")
    files = {"a.mp4": folder / "a.mp4", "a.vtt": tmp_path / "all.vtt"}
    files["a.vtt"].write_bytes(
        (folder / "a.vtt").read_bytes() + (tmp_path / "odd.vtt").read_bytes().removeprefix(b"WEBVTT\n")
    )

    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        page = playwright.chromium.launch(executable_path=installed, args=["--disable-quic"]).new_page()
        if not page.evaluate("MediaSource.isTypeSupported('video/mp4; codecs=avc1.64001f')"):
            pytest.skip("this build of Chromium has no H.264 decoder")
        markup = '<video src="a.mp4" muted><track src="a.vtt" default></video>'
        page.route("**/*", lambda route: route.fulfill(body=markup, content_type="text/html"))
        page.route("**/a.*", lambda route: route.fulfill(path=files[route.request.url.rpartition("/")[2]]))
        page.goto("http://localhost/")
        played = page.evaluate(PLAY)

    assert played["seconds"] == pytest.approx(timeline.video.duration_s, abs=0.01)
    assert played["frames"] > 1
    assert [cue[:2] for cue in played["cues"]] == [
        pytest.approx([s.start_s, s.end_s]) for s in [*timeline.segments, odd]
    ]
    assert played["cues"][-1][2] == "Actor 9: <b>歩く</b> &amp; --> x (50%), 3 reps"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--video={}/link.mp4"], "is also the input"),
        (["--csv={}/a.txt", "--vtt={}/a.txt"], "is also the output of --csv"),
        (["--csv={}/absent/a.csv"], "folder that does not exist"),
        (["--vtt={}"], "is a folder"),
        (["--csv={}/other.mp4"], "a video's name"),
        (["{}/link.mp4", "--vtt={}/a.vtt"], "made for one video"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(run_actrec, clips, tmp_path, options, cause):
    clip = shutil.copy(clips["walk"], tmp_path / "in.mp4")
    (tmp_path / "link.mp4").hardlink_to(clip)
    result = run_actrec("timeline", clip, *(option.format(tmp_path) for option in options))
    assert cause in result.stderr
    assert (result.returncode, "Analysing" in result.stderr, len(list(tmp_path.iterdir()))) == (2, False, 2)


def test_a_bad_video_leaves_an_earlier_output_alone(run_actrec, tmp_path):
    for name in ("in.mp4", "out.csv"):
        (tmp_path / name).write_text("earlier")
    result = run_actrec("timeline", tmp_path / "in.mp4", f"--csv={tmp_path}/out.csv")
    assert result.stderr.startswith("Error: in.mp4 is not a video")
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_progress_drops_a_duration_that_proves_wrong(capsys):
    for done_s in (5, 70):
        with show_video_progress("Analysing", 10) as progress:
            progress(done_s)
    assert capsys.readouterr().err.splitlines() == ["Analysing: 00:00:05 (50%)", "Analysing: 00:01:10"]
