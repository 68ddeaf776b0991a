"""Labels from BORIS and ELAN. Each video has 10 frames a second, and lasts 12 s."""

import csv
import shutil

import openpyxl
import pytest
from annotation_files import read, records
from coded_files import (
    THERE,
    aggregated,
    eaf,
    old_aggregated,
    old_tabular,
    spans_of,
    tabular,
    with_videos,
)

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.data.formats.table import LabelTable
from boxless.workflow.runtime.user_files import whole_paths
from boxless.workflow.stages.annotations import Annotations

STATES = [
    ("a.mp4", "person", "holding", "cup", 1, 7.125),
    ("a.mp4", "person", "drinking from", "cup", 4.5, 9),
    ("a.mp4", "person", "holding", "cup", 7.125, 8),
    ("b.mp4", "dog", "next to", "traffic light", 0, 3.25),
    ("b.mp4", "person", "falling", "", 2, 5),
]
EVENTS = [*STATES, ("b.mp4", "person", "touching", "book", 8.5, 8.5)]
PLAIN = ["video", "subject", "predicate", "object", "start", "end"]
MEANINGS = "name,subject,predicate,object,ignore"
A = f'MEDIA_URL="file:///{THERE}a.mp4"'


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return with_videos(tmp_path_factory.mktemp("videos"))


@pytest.fixture
def root(videos, tmp_path):
    shutil.copytree(videos, tmp_path / "study")
    (tmp_path / "study/labels").mkdir()
    return tmp_path / "study"


def save(path, rows, delimiter=",", number="{:.3f}".format, encoding="utf-8"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        return book.save(path)
    with path.open("w", newline="", encoding=encoding) as file:
        cells = ([number(c) if isinstance(c, float) else c for c in row] for row in rows)
        return csv.writer(file, delimiter=delimiter).writerows(cells)


def mean(root, *lines):
    (root / "behaviours.csv").write_text("\n".join([MEANINGS, *lines]))


def tables(root):
    """The weak labels, frames, spans and words, whatever the order of the rows that gave them."""
    found = LabelTable().read(root)
    labels = records(found.labels.table.drop(columns="label"))
    pairs = sorted([sorted(c) if isinstance(c, list) else c for c in row] for row in labels)
    frames = sorted(records(found.frames.table))
    assert pairs
    return pairs, frames, sorted(records(found.spans.table)), found.vocabulary


def as_plain(root, events, header=PLAIN):
    save(root / "labels.csv", [header, *events])
    found = tables(root)
    (root / "labels.csv").unlink()
    return found


@pytest.fixture(scope="module")
def expected(videos):
    return as_plain(videos, EVENTS)


def fault(root):
    with pytest.raises(BoxlessError) as caught:
        read("table", root)
    return str(caught.value).replace(f"{root}/", "")


def with_comma(number):
    return f"{number:g}".replace(".", ",")


@pytest.mark.parametrize("layout", [aggregated, tabular, old_aggregated])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("labels.csv", {}),
        ("labels.tsv", {"delimiter": "\t"}),
        ("labels.xlsx", {}),
        ("labels/saved.CSV", {"delimiter": ";", "number": with_comma, "encoding": "utf-8-sig"}),
        ("labels/saved.txt", {"delimiter": "\t", "number": with_comma, "encoding": "utf-16"}),
    ],
)
def test_an_export_of_boris_equals_the_plain_table(root, layout, name, options, expected, caplog):
    save(root / name, layout(EVENTS), **options)
    assert tables(root) == expected
    assert "not used" not in caplog.text


@pytest.mark.parametrize("layout", [aggregated, tabular, old_tabular])
@pytest.mark.parametrize("offset", [3600.5, -2])
def test_each_observation_may_have_its_own_file_and_time_offset(root, layout, offset, expected):
    save(root / "labels/a.tsv", layout(EVENTS[:3], offset), "\t")
    save(root / "labels/b.xlsx", layout(EVENTS[3:], 1))
    (root / "labels/~$b.xlsx").write_text("a lock")
    assert tables(root) == expected


def test_a_row_with_no_time_offset_has_its_observations(root):
    rows = aggregated(STATES, offset=1.5)
    rows[1][rows[0].index("Time offset (s)")] = ""
    save(root / "labels.csv", rows)
    assert spans_of(root) == sorted(STATES)


