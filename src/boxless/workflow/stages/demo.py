"""The stage that draws the demo's videos."""

from boxless.workflow.stages.stage import Settings, Stage


class RenderDemo(Stage):
    def settings(self) -> Settings:
        return dict(self.config.format(self.dataset).rendering)
