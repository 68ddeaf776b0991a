import os

from killed_writers import kill_while_writing

from boxless.storage.atomic import atomic_path


def test_nothing_is_inherited_from_a_killed_writer_with_the_same_process_id(tmp_path):
    kill_while_writing(tmp_path / "shard").rename(tmp_path / f".partial-{os.getpid()}-shard")
    with atomic_path(tmp_path / "shard") as partial:
        partial.mkdir(exist_ok=True)
        (partial / "whole").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["shard", "whole"]
