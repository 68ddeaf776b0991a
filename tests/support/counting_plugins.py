"""A detector and a matcher that note all that they compute, in the working directory."""

from dataclasses import replace
from pathlib import Path

from boxless import Matcher, RequiredFile
from boxless.data.media.pictures import read_picture
from boxless.detection.detectors.pixels import PixelDetector


def note(stage, *names):
    with Path(f"{stage}.txt").open("a") as file:
        print(*names, file=file)


class CountedDetector(PixelDetector, name="counted"):
    weights: Path = Path("results/weights")

    def requirements(self, setting):
        return [RequiredFile(self.weights, "the test", f"{setting}.weights")]

    def load(self, vocabulary, device):
        detect, scale = super().load(vocabulary, device), (self.weights / "scale").read_text()

        def counted(picture):
            note("detected", picture.video, picture.frame)
            found = detect(picture)
            return replace(found, features=found.features * float(scale))

        return counted


class CountedByVideo(Matcher, name="by_video"):
    opens_pictures = True

    def evidence(self, frames):
        rows = frames.candidates.merge(frames.pictures)
        for label in rows[["video", "object_class"]].drop_duplicates().to_numpy():
            note("grounded", *label)
        shade = rows.path.map(lambda path: read_picture(Path(path)).mean() / 255)
        wording = rows.predicates.map(lambda words: 1 / len("".join(words)))
        return rows.assign(reliability=shade, score=wording + rows.object_x1 / 1000)


class CountedByLabel(CountedByVideo, name="by_label"):
    def question(self, subject, object_, predicates, vocabulary):
        return list(predicates)
