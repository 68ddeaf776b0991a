# Scene graphs and object locations from labels that have no boxes. With no target: the demo.
from snakemake.utils import min_version

from boxless.core.settings import NAME_PATTERN
from boxless.workflow.runtime import session
from boxless.workflow.stages.localization_methods import method_pattern
from boxless.workflow.stages.words import untrained_pattern

min_version("9.27")

settings, digests, inputs_of = session.set_up(workflow)

BASIC = method_pattern(settings, training_a_detector=False)
DEEP = method_pattern(settings, training_a_detector=True)
UNTRAINED = untrained_pattern(settings)


report: "rules/captions/workflow.rst"


wildcard_constraints:
    dataset=NAME_PATTERN,
    detector=NAME_PATTERN,
    matcher=NAME_PATTERN,
    experiment=NAME_PATTERN,
    localizer=NAME_PATTERN,
    method=f"{BASIC}|{DEEP}",
    measure="app|sem",
    repeat=r"(/seed_\d+)?",
    shard=r"\d+-of-\d+|all",
    task="(/localization)?",
    kind="text_encoder|glove",


rule demo:
    """Train and compare two models on rendered videos."""
    input:
        summary="results/demo/summary.csv",
        page="results/demo/report.html",
        histogram="results/demo/sttran_full/affinity_histogram.png",


# A rule in rules/NAME.smk has a class in src/boxless/workflow/stages/NAME.py. That gives its
# version, settings and resources, and the inputs that depend on settings. See docs/stages.md.
include: "rules/demo.smk"
include: "rules/annotations.smk"
include: "rules/frames.smk"
include: "rules/proposals.smk"
include: "rules/grounding.smk"
include: "rules/labels.smk"
include: "rules/training.smk"
include: "rules/words.smk"
include: "rules/evaluation.smk"
include: "rules/exchange.smk"
include: "rules/tables.smk"
include: "rules/report.smk"
include: "rules/localization_data.smk"
include: "rules/localization_transfer.smk"
include: "rules/localization_methods.smk"
include: "rules/localization_evaluation.smk"


onstart:
    session.start(settings, workflow, digests)


onerror:
    session.fail(workflow)
