"""The small seeded VinVL of the sample data, set up as a detector."""

import json

# The weights are random, so the names are arbitrary. Labels that fire most often on photographs
# are named after people and common objects, so that most frames have pairs.
LABELS = (
    *("wall", "woman", "couch", "person", "plate", "laptop", "food", "sky", "sandwich", "tree"),
    *("television", "bag", "bed", "man", "phone", "book", "chair", "cup", "zebra", "table"),
)

QUICK = {"min_size": 160, "max_size": 288, "rpn_pre_nms_top_n": 300, "rpn_post_nms_top_n": 40}


def write_label_map(path, labels):
    numbers = {name: number for number, name in enumerate(labels, start=1)}
    names = {number: name for name, number in numbers.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"label_to_idx": numbers, "idx_to_label": names}), encoding="utf-8")
    return path


def tiny_vinvl_settings(shared, folder):
    """Overrides of `detectors.vinvl`. The label map is written into `folder`."""
    golden = shared.resolve() / "golden/vinvl"
    architecture = json.loads((golden / "tiny.json").read_bytes())["config"] | QUICK
    filters = ("score_threshold", "min_detections", "max_detections")
    return {
        "weights": str(golden / "tiny.safetensors"),
        "label_map": str(write_label_map(folder.resolve() / "tiny-labels.json", LABELS)),
        **{key: architecture.pop(key) for key in filters},
        "architecture": architecture,
    }
