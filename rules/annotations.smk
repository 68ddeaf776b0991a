from boxless.workflow.stages.annotations import Annotations


rule annotations:
    """Convert a dataset once, with its weak labels and its truth in separate tables."""
    input:
        unpack(inputs_of(Annotations)),
    output:
        vocabulary="results/{dataset}/annotations/vocabulary.json",
        frames="results/{dataset}/annotations/frames.parquet",
        weak_labels="results/{dataset}/annotations/weak_labels.parquet",
        truth_train="results/{dataset}/annotations/truth_train.parquet",
        truth_test="results/{dataset}/annotations/truth_test.parquet",
        true_spans="results/{dataset}/annotations/true_spans.parquet",
        rejections="results/{dataset}/annotations/rejections.parquet",
        exclusions="results/{dataset}/annotations/exclusions.parquet",
        summary="results/{dataset}/annotations/summary.csv",
        masks=directory("results/{dataset}/localization/annotations/masks"),
    log:
        "results/{dataset}/logs/annotations.log",
    script:
        "../workflow_scripts/annotations.py"
