import json
import unicodedata
import zipfile
from datetime import time

import numpy as np
import openpyxl
import pytest
from pympi.Elan import Eaf

from pipeline.errors import DatasetError
from pipeline.learning.datasets import open_dataset
from pipeline.learning.datasets.columns import parse_columns
from rendering import write_video

STRETCHES = [("day 1.mp4", "walk", 0, 2), ("day 1.mp4", "bend", 2, 3.6)]
BORIS_8 = "Observation id,Source,Time offset (s),Media duration (s),FPS,Subject,Behavior,Behavior type"
MEDIA_LINE = '"#file:///D:/x/day 1.mp4 -- offset: 0, duration: 00:00:04.000 / 4.000 / 4000, ms per sample: 40.0"\n'


def region(label, start, end):
    return {"ranges": [{"start": start, "end": end}], "timelinelabels": [label]}


REGIONS = [region("walk", 1, 50), region("bend", 51, 90)]
FILES = {
    "words.csv": "Video,Behaviour,Start,End,Notes\nday 1,walk,0,2,\nday 1,bend,0:02,3.6,late\n",
    "units.csv": "File name;Action;startTime (ms);endTime (ms)\nDAY 1.MP4;walk;0;2000\nday 1.mp4;bend;2000;3600\n",
    "frames.csv": "clip,class,start_frame,end_frame\nday 1.mp4,walk,0,50\nday 1.mp4,bend,50,90\n",
    "duration.csv": "path,label,onset,duration\nday 1.mp4,walk,0,2\nday 1.mp4,bend,2,1.6\n",
    "day 1.csv": "Behavior,From,To\nwalk,0,2\nbend,2,3.6\n",
    "create-ml.json": json.dumps([dict(zip(("video", "label", "start", "end"), s, strict=True)) for s in STRETCHES]),
    "boris-7-aggregated.csv": (
        "Observation id,Media file,Total length,FPS,Subject,Behavior,Behavior type,Start (s),Stop (s),Duration (s)\n"
        "o,C:\\lab\\day 1.mp4,4,25,No focal subject,walk,STATE,0.000,2.000,2.000\n"
        "o,C:\\lab\\day 1.mp4,4,25,No focal subject,blink,POINT,1.000,1.000,NA\n"
        "o,C:\\lab\\day 1.mp4,4,25,No focal subject,bend,STATE,2.000,3.600,1.600\n"
    ),
    "boris-7-tabular.tsv": (
        "Observation id\to\n\nPlayer #1\t/lab/day 1.mp4\n\nTime offset (s)\t10.0\n\n"
        "Time\tMedia file path\tTotal length\tFPS\tSubject\tBehavior\tComment\tStatus\n"
        + "".join(
            f"{at}\t/lab/day 1.mp4\t4\t25\t\t{label}\t\t{status}\n"
            for at, label, status in [
                (10, "walk", "START"),
                (12, "bend", "START"),
                (12, "walk", "STOP"),
                (13.6, "bend", "STOP"),
            ]
        )
    ),
    "boris-8-second-file.csv": f"{BORIS_8},Start (s),Stop (s),Media file name\n"
    + "".join(
        f"o,player #1:/a.mp4;/day 1.mp4|player #2:/b.mp4,0,60.000;4.000|64.000,25;25|25,,{label},STATE,"
        f"{60 + start},{60 + end},/day 1.mp4\n"
        for _, label, start, end in STRETCHES
    ),
    "day 1.txt": (
        "moves\t\t00:00:00.000\t0.0\t00:00:02.000\t2.0\t00:00:02.000\t2.0\twalk\n"
        "moves\t\t00:00:02.000\t2.0\t00:00:03.600\t3.6\t00:00:01.600\t1.6\tbend\n"
    ),
    "elan-msec.txt": f"{MEDIA_LINE}\nmoves\t0\t2000\twalk\nmoves\t2000\t3600\tbend\n",
    "elan-many.txt": "m\t\t0.0\t2.0\t2.0\twalk\tday 1.eaf\nm\t\t2.0\t3.6\t1.6\tbend\tday 1.eaf\n",
    "elan-columns.txt": f"{MEDIA_LINE}Begin Time - msec\tEnd Time - msec\ta\tb\n0\t2000\twalk\n2000\t3600\t\tbend\n",
    "label-studio.json": json.dumps(
        [
            {
                "data": {"video": "/data/upload/3/0a1b2c3d-day_1.mp4"},
                "annotations": [
                    {"result": [{"value": region("run", 1, 9)}]},
                    {"result": [{"value": each} for each in REGIONS]},
                    {"result": [], "was_cancelled": True},
                ],
            }
        ]
    ),
    "label-studio-min.json": json.dumps([{"video": "/data/local-files/?d=x/day%201.mp4", "videoLabels": REGIONS}]),
}


