import json

import pytest
from PIL import Image

QUICK = "--method=motion-fisher"


def test_json_is_one_object_and_the_matrix_is_saved(run_actrec, dataset, tmp_path):
    result = run_actrec("evaluate", dataset, QUICK, "--protocol=one-shot", "--json", "--matrix", tmp_path / "out.png")
    report = json.loads(result.stdout)
    assert (report["protocol"], report["total"], report["accuracy"]) == ("one-shot", 18, report["correct"] / 18)
    with Image.open(tmp_path / "out.png") as picture:
        assert picture.format == "PNG"


def test_the_text_report_has_recall_rejections_and_misread_clips(run_actrec, dataset, tmp_path):
    header, first, *rest = (dataset / "labels.csv").read_text().splitlines()
    path, label, *others = first.split(",")
    mislabelled = ",".join([path, "walk" if label != "walk" else "jumping-jack", *others])
    (tmp_path / "set.csv").write_text(f"\n{dataset}/".join([header, mislabelled, *rest]))
    output = run_actrec("evaluate", tmp_path / "set.csv", QUICK).stdout
    for expected in ("leave-one-subject-out", "of 9", "Recall", "unknown", "no_motion"):
        assert expected in output
    assert path in output.partition("Misread clip")[2]


def test_a_model_says_that_it_left_out_its_training_clips(run_actrec, dataset, store_root, tmp_path):
    result = run_actrec(
        "evaluate", dataset, "--model", "figures", "--store", store_root, "--matrix", tmp_path / "m.png"
    )
    assert result.returncode == 0, result.stderr
    assert "not measurable" in result.stdout
    assert "trained on them: 9" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "figures", "--protocol", "folds"], "tested as it is"),
        (["--protocol", "best"], "one-shot"),
        (["--protocol", "kth"], "names like"),
        (["--matrix", "absent/out.png"], "folder that exists"),
    ],
)
def test_options_that_cannot_work_are_refused(run_actrec, dataset, options, message):
    result = run_actrec("evaluate", dataset, *options)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert message in result.stderr
