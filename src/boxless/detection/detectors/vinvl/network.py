"""The three parts of VinVL under the checkpoint's names, and their loading."""

from pathlib import Path

import torch
from torch import nn

from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.backbone import c4_backbone, named
from boxless.detection.detectors.vinvl.box_head import BoxHead
from boxless.detection.detectors.vinvl.checkpoint import read_checkpoint
from boxless.detection.detectors.vinvl.proposals import ProposalNetwork
from boxless.detection.folding import fold_frozen_norms

STORED_ANCHORS = "rpn.anchor_generator.cell_anchors.0"


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = c4_backbone(architecture)
        self.rpn = ProposalNetwork(architecture)
        self.roi_heads = named(box=BoxHead(architecture))

    @property
    def box_head(self) -> BoxHead:
        (head,) = self.roi_heads
        assert isinstance(head, BoxHead)
        return head


def load_network(weights: Path, architecture: Architecture) -> Network:
    """Load the network onto the CPU, ready for inference."""
    with torch.device("meta"):  # spares drawing 146 million values that would be overwritten
        network = Network(architecture)
    anchors = network.rpn.anchors
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    tensors = read_checkpoint(weights, required=shapes, optional={STORED_ANCHORS: anchors.shape})
    network.rpn.anchors = tensors.pop(STORED_ANCHORS, anchors)
    network.load_state_dict(tensors, assign=True)
    fold_frozen_norms(network)
    return network.eval().requires_grad_(False)
