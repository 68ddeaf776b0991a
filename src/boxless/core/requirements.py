"""What a job needs from outside, so that its absence stops the run before any long job."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from boxless.core.errors import BoxlessError

# A model needs one file of each such group.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
WEIGHT_INDEXES = tuple(f"{name}.index.json" for name in WEIGHTS)
IMAGE_PROCESSOR = ("preprocessor_config.json", "processor_config.json")
TOKENIZER = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "sentencepiece.bpe.model")


@dataclass(frozen=True)
class RequiredFile:
    path: Path
    origin: str  # completes "It comes from ..."
    setting: str  # the dotted name of the setting that points to it
    instead: str = ""  # how to do without it
    by_frame: bool = False  # a folder, of which a frame depends on its own files alone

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

    def check(self) -> None:
        """Each file must be in the folder, in the hub's cache, or within reach. None is loaded."""
        if not self._has("config.json"):
            self._refuse("is not a folder with a config.json, and could not be fetched from")
        if not any(map(self._has, WEIGHTS)):
            index = next(filter(self._has, WEIGHT_INDEXES), None)
            if not (index and all(map(self._has, self._shards(index)))):
                self._refuse(f"has a config.json but no weights, such as {WEIGHTS[0]}, here or at")
        for files in self.companions:
            if not any(map(self._has, files)):
                self._refuse(f"has no {files[0]}, here or at")

    def _has(self, file: str) -> bool:
        if Path(self.name).is_dir():
            return Path(self.name, file).is_file()
        import huggingface_hub as hub  # here, since planning a run must stay quick

        try:
            if not isinstance(hub.try_to_load_from_cache(self.name, file), str):
                hub.get_hf_file_metadata(hub.hf_hub_url(self.name, file))
        except Exception:  # the hub's errors have no common base
            return False
        return True

    def _shards(self, index: str) -> set[str]:
        from huggingface_hub import hf_hub_download

        folder = Path(self.name)
        path = folder / index if folder.is_dir() else Path(hf_hub_download(self.name, index))
        return set(json.loads(path.read_bytes())["weight_map"].values())

    def _refuse(self, fault: str) -> NoReturn:
        raise BoxlessError(
            f"The model '{self.name}' {fault} https://huggingface.co. Download all of it where "
            f"the hub can be reached, and point the setting {self.setting} at its folder. "
            f"{self.instead}".rstrip()
        )


Requirement = RequiredFile | RequiredModel
