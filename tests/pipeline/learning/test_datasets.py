import zipfile

import pytest

from pipeline.errors import DatasetError, LimitExceededError
from pipeline.learning.datasets import open_dataset


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def read(path, **options):
    with open_dataset(path, **options) as dataset:
        return dataset


def rows(dataset):
    return [(clip.name, clip.label, clip.subject) for clip in dataset.clips]


def zipped(tmp_path, entries):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return tmp_path / "set.zip"


def test_folders_give_labels_and_clutter_is_passed_over(tmp_path):
    touch(tmp_path, "walk/a.mp4", "walk/day 2/b.mov", "cafe\u0301/c.mp4", "README.md", "loose.mp4")
    touch(tmp_path, ".DS_Store", "walk/._a.mp4", "walk/Thumbs.db", "__MACOSX/walk/a.mp4", "fall/.DS_Store")
    (tmp_path / "walk/loop").symlink_to(tmp_path)
    dataset = read(tmp_path)
    assert [clip.label for clip in dataset.clips] == ["café", "walk", "walk"]
    assert [(each.clip, each.reason) for each in dataset.skipped] == [("loose.mp4", "unlabelled")]
    assert dataset.notes == ("The folder fall holds no clips.",)


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("daria_walk.avi", "daria"),
        ("lena_walk1.avi", "lena"),
        ("eli_wave2.avi", "eli"),
        ("person01_boxing_d1_uncomp.avi", "person01"),
        ("clip_01.mp4", None),
        ("IMG_1234.mov", None),
        ("outdoor_walk.mp4", None),
    ],
)
def test_only_weizmann_and_kth_names_give_subjects(tmp_path, name, subject):
    touch(tmp_path, f"walk/{name}")
    assert read(tmp_path).clips[0].subject == subject


def test_kth_is_cut_into_sequences_even_without_label_folders(tmp_path):
    touch(tmp_path, "person01_boxing_d1_uncomp.avi")
    (tmp_path / "00sequences.txt").write_bytes(
        b"person01_boxing_d1\t\tframes\t1-50, 76-100\r\nperson13_x_d3\t*missing*\r\n"
    )
    assert [(c.label, c.start_s, c.end_s) for c in read(tmp_path).clips] == [("boxing", 0, 2), ("boxing", 3, 4)]


def test_clips_added_beside_a_table_are_used_or_listed(tmp_path):
    touch(tmp_path, "walk/a.mp4", "fall/b.mp4")
    table = tmp_path / "labels.csv"
    table.write_text("path,label,subject\n./walk/a.mp4,walk,ann\n")
    assert rows(read(tmp_path)) == [("./walk/a.mp4", "walk", "ann"), ("fall/b.mp4", "fall", None)]
    assert "fall/b.mp4" in read(tmp_path).notes[0]
    assert len(read(table).clips) == 1
    table.write_text("path,label\nwalk/a.mp4,stroll\n")
    assert [each.clip for each in read(tmp_path).skipped] == ["fall/b.mp4"]


@pytest.mark.parametrize(
    "text",
    [
        "path,label,subject,fold,start_s,end_s\nv/a.mp4,café,ann,1,1.5,75\n",
        "\ufeffPath;Label;Subject;Fold;Start (s);End (s)\r\nv\\a.mp4;café;Ann;1;1,5;75\r\n;;;;;\r\n",
        'My clips\n\nlabel, path, end_s, start_s, fold, subject,\n café , "v/a.mp4", 1:15, 15E-1, 1.0, ANN,\n',
        "path\tlabel\tsubject\tfold\tstart_s\tend_s\rv/a.mp4\tcafe\u0301\tann\t1\t1.5 s\t0:01:15",
    ],
)
def test_tables_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "set.csv").write_bytes(text.encode())
    (clip,) = read(tmp_path / "set.csv").clips
    assert (clip.path, clip.label, clip.subject, clip.fold) == (tmp_path / "v/a.mp4", "café", "ann", "1")
    assert (clip.start_s, clip.end_s) == (1.5, 75)


def test_unknown_columns_are_pointed_out_and_placeholders_are_not_people(tmp_path):
    (tmp_path / "set.csv").write_text("path,label,subject,take\na.mp4,walk,NA,3\n")
    dataset = read(tmp_path / "set.csv")
    assert rows(dataset) == [("a.mp4", "walk", None)]
    assert "Ignored in set.csv: take." in dataset.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header row"),
        (b"path,label\n", "no labelled clips"),
        (b"path,label,label\na,b,c\n", "two columns"),
        (b"path,label\na.mp4,\n", "line 2: the label is empty"),
        (b"path,label\na,b.mp4,walk\n", "line 2: 3 cells"),
        (b'path,label\na.mp4,"walk\nb.mp4,run\n', "unclosed quote"),
        (b"path,label\na.mp4,caf\xe9\n", "UTF-8"),
        (b"path,label\na.mp4,walk\nb.mp4,Walk\n", "almost alike"),
        (b"path,label,start_s\na.mp4,walk,-1\n", "line 2: start_s is '-1'"),
        (b'path,label,start_s\na.mp4,walk,"1,250"\n', "start_s is '1,250'"),
        (b"path,label,start_s,end_s\na.mp4,walk,3,2\n", "must be later"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "set.csv").write_bytes(content)
    with pytest.raises(DatasetError, match=message):
        read(tmp_path / "set.csv")


@pytest.mark.parametrize("prefix", ["", "my set/", "a\\b\\"])
@pytest.mark.parametrize("labels", [["walk"], ["walk", "走る"]])
def test_a_zip_is_unwrapped_and_cleaned_up(tmp_path, prefix, labels):
    entries = {f"{prefix}{label}/a.mp4": label for label in labels} | {"__MACOSX/._a.mp4": ""}
    with open_dataset(zipped(tmp_path, entries)) as dataset:
        assert [(clip.label, clip.path.read_text()) for clip in dataset.clips] == [(label, label) for label in labels]
    assert not dataset.clips[0].path.exists()


@pytest.mark.parametrize("entries", [{"../walk/a.mp4": ""}, {"labels.csv": "path,label\n../a.mp4,walk\n"}])
def test_a_zip_cannot_reach_outside_itself(tmp_path, entries):
    with pytest.raises(DatasetError, match="outside"):
        read(zipped(tmp_path, entries))


def test_a_zip_has_a_limit_on_its_unpacked_size(tmp_path):
    with pytest.raises(LimitExceededError, match="10,000 bytes"):
        read(zipped(tmp_path, {"walk/a.mp4": "0" * 10_000}), max_unpacked_bytes=9_999)


@pytest.mark.parametrize(
    ("name", "message"), [("absent", "does not exist"), ("a.zip", "not a zip"), ("a.mp4", "Give a")]
)
def test_what_is_no_dataset_is_refused(tmp_path, name, message):
    touch(tmp_path, "a.zip", "a.mp4")
    with pytest.raises(DatasetError, match=message):
        read(tmp_path / name)


def test_the_public_sets_are_read_as_they_are(real_data):
    weizmann, kth = read(real_data / "weizmann"), read(real_data / "kth")
    assert (len(weizmann.clips), len({clip.subject for clip in weizmann.clips}), weizmann.notes) == (90, 9, ())
    assert all(clip.subject and clip.end_s for clip in kth.clips)
