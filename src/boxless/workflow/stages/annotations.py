"""The stage that converts a dataset to tables."""

from collections.abc import Sequence
from pathlib import Path

from boxless.core.components import Cost
from boxless.core.requirements import RequiredFile, Requirement
from boxless.data.format import DatasetFormat
from boxless.workflow.stages.stage import Files, Memory, Settings, Stage, existing_files


class Annotations(Stage):
    version = 6
    memory = Memory(1000, 13)

    def inputs(self) -> Files:
        own = self.config.annotations(self.dataset)
        return {"files": [own.root] if own.format.rendered_to else existing_files(self._files())}

    def settings(self) -> Settings:
        """Corrections count only where they change the labelled frames, which is seldom."""
        own = self.config.annotations(self.dataset)
        settings: Settings = {"annotations": own.model_dump(mode="json")}
        files = own.correction_files
        if files and (frames := own.format.corrected_frames(own.root, files)):
            settings["annotations"]["correction_files"] = list(map(str, files))
            settings["corrected_frames"] = frames
        return settings

    def requirements(self) -> list[Requirement]:
        if self.config.format(self.dataset).rendered_to:
            return []
        name = str(self.config.dataset(self.dataset).format)
        return [*self._files(), *self.config.requirements(DatasetFormat, name, self.dataset)]

    def media_folders(self) -> Sequence[Path]:
        """Boxes follow the sizes of the pictures."""
        own, setting = self.config.annotations(self.dataset), f"datasets.{self.dataset}.root"
        return () if own.format.rendered_to else own.format.found_media(own.root, setting)

    @property
    def cost(self) -> Cost:
        return self.config.format(self.dataset).cost

    def _files(self) -> Sequence[RequiredFile]:
        own = self.config.annotations(self.dataset)
        return own.format.required_files(own.root, f"datasets.{self.dataset}.root")
