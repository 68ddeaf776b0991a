"""The component that a job runs, and all that the job needs from outside."""

from typing import Any

from boxless.core.components import Component
from boxless.core.requirements import TOKENIZER, RequiredFile, RequiredModel, Requirement
from boxless.data.format import DatasetFormat
from boxless.localization.method import Method
from boxless.localization.settings import wordnet_files
from boxless.scene_graphs.settings import RelationModel
from boxless.vision.detector import Detector
from boxless.vision.matcher import Matcher
from boxless.workflow.config import Config
from boxless.workflow.experiments import OWN_FEATURES


def component_of(config: Config, rule: str, names: Any) -> tuple[type[Component], str] | None:
    """Its kind, and its name in the settings. `names` are the job's wildcards."""
    if rule == "annotations":
        return DatasetFormat, str(config.dataset(names["dataset"]).format)
    if rule == "proposals" or names.get("backbone") == OWN_FEATURES:
        return Detector, names["detector"]
    if rule == "grounding":
        return Matcher, names["matcher"]
    if rule in ("teacher", "student", "predictions"):
        return RelationModel, config.experiment(names["dataset"], names["experiment"]).backbone
    if rule in ("basic_mil", "deep_mil"):
        return Method, config.methods[names["method"]]
    return None


def requirements_of(config: Config, rule: str, **names: str) -> list[Requirement]:
    """For a run and for `boxless check` alike."""
    if section := {"feature_maps": "backbone", "patch_features": "patches"}.get(rule):
        networks = getattr(config.localizer(names["localizer"]), section)
        return networks.requirements(f"localizers.{names['localizer']}.{section}")
    if rule.endswith(("similarity", "score_parameters")) and names.get("measure") != "app":
        return list(wordnet_files(config.values.wordnet))
    if rule == "class_embeddings":
        return _embedding_requirements(config, names["kind"])
    if "backbone" in names and (features := config.backbone(names["dataset"], names["backbone"])):
        return features.requirements("features")
    component = component_of(config, rule, names)
    needed = config.requirements(*component, names["dataset"]) if component else []
    if rule in ("teacher", "student"):
        init = config.experiment(names["dataset"], names["experiment"]).training.init
        origin = "an earlier run, as results/NAME/sttran_full/model"
        return [*needed, RequiredFile(init, origin, "training.init")] if init else needed
    return needed


def _embedding_requirements(config: Config, kind: str) -> list[Requirement]:
    origin = "GloVe 6B, at https://nlp.stanford.edu/projects/glove"
    needed: dict[str, list[Requirement]] = {
        "text_encoder": [RequiredModel(config.values.text_encoder, "text_encoder", (TOKENIZER,))],
        "glove": [RequiredFile(config.values.glove, origin, "glove")],
    }
    return needed.get(kind, [])
