import json
import re

import pytest
from PIL import Image

import actrec
from pipeline.learning.events.picture import draw_thresholds


@pytest.fixture(scope="module")
def annotated(untrimmed, clips, tmp_path_factory):
    """One jumping jack is annotated, one is left out, one is made up, and `figures` was trained on the last video."""
    rows = ["0.mp4,jumping-jack,2,4.2", "1.mp4,_background,,", "3.mp4,jumping-jack,0.5,1"]
    rows = [*(f"{untrimmed}/{row}" for row in rows), f"{clips['jumping-jack']},jumping-jack,0,1"]
    (table := tmp_path_factory.mktemp("annotated") / "set.csv").write_text(
        "\n".join(["path,label,start_s,end_s", *rows])
    )
    return table


def test_a_stored_model_is_measured_on_the_videos_that_are_new_to_it(run_actrec, annotated, store_root, tmp_path):
    options = "evaluate", annotated, "--events", "--model=figures", f"--store={store_root}", "--workers=1"
    report = json.loads(run_actrec(*options, "--json", "--threshold=0.55", f"--curves={tmp_path}/a.png").stdout)
    assert (report["precision"], report["recall"], report["false_alarms_per_hour"]) == (0.5, 0.5, 3600 / 18)
    assert (report["threshold"], report["videos"], list(report["labels"])) == (0.55, 3, ["jumping-jack"])
    assert {0.1, 0.55, 0.9} < {each["threshold"] for each in report["thresholds"]}
    assert 0 < report["delay_s"] < 2.2
    assert [each["reason"] for each in report["skipped"]] == ["trained_on"]
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.format == "PNG"

    printed = run_actrec(*options).stdout
    assert re.search(r"jumping-jack +1 of 2 +50.0% +50.0% .* 200.0 +1 of 1", printed)
    assert re.search(r"Missed +jumping-jack +00:00:00.500 +00:00:01.000 .*3.mp4", printed)
    assert re.search(r"False alarm +jumping-jack +00:00:0[12].*1.mp4", printed)
    assert "trained on them: 1" in printed


def test_training_on_a_single_annotated_action_reports_its_events(run_actrec, untrimmed, tmp_path):
    options = "--name=jacks", "--method=motion-fisher", f"--store={tmp_path}", "--workers=1"
    printed = run_actrec("train", untrimmed, *options).stdout
    assert "accuracy: not measurable" in printed
    assert "Whole videos: 4, lasting 00:00:24, held out by subject" in printed
    assert re.search(r"jumping-jack +3 of 3", printed)

    report = actrec.evaluate(untrimmed, model="jacks", store=tmp_path, events=True)
    assert (report.videos, report.recall, report.false_alarms_per_hour) == (0, None, None)
    assert draw_thresholds(report, "Nothing was measured").getcolors(2) is None


@pytest.mark.parametrize(
    ("options", "remedy"), [(["--events", "--matrix=a.png"], "--curves"), (["--threshold=0"], "Add --events")]
)
def test_options_for_clips_and_for_events_do_not_mix(run_actrec, untrimmed, options, remedy):
    result = run_actrec("evaluate", untrimmed, *options)
    assert (result.returncode, remedy in " ".join(result.stderr.split())) == (2, True)
