"""What planning reads of the user's folders."""

import os
from pathlib import Path

from boxless.core.requirements import RequiredFile
from boxless.workflow.runtime.user_files import UserFiles
from boxless.workflow.stages.stage import Stage


class ReadsAFolder(Stage):
    def requirements(self):
        return [RequiredFile(Path("boxes"), "a detector", "root")]


def test_a_folder_is_walked_once_a_run_and_the_next_run_sees_a_new_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("boxes").mkdir()
    walked, scan = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: walked.append(folder) or scan(folder))
    files, stage = UserFiles(), ReadsAFolder(None, "own")
    state = files.state(stage)
    assert files.state(stage) == state
    assert walked.count(Path("boxes")) == 1

    Path("boxes/dets.npy").touch()
    assert UserFiles().state(stage) != state