@pytest.fixture
def folder(tmp_path):
    write_video(tmp_path / "day 1.mp4", np.zeros((2, 16, 16, 3), np.uint8))
    return tmp_path


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text, encoding="utf-8")
    with open_dataset(path, **options) as dataset:
        return dataset


def stretches(dataset):
    return [(clip.path.name, clip.label, clip.start_s, clip.end_s) for clip in dataset.clips]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("name", FILES)
def test_every_tool_gives_the_same_stretches_alone_in_a_folder_or_zipped(folder, name):
    dataset = read(folder / name, FILES[name])
    assert stretches(dataset) == STRETCHES
    assert {(clip.subject, clip.fps) for clip in dataset.clips} == {(None, None)}
    assert "read as" in dataset.notes[0]
    assert stretches(read(folder)) == STRETCHES
    with zipfile.ZipFile(folder / "set.zip", "w") as archive:
        archive.write(folder / name, f"study/{name}")
        archive.write(folder / "day 1.mp4", "study/videos/day 1.mp4")
    assert stretches(read(folder / "set.zip")) == STRETCHES


def test_an_elan_document_gives_its_independent_tiers_or_the_one_that_is_named(folder):
    document = Eaf()
    document.add_linked_file("file:///D:/x/sound.wav", mimetype="audio/x-wav")
    document.add_linked_file("file:///D:/x/day%201.mp4", "./day%201.mp4", "video/mp4", time_origin=500)
    document.add_tier("moves", part="Ann")
    document.add_annotation("moves", 1500, 3100, "bend")
    document.add_annotation("moves", 3200, 3300, "")
    document.add_linguistic_type("remark", "Symbolic_Association", timealignable=False)
    document.add_tier("manner", "remark", "moves")
    document.add_ref_annotation("manner", "moves", 2000, "slowly")
    document.to_file(path := folder / "notes.eaf")
    assert stretches(read(folder)) == STRETCHES[1:]
    assert read(path).clips[0].subject == "ann"
    assert stretches(read(path, columns={"label": "manner"})) == [("day 1.mp4", "slowly", 2, 3.6)]


def test_a_workbook_is_read_from_every_sheet_that_has_labels(folder):
    header = ["Video", "Behavior", "Start", "End", "Participant"]
    path = workbook(
        folder / "study.xlsx",
        About=[["Our study"]],
        One=[["Monday"], [], header, ["day 1.mp4", "walk", 0, time(0, 0, 2), 7]],
        Two=[header, ["day 1.mp4", "bend", "0:02", 3.6, 7]],
    )
    assert stretches(dataset := read(path)) == STRETCHES
    assert {clip.subject for clip in dataset.clips} == {"7"}
    assert "(About) was not used" in dataset.notes[-1]
    with pytest.raises(DatasetError, match="hours and minutes"):
        read(workbook(path, One=[header, ["day 1.mp4", "walk", time(0, 0), time(1, 15)]]))


def test_frames_are_counted_at_the_rate_that_is_given_without_retiming_the_video(folder):
    clip = read(folder / "a.json", FILES["label-studio.json"], fps=10).clips[1]
    assert (clip.start_s, clip.end_s, clip.fps) == (5, 9, None)


def test_a_list_of_paths_and_classes_names_them_by_a_map_or_by_their_folders(tmp_path):
    touch(tmp_path, "videos/walk/a b.avi", "videos/bend/a b.avi", "raw/x/1.jpg", "raw/x/2.jpg")
    dataset = read(tmp_path / "train.txt", "walk/a b.avi 0\nbend/a b.avi 1\n")
    assert [(clip.name, clip.label) for clip in dataset.clips] == [(f"videos/{x}/a b.avi", x) for x in ("walk", "bend")]
    assert read(tmp_path / "train.txt", "raw/x 2 1\n", fps=30).clips[0].label == "1"
    (tmp_path / "label_map.txt").write_text("stroll\nbow down\n")
    (clip,) = read(tmp_path / "train.txt", fps=30).clips
    assert (clip.path, clip.label, clip.fps) == (tmp_path / "raw/x", "bow down", 30)


