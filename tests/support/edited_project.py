"""A user's folder of videos and labels, and the edits that they make to it."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from video_files import write_video
from workflow_runs import run

from boxless.data.demo.palette import OBJECT_COLOURS, SHIRT

RESULTS = "results/own"
TARGET = f"{RESULTS}/sttran_full/partition.parquet"
SETTINGS = {"format": "table", "root": "data", "detector": "counted", "matcher": "by_label"}


class Project:
    """Videos 0.mp4 to 3.mp4, each with a book and a bag. `limit` leaves one out."""

    def __init__(self, folder):
        self.folder = folder

    def create(self):
        (self.folder / "results/weights").mkdir(parents=True)  # a file of the user's own, there
        (self.folder / "results/weights/scale").write_text("1")
        shutil.copy(Path(__file__).with_name("counting_plugins.py"), self.folder)
        own = SETTINGS | {"preset": "small", "shards": 1, "limit": 3}
        settings = {"plugins": ["counting_plugins"], "datasets": {"own": own}}
        (self.folder / "config.yaml").write_text(yaml.safe_dump(settings))
        self.root.mkdir()
        (self.root / "labels.csv").write_text("video,subject,predicate,object,split\n")
        for number in range(4):
            self.add_video(f"{number}.mp4")
        return self

    @property
    def settings(self):
        return yaml.safe_load((self.folder / "config.yaml").read_text())

    @property
    def root(self):
        return self.folder / self.settings["datasets"]["own"]["root"]

    def set(self, **changes):
        settings = self.settings
        settings["datasets"]["own"] |= changes
        (self.folder / "config.yaml").write_text(yaml.safe_dump(settings))

    def film(self, video, shift):
        pictures = np.full((15, 64, 128, 3), 255, np.uint8)
        for step, rgb in enumerate(pictures):
            rgb[6:58, 6 + step : 30 + step] = SHIRT
            rgb[4:24, 60 + shift : 84 + shift] = rgb[36:60, 100:124] = OBJECT_COLOURS["book"]
            rgb[36:60, 56:84] = OBJECT_COLOURS["bag"]
        write_video(self.root / video, pictures)

    def add_video(self, video):
        self.film(video, shift=2 * len(list(self.root.iterdir())))
        with (self.root / "labels.csv").open("a") as labels:
            labels.write(f"{video},person,holding,book,train\n{video},person,wearing,bag,train\n")

    def replace_video(self, video):
        with unseen(self.root / video):
            self.film(video, shift=30)

    def edit(self, video, column, value, thing=None):
        with unseen(file := self.root / "labels.csv"):
            rows = pd.read_csv(file)
            rows.loc[(rows.video == video) & (rows.object == (thing or rows.object)), column] = (
                value
            )
            rows.to_csv(file, index=False)

    def retrain_detector(self):
        with unseen(file := self.folder / "results/weights/scale"):
            file.write_text(str(int(file.read_text()) + 1))

    def edit_plugin(self):
        """Its `version` is forgotten."""
        file = self.folder / "counting_plugins.py"
        file.write_text(file.read_text().replace("float(scale)", "float(scale) * 2"))

    def repoint(self, video):
        """The video becomes a link to another."""
        (self.folder / "footage").mkdir(exist_ok=True)
        self.film(f"../footage/{video}", shift=21)
        (self.root / video).unlink()
        (self.root / video).symlink_to(f"../footage/{video}")

    def damage_features(self):
        for file in (self.folder / RESULTS).glob("proposals/*/*/features.f16"):
            with unseen(file), file.open("r+b") as stream:
                stream.write(b"<" * min(file.stat().st_size, 64))

    def keep_only_the_datasets_results(self):
        """As a copy of results/own in a new folder has it."""
        self.forget_snakemake()
        shutil.rmtree(self.folder / "results/.records", ignore_errors=True)

    def add_screenshot(self, number=1):
        (self.root / f"Screenshot {number}.png").write_bytes(b"not listed")

    def rename_root(self):
        self.root.rename(self.folder / "renamed")
        self.set(root="renamed")

    def forget_snakemake(self):
        shutil.rmtree(self.folder / ".snakemake", ignore_errors=True)

    def run(self, *arguments):
        """The number of frames `decoded`, and the lines noted as `detected` and `grounded`."""
        notes = {stage: self.folder / f"{stage}.txt" for stage in ("detected", "grounded")}
        logs = self.folder / RESULTS / "logs"
        shutil.rmtree(logs, ignore_errors=True)
        for file in notes.values():
            file.write_text("")
        run(self.folder, TARGET, *arguments)
        said = "".join(log.read_text() for log in logs.glob("frames/*"))
        decoded = sum(map(int, re.findall(r"Computed (\d+)", said)))
        return {"decoded": decoded} | {
            s: sorted(f.read_text().splitlines()) for s, f in notes.items()
        }

    def fresh_copy(self, folder):
        left_out = shutil.ignore_patterns("own", ".records", ".snakemake")
        return Project(shutil.copytree(self.folder, folder, ignore=left_out))


@contextmanager
def unseen(file):
    """An edit that keeps the file's time, as unpacking an archive may."""
    before = file.stat()
    yield
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
