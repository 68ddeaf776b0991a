"""The component that a job runs, and all that the job needs from outside."""

from typing import Any

from boxless.core.components import Component
from boxless.core.requirements import TOKENIZER, RequiredFile, RequiredModel, Requirement
from boxless.vision.detector import Detector
from boxless.workflow.config import Config


def component_of(config: Config, rule: str, names: Any) -> tuple[str, Component | None]:
    """With its name in the settings. `names` are the job's wildcards."""
    if rule == "annotations":
        return str(config.dataset(names.dataset).format), config.format(names.dataset)
    if rule == "proposals":
        return names.detector, config.component(Detector, names.detector)
    if rule == "grounding":
        return names.matcher, config.matcher(names.matcher)
    if rule in ("teacher", "student", "predictions"):
        experiment = config.experiment(names.dataset, names.experiment)
        return experiment.backbone, experiment.relation_model
    if rule in ("basic_mil", "deep_mil"):
        return config.methods[names.method], config.method(names.dataset, names.method).method
    return "", None


def requirements_of(config: Config, rule: str, names: Any) -> list[Requirement]:
    if rule == "proposals":
        return config.detector_requirements(names.dataset, names.detector)
    if rule == "feature_maps":
        backbone = config.localizer(names.localizer).backbone
        return backbone.requirements(f"localizers.{names.localizer}.backbone")
    if rule == "class_embeddings":
        return embedding_requirements(config, names.kind)
    name, component = component_of(config, rule, names)
    return component.requirements(f"{component.heading}.{name}") if component else []


def embedding_requirements(config: Config, kind: str) -> list[Requirement]:
    origin = "GloVe 6B, at https://nlp.stanford.edu/projects/glove"
    needed: dict[str, list[Requirement]] = {
        "text_encoder": [RequiredModel(config.values.text_encoder, "text_encoder", (TOKENIZER,))],
        "glove": [RequiredFile(config.values.glove, origin, "glove")],
    }
    return needed.get(kind, [])
