"""Vectors of the class names, from which a model's class tables start."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from boxless.core.boxes import Floats
from boxless.core.errors import BoxlessError
from boxless.storage.parquet import Table

logger = logging.getLogger(__name__)

CLASS_EMBEDDINGS = Table(
    "class_embeddings", {"class_name": pa.string(), "vector": pa.list_(pa.float32())}
)
GLOVE_SCALE = 0.4  # about the root mean square of GloVe's entries


def embed_classes(classes: Sequence[str], kind: str, source: str) -> pd.DataFrame:
    """`source` is a GloVe file if `kind` is glove, and a text encoder otherwise."""
    vectors = _from_glove(classes, Path(source)) if kind == "glove" else _encoded(classes, source)
    return pd.DataFrame({"class_name": classes, "vector": list(vectors)})


def fitted_to_width(embeddings: pd.DataFrame, width: int) -> Floats:
    """The result is [classes, width]. Vectors of another width keep their main components."""
    vectors = np.stack(embeddings.vector.tolist())
    if vectors.shape[1] == width:
        return vectors
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    components = (left * spread)[:, :width]
    components = np.pad(components, [(0, 0), (0, width - components.shape[1])])
    return components * GLOVE_SCALE / max(components.std(), 1e-6)


def _encoded(classes: Sequence[str], name: str) -> Floats:
    import torch
    from transformers import AutoModel

    from boxless.detection.pretrained import load_pretrained, load_tokenizer

    encoder = load_pretrained(AutoModel, "text_encoder", name, needed=r"(?!pooler\.)")
    texts = [text.replace("_", " ").replace("/", " or ") for text in classes]
    tokenizer = load_tokenizer("text_encoder", name)
    tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
    with torch.no_grad():
        states = encoder(**tokens).last_hidden_state
    mask = tokens["attention_mask"][..., None]
    return ((states * mask).sum(1) / mask.sum(1)).float().numpy()


def _from_glove(classes: Sequence[str], path: Path) -> Floats:
    """A class gets the mean vector of its words before any slash."""
    words = [re.findall(r"[^\W_]+", name.lower().split("/")[0]) for name in classes]
    wanted = {word for name in words for word in name}
    try:
        with path.open(encoding="utf-8-sig") as lines:
            entries = (line.strip().partition(" ") for line in lines)
            known = {
                word: np.array(numbers.split(), np.float32)
                for word, _, numbers in entries
                # The largest GloVe file also has entries of several words, such as "at home".
                if word in wanted and re.match(r"\s*-?\d", numbers)
            }
        average = np.stack(list(known.values())).mean(0)
    except ValueError as error:
        raise BoxlessError(
            f"{path} has no usable vectors for the class names ({error}). The setting glove "
            "should point to an unzipped text file with a word and its numbers on each line."
        ) from error
    if missing := sorted(wanted - set(known)):
        logger.warning("%s lacks %s; the average vector stands in.", path, ", ".join(missing))
    return np.stack(
        [np.mean([known.get(word, average) for word in name] or [average], 0) for name in words]
    )
