"""Detectors of transformers' real architectures, small and seeded, that need no download."""

import string

import timm
import torch
import transformers
from timm.models._hub import save_for_hf
from tiny_grounding_dino import save_tiny_grounding_dino
from transformers import AutoConfig

from boxless.detection.detectors.hub import HubDetector
from boxless.vocabulary import Vocabulary

LABELS = ["person", "cup", "couch", "zebra"]
SQUARE = {"size": {"height": 192, "width": 192}}

TRANSFORMER = {
    "encoder_layers": 1,
    "encoder_ffn_dim": 32,
    "encoder_attention_heads": 2,
    "decoder_layers": 2,
    "decoder_ffn_dim": 32,
    "decoder_attention_heads": 2,
    "num_queries": 6,
}
TOWER = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
WIDTHS = [8, 16, 24, 40]
STAGES = {"hidden_sizes": WIDTHS, "depths": [1] * 4, "embedding_size": 8, "out_indices": [2, 3, 4]}
RESNET = {"model_type": "resnet", **STAGES}
HGNET = {
    "model_type": "hgnet_v2",
    **STAGES,
    "stem_channels": [3, 8, 8],
    "stage_in_channels": [8, *WIDTHS[:-1]],
    "stage_mid_channels": [8] * 4,
    "stage_out_channels": WIDTHS,
    "stage_num_blocks": [1] * 4,
    "stage_numb_of_layers": [1] * 4,
    "stage_kernel_size": [3, 3, 1, 1],  # the usual 5 would spread a cell over a map this small
}
DETR = {**TRANSFORMER, "d_model": 32, "backbone_config": RESNET}
REAL_TIME = {
    **DETR,
    "encoder_hidden_dim": 32,
    "encoder_in_channels": WIDTHS[1:],
    "decoder_in_channels": [32] * 3,
    "backbone_config": {**RESNET, "model_type": "rt_detr_resnet"},
}
WINDOWED = {**TOWER, "image_size": 192, "patch_size": 16, "out_indices": [1]}
LIGHT = {
    "d_model": 32,
    "decoder_layers": 1,
    "decoder_ffn_dim": 32,
    "decoder_self_attention_heads": 2,
    "decoder_cross_attention_heads": 2,
    "num_queries": 6,
    "group_detr": 1,
    "c2f_num_blocks": 1,
}

# model type -> (its configuration, its image processor, the processor's arguments)
CLOSED_SET = {
    "detr": (DETR, "Detr", {}),
    "table-transformer": (DETR, "Detr", {}),
    "yolos": (
        {**TOWER, "intermediate_size": 32, "image_size": [64, 96], "num_detection_tokens": 6},
        "Yolos",
        {},
    ),
    "conditional_detr": (DETR, "ConditionalDetr", {}),
    "dab-detr": (
        {**TRANSFORMER, "hidden_size": 32, "backbone_config": RESNET},
        "ConditionalDetr",
        {},
    ),
    "deformable_detr": ({**DETR, "d_model": 64}, "DeformableDetr", {}),
    "rt_detr": (REAL_TIME, "RTDetr", SQUARE),
    "rt_detr_v2": (REAL_TIME, "RTDetr", SQUARE),
    "d_fine": ({**REAL_TIME, "backbone_config": HGNET}, "RTDetr", SQUARE),
    "deimv2": ({**REAL_TIME, "backbone_config": HGNET}, "RTDetr", SQUARE),
    "lw_detr": (
        {
            **LIGHT,
            "projector_scale_factors": [1.0],
            "backbone_config": {"model_type": "lw_detr_vit", **WINDOWED},
        },
        "DeformableDetr",
        SQUARE,
    ),
    "rf_detr": (
        {**LIGHT, "backbone_config": {"model_type": "rf_detr_dinov2", **WINDOWED}},
        "RfDetr",
        SQUARE,
    ),
}
OWLS = {"owlvit": "OwlViT", "owlv2": "Owlv2"}
GROUNDING_DINOS = ["grounding-dino", "mm-grounding-dino"]


def vocabulary_of(classes, object_classes=None, max_subjects=1):
    """People are the subjects and, by default, all else is an object."""
    return Vocabulary(
        classes=classes,
        subject_classes=["person"],
        object_classes=object_classes or [name for name in classes if name != "person"],
        max_subjects=max_subjects,
        groups=[],
        phrases={},
        prompt_groups=[],
    )


def hub_settings(model, **changes):
    """Settings that filter nothing out."""
    keep_all = {"score_threshold": 0, "nms_iou": 1, "max_detections": 1000}
    values = {"short_side": 192, "union_grid": 1, "precision": "float32", **keep_all, **changes}
    return HubDetector(backend="hub", model=str(model), **values)


def save_tiny_detector(folder, model_type):
    """Write a model folder with its processor, and return `folder`."""
    if model_type in GROUNDING_DINOS:
        return save_tiny_grounding_dino(folder, model_type)
    if model_type in OWLS:
        return _save_owl(folder, model_type)
    sizes, processor, arguments = CLOSED_SET[model_type]
    if backbone := sizes.get("backbone_config"):
        sizes = {**sizes, "backbone_config": AutoConfig.for_model(**backbone)}
    config = AutoConfig.for_model(model_type, id2label=dict(enumerate(LABELS)), **sizes)
    _seeded(transformers.AutoModelForObjectDetection, config).save_pretrained(folder)
    getattr(transformers, f"{processor}ImageProcessor")(**arguments).save_pretrained(folder)
    return folder


def _save_owl(folder, model_type):
    letters = [letter + end for end in ("", "</w>") for letter in string.ascii_lowercase]
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tower = {**TOWER, "intermediate_size": 32}
    text = {"vocab_size": len(tokens), "max_position_embeddings": 24}
    ends = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    config = AutoConfig.for_model(
        model_type,
        text_config={**tower, **text, **ends},
        vision_config={**tower, "image_size": 192, "patch_size": 32},
        projection_dim=32,
    )
    _seeded(transformers.AutoModelForZeroShotObjectDetection, config).save_pretrained(folder)
    pictures = getattr(transformers, f"{OWLS[model_type]}ImageProcessor")(**SQUARE)
    words = transformers.CLIPTokenizer(vocabulary, [], pad_token="!", model_max_length=24)
    getattr(transformers, f"{OWLS[model_type]}Processor")(pictures, words).save_pretrained(folder)
    return folder


def _seeded(auto_class, config):
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = auto_class.from_config(config)
        # Fresh heads give all queries the same box, and fresh norms change nothing.
        for name, tensor in model.state_dict().items():
            if name.endswith("running_var"):
                tensor.uniform_(0.5, 1.5)
            elif name.endswith("running_mean"):
                tensor.normal_(std=0.1)
            elif name.endswith(("weight", "detection_tokens")) and tensor.ndim > 1:
                tensor.normal_(std=tensor[0].numel() ** -0.5)
    return model


def seeded_backbone(folder, name="test_resnet", **sizes):
    torch.manual_seed(0)
    save_for_hf(timm.create_model(name, **sizes), folder, model_args=sizes, safe_serialization=True)
    return str(folder)
