"""What a job needs from outside, so that its absence stops the run before any long job."""

from dataclasses import dataclass
from pathlib import Path

from boxless.errors import BoxlessError

WEIGHT_SUFFIXES = (".safetensors", ".bin")


@dataclass(frozen=True)
class RequiredFile:
    path: Path
    origin: str  # completes "It comes from ..."
    setting: str  # the dotted name of the setting that points to it

    def check(self) -> None:
        if not self.path.exists():
            raise BoxlessError(
                f"{self.path} is missing. It comes from {self.origin}. "
                f"The setting {self.setting} points to it."
            )


@dataclass(frozen=True)
class RequiredModel:
    name: str  # on the Hugging Face hub, or a folder
    setting: str

    def check(self) -> None:
        if (Path(self.name) / "config.json").is_file():
            if not any(file.suffix in WEIGHT_SUFFIXES for file in Path(self.name).iterdir()):
                raise BoxlessError(
                    f"{self.name} has a config.json but no weights, such as model.safetensors. "
                    f"Download the whole model. The setting {self.setting} points to it."
                )
            return
        # Imported here, since planning a run must stay quick.
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download(self.name, "config.json")
        except Exception as error:  # the hub's errors have no common base
            raise BoxlessError(
                f"The model '{self.name}' is not a folder with a config.json, and could not be "
                f"fetched from https://huggingface.co ({type(error).__name__}). Download it "
                f"where the hub can be reached, and point the setting {self.setting} at its folder."
            ) from error


Requirement = RequiredFile | RequiredModel
