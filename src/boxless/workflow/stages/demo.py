"""The stage that draws the demo's videos."""

from typing import cast

from boxless.data.formats.demo import Demo
from boxless.workflow.stages.stage import Settings, Stage


class RenderDemo(Stage):
    def settings(self) -> Settings:
        return dict(cast(Demo, self.config.format(self.dataset)).rendering)
