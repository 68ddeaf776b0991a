"""A Grounding DINO of the real architecture, small and seeded, that needs no download."""

import string

import torch
from transformers import (
    AutoConfig,
    AutoModelForZeroShotObjectDetection,
    BertConfig,
    BertTokenizer,
    GroundingDinoImageProcessor,
    GroundingDinoProcessor,
    SwinConfig,
)

# The model knows BERT's delimiters by their ids.
FIXED_TOKENS = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]"}
FIXED_TOKENS |= {1012: ".", 1029: "?"}
WORDS = ["that", "the", "is", "person", "holding", "cup", "chair", "on", "/"]


def save_tiny_grounding_dino(folder, model_type="grounding-dino"):
    """Write a model folder with its processor and tokenizer, and return `folder`."""
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = FIXED_TOKENS | dict(enumerate([*WORDS, *letters], start=1))
    vocabulary = {tokens.get(index, f"[unused{index}]"): index for index in range(max(tokens) + 1)}
    config = AutoConfig.for_model(
        model_type,
        backbone_config=SwinConfig(
            embed_dim=8,
            depths=[1, 1, 1, 1],
            num_heads=[1, 1, 2, 2],
            window_size=2,
            out_indices=[2, 3, 4],
        ),
        text_config=BertConfig(
            vocab_size=len(vocabulary),
            hidden_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=32,
        ),
        d_model=64,
        encoder_layers=3,
        encoder_ffn_dim=32,
        encoder_attention_heads=4,
        decoder_layers=2,
        decoder_ffn_dim=32,
        decoder_attention_heads=2,
        num_queries=4,
    )
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = AutoModelForZeroShotObjectDetection.from_config(config)
        # A fresh model all but shuts its fusion layers, so every prompt would give the same map.
        for name, weights in model.named_parameters():
            if name.endswith(("vision_param", "text_param")):
                weights.fill_(1)
            elif weights.ndim == 2:
                weights.normal_(std=weights.shape[1] ** -0.5)
    model.save_pretrained(folder)
    tokenizer = BertTokenizer(vocab=vocabulary)
    GroundingDinoProcessor(GroundingDinoImageProcessor(), tokenizer).save_pretrained(folder)
    return folder
