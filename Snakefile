# Scene graphs and object locations from labels that have no boxes. With no target: the demo.
from snakemake.utils import min_version

from boxless.core.settings import NAME_PATTERN
from boxless.localization.settings import source_model_stages
from boxless.workflow import session
from boxless.workflow.localization_plan import LocalizationPlan
from boxless.workflow.outside import Outside
from boxless.workflow.plan import DataPlan
from boxless.workflow.report_plan import ReportPlan
from boxless.workflow.resources import Needs
from boxless.workflow.scene_graph_plan import SceneGraphPlan

min_version("9.27")

settings = session.load_config(workflow)
outside = Outside(settings)
session.take_over(workflow, outside.digests)
session.judge_by_receipts(settings, outside.digests)
session.fit_to_machine(workflow)
session.inform_terminal(settings, workflow)

data = DataPlan(settings)
graphs = SceneGraphPlan(settings)
localization = LocalizationPlan(settings)
reports = ReportPlan(settings)
needs = Needs(settings, workflow)

BASIC = localization.methods(training_a_detector=False)
DEEP = localization.methods(training_a_detector=True)
ENVIRONMENT = f"{workflow.basedir}/envs/boxless.yaml"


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


# A rule reruns when its inputs, its `settings`, its `outside` files or its `version` change (see
# profiles/default). Its job then reuses what is kept: docs/running.md.
# Raise a rule's `version` when a change of code changes what it writes.
include: "rules/demo.smk"
include: "rules/annotations.smk"
include: "rules/frames.smk"
include: "rules/proposals.smk"
include: "rules/grounding.smk"
include: "rules/labels.smk"
include: "rules/training.smk"
include: "rules/evaluation.smk"
include: "rules/exchange.smk"
include: "rules/tables.smk"
include: "rules/report.smk"
include: "rules/localization_data.smk"
include: "rules/localization_transfer.smk"
include: "rules/localization_methods.smk"
include: "rules/localization_evaluation.smk"


onstart:
    session.start(settings, workflow, outside.digests)


onerror:
    session.fail(workflow)