def test_a_state_is_paired_as_it_is_spelt_or_else_in_any_case(root):
    events = [("a.mp4", "cat", "s", "", 1, 4), ("a.mp4", "cat", "S", "", 2, 3), STATES[3]]
    rows = tabular(events)
    rows[-1][rows[0].index("Behavior")] = "Next to"
    save(root / "labels.csv", rows)
    mean(root, "s,,sitting,,", "S,,staring,,")
    cats = [("a.mp4", "cat", "sitting", "", 1, 4), ("a.mp4", "cat", "staring", "", 2, 3)]
    assert spans_of(root) == [*cats, STATES[3]]


def test_tabular_rows_may_be_sorted_in_any_order(root):
    header, *rows = tabular(EVENTS)
    save(root / "labels.csv", [header, *reversed(rows)])
    assert spans_of(root) == sorted(STATES)


@pytest.mark.parametrize("layout", [aggregated, tabular])
def test_the_clock_runs_on_through_the_files_of_an_observation(root, layout):
    events = [("person", "holding", "cup", 10, 15), ("person", "holding", "book", 20, 21.5)]
    save(root / "labels.csv", layout([("a.mp4;b.mp4", *event) for event in events]))
    assert spans_of(root) == [
        ("a.mp4", "person", "holding", "cup", 10, 12),
        ("b.mp4", "person", "holding", "book", 8, 9.5),
        ("b.mp4", "person", "holding", "cup", 0, 3),
    ]


@pytest.mark.parametrize("layout", [aggregated, tabular])
def test_an_observation_may_play_many_files(root, layout):
    files = ";".join([*(f"chapter {n}.mp4" for n in range(40)), "b.mp4"])
    rows = layout([(files, "person", "holding", "cup", 481, 483)])
    save(root / "labels.csv", [rows[0], *(["day 1", *row[1:]] for row in rows[1:])])
    assert spans_of(root) == [("b.mp4", "person", "holding", "cup", 1, 3)]


def test_an_old_export_of_several_files_is_refused_since_its_times_cannot_be_placed(root):
    save(root / "labels.csv", old_aggregated(EVENTS[:1], total=20.0))
    assert "row 2: its observation lasts 20 s and a.mp4 only 12.00 s" in fault(root)


def test_the_faults_of_labels_csv_name_the_users_own_file_and_row(root):
    save(root / "labels/one.csv", aggregated([EVENTS[0], ("b.mp4", "a", "on", "c", 3, 50)]))
    save(root / "labels/two.csv", tabular([("c.mp4", "person", "holding", "cup", 1, 2)]))
    (root / "a.eaf").write_text(eaf({"acts": [("person holding cup", 2.5, 40)]}, A))
    one, two, three = fault(root).splitlines()
    assert one == "labels/one.csv, row 3: the end is 50 s, but b.mp4 ends at 12.00 s."
    assert two.startswith("labels/two.csv, row 2: there is no file 'c.mp4'")
    assert three.startswith("a.eaf, tier 'acts' at 2.500 s: the end is 40 s")


@pytest.mark.parametrize(("lost", "cause"), [(1, "no START"), (2, "no STOP")])
def test_an_unpaired_state_is_named(root, lost, cause):
    rows = tabular(EVENTS[:1])
    del rows[lost]
    save(root / "labels.csv", rows)
    assert f"labels.csv, row 2: 'holding' has {cause}" in fault(root)


def test_a_live_observation_is_refused(root):
    header, row = old_aggregated(EVENTS[:1])
    save(root / "labels.csv", [header, [*row[:3], "LIVE", *row[4:]]])
    assert "row 2: it has no media file" in fault(root)


def test_an_independent_variable_gives_the_split_and_others_are_named(root, caplog):
    header, *rows = aggregated(STATES)
    rows = [[*row, "test" if row[0] == "b.mp4" else "", "wet"] for row in rows]
    save(root / "labels.csv", [[*header, "Split", "Weather"], *rows])
    frames = read("table", root).frames
    assert set(records(frames, "video", "split")) == {("a.mp4", "train"), ("b.mp4", "test")}
    assert "these columns are not used: weather." in caplog.text


