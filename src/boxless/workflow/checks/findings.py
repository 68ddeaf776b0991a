"""What the checks have found so far."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler

from boxless.core.errors import BoxlessError

LISTED = 50  # of one kind: a folder that is wholly absent would fill the screen


@dataclass
class Findings:
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # the run goes on, but loses something
    errors: list[str] = field(default_factory=list)  # the run would fail

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Record the block's error and its logged warnings, and go on."""
        logger, logged = logging.getLogger("boxless"), BufferingHandler(capacity=10_000)
        logged.setLevel(logging.WARNING)
        logger.addHandler(logged)
        try:
            yield
        except (BoxlessError, OSError) as error:
            self.errors.append(str(error))
        finally:
            logger.removeHandler(logged)
            self.warnings += [record.getMessage() for record in logged.buffer]

    def __str__(self) -> str:
        kinds = {"": self.facts, "warning: ": self.warnings, "error: ": self.errors}
        blocks = ["\n".join(kind + text for text in dict.fromkeys(kinds[kind])) for kind in kinds]
        verdict = "The run would fail." if self.errors else "Nothing found would stop the run."
        return "\n\n".join(filter(None, [*blocks, verdict]))


def listing(heading: str, items: Sequence[str]) -> str:
    more = [f"and {len(items) - LISTED:,} more"] if len(items) > LISTED else []
    return "\n  ".join([f"{heading} ({len(items):,}):", *items[:LISTED], *more])