def test_any_column_can_be_named(folder):
    path = folder / "a.csv"
    path.write_text('Datei,"Was, genau",label,Von,Bis\nday 1.mp4,walk,0,0,2\nday 1.mp4,bend,1,2,3.6\n')
    columns = parse_columns("path=datei, label=Was, genau,start=Von,end_s=Bis")
    assert stretches(dataset := read(path, columns=columns)) == STRETCHES
    assert "label = Was, genau, start_s = Von" in dataset.notes[0]
    assert read(path, columns=columns | {"end_s": ""}).clips[0].end_s is None
    for wrong, message in [({"end_s": "Ende"}, "no column is named 'Ende'"), ({"lable": "Was"}, "none of path")]:
        with pytest.raises(DatasetError, match=message):
            read(path, columns=columns | wrong)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "path,label,start_s,Bis\nday 1.mp4,walk,0,2\n", "the end_s, but one of these may be: Bis"),
        ("a.csv", "path,label,Von,end\nday 1.mp4,walk,0,2\n", "the start_s, but one of these may be: Von"),
        ("a.csv", "path,label,Von,Bis\nday 1.mp4,walk,0,2\nday 1.mp4,bend,2,3\n", "may be: Von, Bis"),
        ("a.csv", "video,action,behavior\nday 1.mp4,a,b\n", "two columns may be the label"),
        ("a.csv", "Datei,Was\nday 1.mp4,walk\n", "It has: Datei, Was"),
        ("a.csv", FILES["day 1.csv"], "does not say which video"),
        ("a.csv", FILES["boris-7-aggregated.csv"].replace("day 1", "day 0", 1), "several files in a row"),
        ("a.tsv", FILES["boris-7-tabular.tsv"].removesuffix("STOP\n") + "START\n", "no matching START or STOP"),
        ("a.txt", FILES["elan-msec.txt"].replace("offset: 0", "offset: 80"), "Use the .eaf"),
        ("a.txt", "a.mp4 1\nb.mp4 1 3\n", "line 2: a line needs a path and one class"),
        ("a.txt", "/x/walk/day 1.mp4 0\n/x/bend/day 1.mp4 1\n", "both may be day 1.mp4"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", '[{"data": {}, "annotations": [{"result": 1}]}]', "annotations.0.result"),
        ("a.eaf", "<a>", "not an ELAN document"),
        ("a.xlsx", "path,label", "not a spreadsheet"),
    ],
)
def test_what_is_unclear_is_refused_with_a_remedy(folder, name, text, message):
    with pytest.raises(DatasetError, match=message):
        read(folder / name, text)


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_however_they_are_stored(tmp_path, on_disk, typed):
    touch(tmp_path, unicodedata.normalize(on_disk, "marché/zoé.avi"))
    (tmp_path / "labels.csv").write_text(unicodedata.normalize(typed, "path,label\nmarché/zoé.avi,marché\n"))
    (clip,) = read(tmp_path).clips
    assert clip.path.is_file()


def test_a_missing_video_is_not_replaced_by_its_namesake_in_another_folder(tmp_path):
    touch(tmp_path, "bend/a.mp4")
    assert read(tmp_path / "a.csv", "path,label\nwalk/a.mp4,walk\n").clips[0].path == tmp_path / "walk/a.mp4"


def test_label_folders_count_before_a_stray_table(tmp_path):
    touch(tmp_path, "walk/a.mp4", "bend/b.mp4", "labels.txt")
    (tmp_path / "results.csv").write_text("file,label\nwalk/a.mp4,run\n")
    assert [clip.label for clip in read(tmp_path).clips] == ["bend", "walk"]
    assert "name it labels.csv" in read(tmp_path).notes[0]


def test_folders_of_frames_are_clips_that_need_a_rate(tmp_path):
    touch(tmp_path, *(f"{clip}/{n}.png" for clip in ("run", "walk/ann", "walk/bob") for n in (1, 2)))
    clips = read(tmp_path, fps=10).clips
    assert [(c.name, c.label, c.fps) for c in clips] == [
        (n, n.split("/")[0], 10) for n in ("run", "walk/ann", "walk/bob")
    ]
    with pytest.raises(DatasetError, match="Set fps"):
        read(tmp_path)
