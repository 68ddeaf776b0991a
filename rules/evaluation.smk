from boxless.workflow.stages.evaluation import Recall, RoleAp, Timing, TripletMap, VcocoDetections


rule recall:
    """Recall as a mean over seeds, and by seed, predicate and object class."""
    input:
        unpack(inputs_of(Recall)),
        truth_test=rules.annotations.output.truth_test,
        true_spans=rules.annotations.output.true_spans,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        recall="results/{dataset}/{experiment}{given}/recall.csv",
        by_seed="results/{dataset}/{experiment}{given}/recall_by_seed.csv",
        by_predicate="results/{dataset}/{experiment}{given}/recall_by_predicate.csv",
        by_object_class="results/{dataset}/{experiment}{given}/recall_by_object_class.csv",
        resamples="results/{dataset}/{experiment}{given}/recall_resamples.parquet",
    log:
        "results/{dataset}/logs/{experiment}{given}/recall.log",
    wildcard_constraints:
        given=GIVEN,
    script:
        "../workflow_scripts/recall.py"


rule triplet_map:
    """VidHOI's metric: mean AP over triplet classes."""
    input:
        unpack(inputs_of(TripletMap)),
        truth_test=rules.annotations.output.truth_test,
        truth_train=rules.annotations.output.truth_train,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/{experiment}/triplet_map.csv",
    log:
        "results/{dataset}/logs/{experiment}/triplet_map.log",
    script:
        "../workflow_scripts/triplet_map.py"


rule role_ap:
    """V-COCO's metric, by action and in both scenarios."""
    input:
        unpack(inputs_of(RoleAp)),
        frames=rules.annotations.output.frames,
        truth_test=rules.annotations.output.truth_test,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/{experiment}/role_ap.csv",
    log:
        "results/{dataset}/logs/{experiment}/role_ap.log",
    script:
        "../workflow_scripts/role_ap.py"


rule vcoco_detections:
    """What role AP scores of the first seed, for V-COCO's official evaluator."""
    input:
        unpack(inputs_of(VcocoDetections)),
        vocabulary=rules.annotations.output.vocabulary,
    output:
        detections="results/{dataset}/{experiment}/vcoco_detections.pkl",
    log:
        "results/{dataset}/logs/{experiment}/vcoco_detections.log",
    script:
        "../workflow_scripts/vcoco_detections.py"


rule timing:
    """How well each triplet's frames and events agree with the test videos' spans."""
    input:
        unpack(inputs_of(Timing)),
        frames=rules.annotations.output.frames,
        true_spans=rules.annotations.output.true_spans,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/{experiment}/timing.csv",
        events="results/{dataset}/{experiment}/found_events.parquet",
        resamples="results/{dataset}/{experiment}/timing_resamples.parquet",
    log:
        "results/{dataset}/logs/{experiment}/timing.log",
    script:
        "../workflow_scripts/timing.py"


rule affinity_histogram:
    """The affinity of interacting and of other test pairs, for the first seed."""
    input:
        predictions="results/{dataset}/{experiment}/predictions.parquet",
        truth_test=rules.annotations.output.truth_test,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/{experiment}/affinity_histogram.csv",
        plot=report(
            "results/{dataset}/{experiment}/affinity_histogram.png",
            caption="captions/affinity_histogram.rst",
            category="{dataset}",
            subcategory="{experiment}",
        ),
    log:
        "results/{dataset}/logs/{experiment}/affinity_histogram.log",
    script:
        "../workflow_scripts/affinity_histogram.py"
