import json

import numpy as np


def test_the_table_of_distances_is_printed_and_in_the_json(run_actrec, dataset, tmp_path):
    options = "evaluate", dataset, "--method", "silhouette-hausdorff", "--distances", "--workers", "1"
    table = json.loads(run_actrec(*options, "--cache", tmp_path, "--json").stdout)["distances"]
    assert table["labels"] == ["jumping-jack", "walk", "wave-two-hands"]
    assert np.argmin(table["means"], axis=1).tolist() == [0, 1, 2]
    printed = run_actrec(*options, "--cache", tmp_path).stdout.partition("mean distance to")[2].splitlines()
    assert printed[2].split() == ["2", "walk", *(f"{mean:.2f}" for mean in table["means"][1])]


def test_a_method_without_distances_is_refused(run_actrec, dataset):
    result = run_actrec("evaluate", dataset, "--distances")
    assert result.returncode == 2
    assert "gives no distances" in result.stderr