def test_files_of_elan_equal_the_plain_table(root):
    expected = as_plain(root, STATES)
    hands = [("Person holding a cup", 1, 7.125), ("person holding cup", 7.125, 8)]
    tiers = {"hands": hands, "person drinking from cup": [("", 4.5, 9)]}
    (root / "labels/first.eaf").write_text(eaf(tiers, 'MEDIA_URL="file:///a.wav"', A))
    tiers = {"one": [("next to", 0, 3.25)], "two": [("falling", 2, 5)]}
    who, what = {"one": "Dog", "two": "person"}, {"what": [("traffic light", 1)]}
    (root / "b.eaf").write_text(eaf(tiers, participants=who, dependents=what))
    assert tables(root) == expected


def test_elans_link_decides_the_video_and_its_offset(root, caplog):
    with_videos(root, "videos/day 2/a.mp4")
    tiers, found = {"acts": [("person holding cup", 1, 2)]}, ("person", "holding", "cup")
    for file, link in [
        ("videos/day 2/x.eaf", f'{A} RELATIVE_MEDIA_URL="./a.mp4"'),
        ("labels/x.eaf", 'MEDIA_URL="file:///D:/day 2/a.mp4" RELATIVE_MEDIA_URL="../../a.mp4"'),
        ("labels/x.eaf", 'MEDIA_URL="file:///D:/day%202/a.mp4"'),
    ]:
        (root / file).write_text(eaf(tiers, f'{link} TIME_ORIGIN="1500"', 'MEDIA_URL="b.mp4"'))
        assert spans_of(root) == [("videos/day 2/a.mp4", *found, 2.5, 3.5)]
        (root / file).unlink()
    assert "are a second view: b.mp4." in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<ANNOTATION_DOC", "a.eaf cannot be read as a file of ELAN"),
        (eaf({"acts": [("person holding cup", None, None)]}), "'person holding cup' has no time"),
        (eaf({"acts": []}), "There is no event to read in a.eaf"),
    ],
)
def test_a_faulty_file_of_elan_is_named(root, text, cause):
    (root / "a.eaf").write_text(text)
    assert cause in fault(root)


def test_unclear_names_give_a_mapping_to_start_from_which_then_serves(root, caplog):
    events = [
        ("a.mp4", "Rex", "drk", "None", 1, 3),
        ("a.mp4", "Rex", "sniffing", "Bo|left", 2, 6),
        ("a.mp4", "Bo", "drk", "None", 2, 4),
        ("a.mp4", "No focal subject", "=noise", "", 0, 9),
    ]
    save(root / "labels.csv", aggregated(events))
    faults, starter = fault(root).split("\n\n")
    assert "labels.csv, row 2: the name 'drk' does not say its triplet." in faults
    assert "row 3: the object of 'sniffing' could be Bo or left." in faults
    assert starter.splitlines() == [
        *(MEANINGS, "Rex,rex,,,", "Bo,bo,,,", "No focal subject,,,,"),
        *("drk,,,,", "sniffing,,,,", "left,,,left,", "'=noise,,,,"),
    ]
    (root / "behaviours.csv").write_text(starter)
    assert "'drk' does not say its triplet" in fault(root)

    dogs = "Rex,dog,,,", "bo,dog,,,"
    mean(root, *dogs, "drk,,drinking from,bowl,", "left,,,,", "'=noise,,,,yes", "lost,,a,b,")
    plain = [
        ("a.mp4", "dog", "drinking from", "bowl", 1, 3, "rex", ""),
        ("a.mp4", "dog", "sniffing", "dog", 2, 6, "rex", "bo"),
        ("a.mp4", "dog", "drinking from", "bowl", 2, 4, "bo", ""),
    ]
    assert tables(root) == as_plain(root, plain, [*PLAIN, "subject_id", "object_id"])
    assert "leaves out these events: 1 × =noise." in caplog.text
    assert "names that no event needs: lost." in caplog.text


