"""`--logger boxless`. Snakemake finds a plug-in by the name of its package."""

from boxless.workflow.terminal.handler import LogHandler, LogHandlerSettings

__all__ = ["LogHandler", "LogHandlerSettings"]
