"""The store of keyed work, on arrays that tell their own name and version."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from edited_project import unseen
from hypothesis import given
from hypothesis import strategies as st

from boxless.core.errors import BoxlessError
from boxless.storage import digests
from boxless.storage.arrays import MANIFEST, note_maker
from boxless.storage.digests import Digests
from boxless.storage.image_arrays import ImageArrays, write_kept_arrays
from boxless.storage.kept import INDEX, KEPT, SHARD, Store
from boxless.storage.shards import in_shard, shard_names
from boxless.workflow.runtime.keeping import forget

VERSIONS = st.dictionaries(st.sampled_from("0123456789"), st.integers(0, 1), min_size=1)


def run_shards(stage, versions, shards, origins=None):
    """The names that were computed."""
    computed = []

    def compute(names):
        computed.extend(names)
        return [{"value": np.array([int(name), versions[name]])} for name in names]

    for shard in shard_names(shards):
        store = Store(stage / KEPT, shard, origins=origins)
        keys = {name: store.key(v) for name, v in sorted(versions.items()) if in_shard(name, shard)}
        write_kept_arrays(keys, compute, stage / shard, store)
        store.keep({SHARD: stage / shard})
    return sorted(computed)


@given(st.lists(st.tuples(VERSIONS, st.integers(1, 3)), min_size=2, max_size=4))
def test_only_what_changed_is_computed_and_the_result_is_always_right(runs):
    latest = {}
    with tempfile.TemporaryDirectory() as scratch:
        for versions, shards in runs:
            computed = run_shards(Path(scratch), versions, shards)
            changed = {name for name, version in versions.items() if latest.get(name) != version}
            assert versions.keys() - latest.keys() <= set(computed) <= changed
            assert len(computed) == len(set(computed))
            stored = ImageArrays([Path(scratch, shard) for shard in shard_names(shards)], "value")
            assert {name: row.tolist() for name, row in stored.items()} == {
                name: [int(name), version] for name, version in versions.items()
            }
            latest |= versions


def test_a_file_is_read_again_only_once_it_is_touched(tmp_path, monkeypatch):
    read, digest = [], digests.file_digest
    monkeypatch.setattr(digests, "SETTLING_NS", 0)
    monkeypatch.setattr(digests, "file_digest", lambda path: read.append(path) or digest(path))
    (file := tmp_path / "video").write_text("one")
    first = Digests(tmp_path / "digests")
    before = first(file)
    first.save()
    assert Digests(tmp_path / "digests").changes(tmp_path) == {}
    assert len(read) == 1

    stamp = file.stat()
    while file.stat().st_ctime_ns == stamp.st_ctime_ns:  # the disk's clock is coarse
        file.write_text("two")
        os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert Digests(tmp_path / "digests").changes(tmp_path) == {str(file): digest(file)}
    assert digest(file) != before


def test_forcing_a_job_beside_the_shards_spares_their_work(tmp_path):
    run_shards(tmp_path, {"1": 0}, shards=1)
    forget(tmp_path / "quality.csv")
    assert run_shards(tmp_path, {"1": 0}, shards=1) == []
    forget(tmp_path / "1-of-1")
    assert run_shards(tmp_path, {"1": 0}, shards=1) == ["1"]


def test_merging_digests_does_not_bury_what_a_job_saved_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "SETTLING_NS", 0)
    (file := tmp_path / "features").write_text("one")
    for _ in range(2):
        (earlier := Digests(tmp_path / "digests"))(file)
        earlier.save()
        file.write_text(file.read_text() + "more")
    run, job = Digests(tmp_path / "digests"), Digests(tmp_path / "digests")
    expected = job(file)
    job.save()
    run.save(merging=True)
    monkeypatch.setattr(digests, "file_digest", lambda _: "read again")
    assert Digests(tmp_path / "digests")(file) == expected


def damage(file):
    """Other bytes, of the same length and time."""
    with unseen(file), file.open("r+b") as stream:
        stream.write(b"<<")


def forget_field(file, name):
    content = json.loads(file.read_text())
    del content[name]
    file.write_text(json.dumps(content))


def test_a_damaged_array_is_never_read_and_is_made_again(tmp_path):
    run_shards(tmp_path, {"1": 0, "2": 0}, shards=1)
    damage(tmp_path / "1-of-1/value.f16")
    with pytest.raises(BoxlessError, match=r"value\.f16 is missing or damaged"):
        ImageArrays(tmp_path / "1-of-1", "value")
    assert run_shards(tmp_path, {"1": 0, "2": 0}, shards=1) == ["1", "2"]
    assert ImageArrays(tmp_path / "1-of-1", "value")["1"].tolist() == [1, 0]


def test_an_array_of_format_2_opens_and_gains_a_checksum(tmp_path):
    run_shards(tmp_path, {"1": 0}, shards=1)
    forget_field(tmp_path / "1-of-1" / MANIFEST, "checksums")
    assert ImageArrays(tmp_path / "1-of-1", "value")["1"].tolist() == [1, 0]
    note_maker(tmp_path / "1-of-1", {"rule": "windows"})
    damage(tmp_path / "1-of-1/value.f16")
    with pytest.raises(BoxlessError, match="damaged"):
        ImageArrays(tmp_path / "1-of-1", "value")


def test_work_of_another_commit_or_other_code_is_not_mixed_in(tmp_path):
    run_shards(tmp_path, {"1": 0}, 1, {"hub model a/b": "old"})
    assert run_shards(tmp_path, {"1": 0, "2": 0}, 1, {"hub model a/b": "new"}) == ["1", "2"]


def test_work_of_format_2_is_reused_and_tied_to_the_origins_of_that_run(tmp_path):
    run_shards(tmp_path, {"1": 0, "2": 0}, 1)
    forget_field(*(tmp_path / KEPT).glob(f"*/{INDEX}"), "origins")
    assert run_shards(tmp_path, {"1": 0}, 1, {"hub model a/b": "old"}) == []
    assert run_shards(tmp_path, {"2": 0}, 1, {"hub model a/b": "new"}) == ["2"]


def test_a_link_to_another_file_of_the_same_size_and_times_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "SETTLING_NS", 0)
    for name in "ab":
        (tmp_path / name).write_text(name)
    real_stat, times = os.stat, {"st_mtime_ns": 1, "st_ctime_ns": 1}
    monkeypatch.setattr(os, "stat", lambda *a, **k: os.stat_result(real_stat(*a, **k), times))
    seen, link = Digests(tmp_path / "digests"), tmp_path / "link"
    for name in "ab":
        link.unlink(missing_ok=True)
        link.symlink_to(name)
        assert seen(link) == digests.file_digest(tmp_path / name)
