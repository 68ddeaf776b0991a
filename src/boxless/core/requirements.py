"""A job declares what it needs from outside, so that a lack stops the run before any long job."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import NoReturn

from boxless.core.errors import BoxlessError
from boxless.core.hub import (
    CONFIG,
    UNREACHABLE,
    config_of,
    described,
    hub_fault,
    revision_of,
    revisions_of,
)
from boxless.core.paths import as_path

# A model needs one file of each such group.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
WEIGHT_INDEXES = tuple(f"{name}.index.json" for name in WEIGHTS)
IMAGE_PROCESSOR = ("preprocessor_config.json", "processor_config.json")
TOKENIZER = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "sentencepiece.bpe.model")
MODEL_VERSIONS = {"siglip": 2}  # by `model_type`; version 1 resized its pictures otherwise


@dataclass(frozen=True)
class RequiredFile:
    path: Path
    origin: str  # completes "It comes from ..."
    setting: str  # the dotted name of the setting that points to it
    instead: str = ""  # how to do without it
    by_frame: bool = False  # a folder, of which a frame depends on its own files alone

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", as_path(self.path))  # a plug-in may give text

    def check(self) -> None:
        if not self.path.exists():
            raise BoxlessError(
                f"{self.path} is missing. It comes from {self.origin}. "
                f"The setting {self.setting} points to it. {self.instead}".rstrip()
            )


@dataclass(frozen=True)
class RequiredModel:
    name: str  # on the Hugging Face hub, or a folder
    setting: str
    companions: tuple[tuple[str, ...], ...] = ()  # beside its config.json and its weights
    instead: str = ""

    @property
    def revision(self) -> str | None:
        """The hub's libraries take this commit as their `revision`. A folder has None."""
        return revision_of(self.name)

    def check(self) -> None:
        """Each file must be in the folder, in the hub's cache, or within reach. None is loaded."""
        self._find([CONFIG], f"has no {CONFIG}")
        weightless = f"has a {CONFIG} but no weights, such as"
        weights = self._find([*WEIGHTS, *WEIGHT_INDEXES], f"{weightless} {WEIGHTS[0]}")
        for shard in self._shards(weights) if weights in WEIGHT_INDEXES else ():
            self._find([shard], f"{weightless} {shard}")
        for files in self.companions:
            self._find(files, f"has no {files[0]}")

    def _find(self, files: Sequence[str], fault: str) -> str:
        """It gives one of the `files` that the model has. The hub is asked only if none is here."""
        try:
            found = next(chain(filter(self._is_here, files), filter(self._is_on_hub, files)), None)
        except Exception as error:  # the hub's errors have no common base
            self._refuse(f"{fault} on this machine. {hub_fault(error) or UNREACHABLE}")
        return found or self._refuse(f"{fault}.")

    def _is_here(self, file: str) -> bool:
        if Path(self.name).is_dir():
            return Path(self.name, file).is_file()
        from huggingface_hub import try_to_load_from_cache  # here, since planning must stay quick

        return isinstance(try_to_load_from_cache(self.name, file, revision=self.revision), str)

    def _is_on_hub(self, file: str) -> bool:
        from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

        if Path(self.name).is_dir():
            return False
        try:
            get_hf_file_metadata(hf_hub_url(self.name, file, revision=self.revision))
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            raise
        except errors.HfHubHTTPError as error:
            # A mirror's 404 lacks the header by which the library knows a missing file.
            if error.response.status_code == HTTPStatus.NOT_FOUND:
                return False
            raise
        return True

    def _shards(self, index: str) -> list[str]:
        from huggingface_hub import hf_hub_download

        path = Path(self.name, index)
        if not path.is_file():
            path = Path(hf_hub_download(self.name, index, revision=self.revision))
        return sorted(set(json.loads(path.read_bytes())["weight_map"].values()))

    def _refuse(self, fault: str) -> NoReturn:
        raise BoxlessError(
            f"The model {described(self.name)} {fault} The setting {self.setting} names it, and "
            f"also takes a folder with all of its files. {self.instead}".rstrip()
        )


Requirement = RequiredFile | RequiredModel


def required_revisions(needed: Iterable[Requirement]) -> dict[str, str]:
    """The result has the commit of each hub model among them."""
    return revisions_of(each.name for each in needed if isinstance(each, RequiredModel))


def model_versions(needed: Iterable[Requirement]) -> list[int]:
    """The keys of work gain these numbers from models in MODEL_VERSIONS, and none from others."""
    configs = (config_of(each.name) for each in needed if isinstance(each, RequiredModel))
    kinds = (str(config.get("model_type")) for config in configs)
    return [MODEL_VERSIONS[kind] for kind in kinds if kind in MODEL_VERSIONS]
