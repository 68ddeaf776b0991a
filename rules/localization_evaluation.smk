# A target's true boxes reach the rules of this file, and no others.
rule corloc:
    """How often a method's box is right, by class."""
    input:
        unpack(localization.own("truth")),
        boxes=localization.of_each_seed("boxes.parquet"),
    output:
        table="results/{dataset}/{method}/corloc.csv",
    log:
        "results/{dataset}/logs/{method}/corloc.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=2,
    script:
        "../workflow_scripts/localization/corloc.py"


rule average_precision:
    """Of a method's detector on the test split, by class."""
    input:
        unpack(localization.own("classes", "images", "truth")),
        detections=localization.of_each_seed("detections.parquet"),
    output:
        table="results/{dataset}/{method}/map.csv",
    log:
        "results/{dataset}/logs/{method}/map.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.metric,
        version=2,
    script:
        "../workflow_scripts/localization/average_precision.py"


rule window_recall:
    """The ceiling that the proposals put on CorLoc."""
    input:
        unpack(localization.own("images", "labels", "truth", "windows")),
    output:
        table="results/{dataset}/window_recall.csv",
    log:
        "results/{dataset}/logs/localization/window_recall.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/window_recall.py"


rule ablation:
    """Basic MIL's CorLoc with each subset of label, contrast and area weighting."""
    input:
        unpack(localization.own("truth")),
        boxes=localization.ablation_boxes,
    output:
        table="results/{dataset}/ablation.csv",
    log:
        "results/{dataset}/logs/localization/ablation.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/ablation.py"


rule localization_page:
    """One page of the compared methods, around a gallery of maps and chosen boxes."""
    input:
        unpack(localization.own("classes", "images", "truth")),
        unpack(localization.page_files),
        exclusions=rules.image_annotations.output.exclusions,
    output:
        page="results/{dataset}/localization/report.html",
    log:
        "results/{dataset}/logs/localization/report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.page_settings,
        version=1,
    script:
        "../workflow_scripts/localization/page.py"


# The page of a dataset that holds no scene graphs is its report.
use rule localization_page as target_page with:
    output:
        page="results/{dataset}/report.html",
    wildcard_constraints:
        dataset=localization.targets,


ruleorder: target_page > report_page
