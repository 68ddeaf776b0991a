"""What localization's stages share: they ask for each other's results by name, as plug-ins do.

A result may be named as its source's, `source_classes`, and under a similarity, `app/similarity`.
A source is prepared with the localizer of the target that uses it.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

from boxless.config.experiments import LocalizationExperiment
from boxless.core.errors import BoxlessError, require
from boxless.workflow.stages.stage import DatasetSize, Files, Settings, Stage

SHARDED = ("feature_maps", "windows", "regions", "train_patches", "test_patches")
# Under results/DATASET/localization/.
RESULTS = {
    **{name: f"annotations/{name}.parquet" for name in ("classes", "images", "labels", "truth")},
    **{name: f"{{localizer}}/{name}/{{{{}}}}" for name in SHARDED},
    **{name: f"{{localizer}}/{name}" for name in ("segmenter", "detector")},
    **{name: f"{{localizer}}/{{measure}}/{name}" for name in ("transfer_cues", "detector_cues")},
    **{name: f"{name}.parquet" for name in ("cooccurrence", "vocabulary_similarity")},
    "masks": "annotations/masks",
    "similarity": "{localizer}/{measure}/similarity.parquet",
    "parameters": "{localizer}/{measure}/parameters.json",
}
FROM_TRUTH = {"truth", "masks", "cooccurrence", "segmenter", "detector", "parameters"}


class LocalizationStage(Stage):
    """Its `cost` is for one image, at the published sizes."""

    reads: ClassVar[tuple[str, ...]] = ()  # names of results
    sections: ClassVar[tuple[str, ...]] = ()  # of the localizer's settings

    @cached_property
    def method(self) -> LocalizationExperiment:
        return self.config.method(self.dataset, self.wildcards["method"])

    @property
    def localizer(self) -> str:
        if "method" in self.wildcards:
            return self.method.localizer_name
        return self.wildcards.get("localizer") or self.config.localizer_name(self.dataset)

    def inputs(self) -> Files:
        return self.files(self.reads)

    def settings(self) -> Settings | None:
        return self.localizer_settings(self.sections) or None

    def frames_seen(self, size: DatasetSize) -> float:
        return size.training_videos + size.test_frames

    def files(self, results: Iterable[str]) -> Files:
        found = {}
        for result in results:
            measure, _, name = result.rpartition("/")
            require(own := name.removeprefix("source_"), RESULTS, "stage")
            dataset = self.dataset if own == name else self.config.source(self.dataset)
            measure = measure or self.wildcards.get("measure", "")
            path = "localization/" + RESULTS[own].format(localizer=self.localizer, measure=measure)
            is_sharded = own in SHARDED
            found[name] = self.sharded(path, dataset) if is_sharded else f"results/{dataset}/{path}"
        return found

    def component_files(self, results: Iterable[str]) -> Files:
        """Give the files that a matcher or a method asks for, none of which may hold the truth."""
        files = self.files(results)
        if seen := sorted(files.keys() & FROM_TRUTH):
            raise BoxlessError(
                f"No matcher or method may read '{seen[0]}', which comes from the dataset's true "
                f"boxes or masks. The source's is 'source_{seen[0]}'."
            )
        return files

    def localizer_settings(self, sections: Iterable[str]) -> Settings:
        if "method" in self.wildcards:
            values = self.method.localizer.model_dump(mode="json")
            values["seed"] += self.method.seed_of(self.wildcards.get("repeat", ""))
        else:
            values = self.config.localizer(self.localizer).model_dump(mode="json")
        return {name: values[name] for name in sections}
