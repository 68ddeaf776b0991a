"""Which inputs have all their results already, and what was found in them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.highlights import Highlighter
from boxless.scene_graphs.prediction.results import Outcome
from boxless.storage.digests import Digests, digest_of
from boxless.storage.documents import read_document, write_document
from boxless.storage.exported import RECORDS
from boxless.vocabulary import Vocabulary

FORMAT_VERSION = 1


class Finished:
    """An outcome is kept under a key of all that it depends on, and the content of its files."""

    def __init__(self, out: Path, vocabulary: Vocabulary) -> None:
        self._out, self._vocabulary = out, vocabulary
        self.digests = Digests(out / RECORDS / "digests")

    def digest(self, file: Path) -> str:
        """A file is read again only once it is touched."""
        return self.digests.of_file(str(file.absolute()))

    def find(self, key: str, files: Sequence[Path]) -> Outcome | None:
        """Give the outcome that was kept under this key, if its files are still as written."""
        with suppress(BoxlessError):
            kept = read_document(self._record(files), FORMAT_VERSION)
            if kept["key"] == digest_of(key, *map(self.digest, files)):
                shown = Highlighter(self._vocabulary, kept["faint"])
                shown.colours = dict(kept["colours"])
                events = [Event(**event) for event in kept["events"]]
                return Outcome(
                    **kept["outcome"] | {"was_finished": True}, events=events, highlighter=shown
                )
        return None

    def keep(self, key: str, files: Sequence[Path], outcome: Outcome) -> None:
        """Call this last, once all the `files` are written."""
        plain = outcome._asdict()
        events, shown = plain.pop("events"), plain.pop("highlighter")
        kept = {
            "key": digest_of(key, *map(self.digest, files)),
            "outcome": plain,
            "events": list(map(asdict, events)),
            "faint": shown.faint,
            "colours": list(shown.colours.items()),
        }
        write_document(kept, self._record(files), FORMAT_VERSION, indent=None)

    def _record(self, files: Sequence[Path]) -> Path:
        name = digest_of(str(files[0].relative_to(self._out)))
        return self._out / RECORDS / "finished" / f"{name}.json"
