from boxless.workflow.stages.localization_methods import (
    BasicMil,
    ChosenBoxesCoco,
    DeepMil,
    DetectedBoxes,
    FastRcnn,
)


rule basic_mil:
    """Choose a box for each training label, by Basic MIL or any method with no detector."""
    input:
        unpack(inputs_of(BasicMil)),
    output:
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
    log:
        "results/{dataset}/logs/{method}{repeat}/basic_mil.log",
    wildcard_constraints:
        method=BASIC,
    script:
        "../workflow_scripts/localization/method.py"


rule deep_mil:
    """The same by a method that trains a detector as it goes, as Deep MIL does."""
    input:
        unpack(inputs_of(DeepMil)),
    output:
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
        detector=directory("results/{dataset}/{method}{repeat}/detector"),
    log:
        "results/{dataset}/logs/{method}{repeat}/deep_mil.log",
    wildcard_constraints:
        method=DEEP,
    script:
        "../workflow_scripts/localization/method.py"


rule fast_rcnn:
    """Train the detector of a method that has none, on the boxes that it chose."""
    input:
        unpack(inputs_of(FastRcnn)),
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
    output:
        detector=directory("results/{dataset}/{method}{repeat}/detector"),
    log:
        "results/{dataset}/logs/{method}{repeat}/fast_rcnn.log",
    wildcard_constraints:
        method=BASIC,
    script:
        "../workflow_scripts/localization/fast_rcnn.py"


rule detected_boxes:
    """Run a method's detector on the test split."""
    input:
        unpack(inputs_of(DetectedBoxes)),
        detector="results/{dataset}/{method}{repeat}/detector",
    output:
        detections="results/{dataset}/{method}{repeat}/detections.parquet",
    log:
        "results/{dataset}/logs/{method}{repeat}/detections.log",
    script:
        "../workflow_scripts/localization/detected_boxes.py"


rule chosen_boxes_coco:
    """A method's boxes on the training split, as COCO JSON."""
    input:
        unpack(inputs_of(ChosenBoxesCoco)),
        boxes="results/{dataset}/{method}/boxes.parquet",
    output:
        coco="results/{dataset}/{method}/boxes.json",
    log:
        "results/{dataset}/logs/{method}/boxes_coco.log",
    script:
        "../workflow_scripts/localization/chosen_boxes_coco.py"