@pytest.mark.parametrize(
    ("names", "meanings", "triplets"),
    [
        (("mouse", "sniffing cup", ""), [], [("mouse", "sniffing", "cup")]),
        (("No focal subject", "dog chasing ball", ""), [], [("dog", "chasing", "ball")]),
        (("Ann", "person holding cup", ""), [], [("person", "holding", "cup")]),
        (("person #2", "in_front_of", "cup #1"), [], [("person", "in_front_of", "cup")]),
        (("mouse", "wall rearing", ""), [], "does not say its triplet"),
        (("mouse", "holding cup", "left"), [], "could be cup or left"),
        (("", "walking", ""), [], "'walking' has no subject"),
        (("", "walking", ""), ["walking,cat,,,"], [("cat", "walking", "")]),
        (("cat", "walking", "fast"), ["Modifier #1,,,,yes"], [("cat", "walking", "")]),
        (("cat", "eating", "fish"), ["Modifier #1,,,,"], [("cat", "eating", "fish")]),
        (("cat", "holding", "None"), [], "row 2: it has no object: holding what?"),
        (("cat", "holding", "None"), ["holding,,,no object,"], [("cat", "holding", "")]),
        (("cat", "pose", "sit"), ["sit,,sitting,,"], [("cat", "sitting", "")]),
        (("cat", "S", ""), ["s,,sitting,,", "S,,standing,,"], [("cat", "standing", "")]),
        (("cat", "s", ""), ["s,,sitting,,", "s,,standing,,"], "row 3: 's' has another meaning"),
        (("a", "on", "b,c"), ["b,,,b,", "c,,,c,"], [("a", "on", "b"), ("a", "on", "c")]),
    ],
)
def test_what_names_mean(root, names, meanings, triplets):
    save(root / "labels.csv", aggregated([("a.mp4", *names, 1, 2)]))
    if meanings:
        mean(root, *meanings)
    if isinstance(triplets, str):
        assert triplets in fault(root)
    else:
        assert spans_of(root) == [("a.mp4", *each, 1, 2) for each in triplets]


def test_a_tier_may_give_the_subject_or_the_predicate_or_be_ignored(root):
    speech = [(f"word {n}", n / 10, n / 10 + 0.1) for n in range(60)]
    tiers = {"Ann": [("holding cup", 1, 2)], "gaze": [("door", 3, 4)], "speech": speech}
    (root / "a.eaf").write_text(eaf(tiers, A))
    names = [row.split(",")[0] for row in fault(root).split("\n\n")[1].splitlines()]
    assert names == ["name", "Ann", "holding cup", "gaze", "door", "speech"]
    mean(root, "Ann,person,,,", "gaze,person,looking at,,", "speech,,,,yes")
    assert spans_of(root) == [
        ("a.mp4", "person", "holding", "cup", 1, 2),
        ("a.mp4", "person", "looking at", "door", 3, 4),
    ]


def test_doubtful_readings_are_named(root, caplog):
    save(root / "labels/one.csv", aggregated([("a.mp4", "Ann", "holding", "cup", 1, 2)]))
    (root / "labels/two.eaf").write_text(eaf({"acts": [("person holding cup", 1, 2)]}, A))
    (root / "b.eaf").write_text(eaf({"acts": []}))
    (root / "labels/three.ods").touch()
    read("table", root)
    for words in ("behaviours.csv: ann.", "true: a.mp4.", "view: b.mp4.", "labels/three.ods."):
        assert words in caplog.text


def test_a_table_of_labels_is_read_alone_and_the_others_are_named(root, caplog):
    (root / "a.eaf").write_text(eaf({"acts": [("person holding pen", 1, 2)]}, A))
    assert "pen" not in as_plain(root, STATES)[-1].classes
    assert f"labels.csv is read, and not {root}/a.eaf." in caplog.text


def test_the_stage_watches_every_file_that_is_read(root):
    files = [root / name for name in ("labels/day 1/a.tsv", "b.eaf", "Behaviors.xlsx")]
    (root / "labels/day 1").mkdir()
    for file in [*files, root / "b.pfsx", root / "._b.eaf"]:
        file.touch()
    config = Config.load(overrides={"datasets": {"study": {"format": "table", "root": str(root)}}})
    assert whole_paths(Annotations(config, "study").requirements()) == files


def test_a_corrected_frame_stays_labelled(root, caplog):
    save(root / "labels.csv", aggregated([("a.mp4", "dog", "holding", "cup", 1, 2)]))
    header = ["video", "frame", "subject", "object", "verdict"]
    save(root / "fixes.csv", [header, ["a.mp4", 12, "dog", "cup", "wrong"]])
    assert LabelTable().corrected_frames(root, [root / "fixes.csv"]) == {"a.mp4": [12]}
    assert not caplog.text
