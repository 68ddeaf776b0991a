"""What the checks have found so far."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler

from boxless.core.errors import BoxlessError
from boxless.core.requirements import Requirement


@dataclass
class Findings:
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # the run goes on, but loses something
    errors: list[str] = field(default_factory=list)  # the run would fail
    disk: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # bytes, by part

    def all_met(self, requirements: Iterable[Requirement]) -> bool:
        before = len(self.errors)
        for requirement in requirements:
            with self.noting():
                requirement.check()
        return len(self.errors) == before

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
