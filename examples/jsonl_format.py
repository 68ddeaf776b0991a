"""A dataset format: videos/, and a clips.jsonl with a line for each video.

    {"video": "a.mp4", "split": "train", "frames": {"12": [["person", "cup", ["holding"]]]}}

A label may end with its subject's and its object's box, which are for scoring alone.
"""

import json
from pathlib import Path

from boxless import DatasetFormat, Label, Reading


class JsonLines(DatasetFormat, name="jsonl"):
    annotation_sets = (("clips.jsonl",),)
    media_folders = ("videos",)

    def read(self, root: Path) -> Reading:
        reading = Reading()
        for line in (root / "clips.jsonl").read_text(encoding="utf-8").splitlines():
            clip = json.loads(line)
            labels = {int(n): [Label(*each) for each in own] for n, own in clip["frames"].items()}
            video = clip["video"]
            reading.add_clip(video, clip["split"], labels, video_file=f"videos/{video}")
        return reading
