"""PLA's transition module: how far to believe the teacher over the propagated labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_iou

from boxless.core.devices import send
from boxless.metrics.matching import several_subjects
from boxless.scene_graphs.labels.propagation import MIN_OVERLAP
from boxless.scene_graphs.models.batch import PairBatch
from boxless.vocabulary import Vocabulary


def links(batch: PairBatch, positive: Tensor, *, check_subject: bool) -> tuple[Tensor, Tensor]:
    """Link positive pairs [K] to the first that continues each in its clip's next frame [K]."""
    rows = positive.nonzero()[:, 0]
    clip, frame, classes = batch.clip[rows], batch.position[rows], batch.classes[rows]
    linked = (clip[:, None] == clip) & (frame[:, None] + 1 == frame)
    linked &= (classes[:, None] == classes).all(-1)
    inclusive = batch.boxes_xyxy[rows] + batch.boxes_xyxy.new_tensor([0, 0, 1, 1])
    subjects, objects = inclusive.unbind(1)
    for boxes in (subjects, objects) if check_subject else (objects,):
        linked &= box_iou(boxes, boxes) > MIN_OVERLAP
    found = linked.any(1)
    return rows[found], rows[linked[found].byte().argmax(1)]


class Transitions(nn.Module):
    """This learns how predicates follow one another, by object class and multi-label group."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.check_subject = several_subjects(vocabulary)
        self.columns = [span for group, span in vocabulary.group_columns if not group.exclusive]
        self.matrices = nn.ParameterList(
            torch.zeros(len(vocabulary.classes), *[span.stop - span.start] * 2)  # uniform rows
            for span in self.columns
        )

    def forward(
        self, batch: PairBatch, positive: Tensor, teacher: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Fuse the `teacher`'s probabilities with `labels`, both [N, predicates].

        The result is the targets [N, predicates] and the transition loss D, averaged over clips.
        """
        earlier, later = links(batch, positive, check_subject=self.check_subject)
        clips = int(batch.clip[-1]) + 1
        earlier, later, clip, classes = (
            send(part, batch.device) for part in (earlier, later, batch.clip, batch.classes[:, 1])
        )
        targets, loss = teacher.clone(), teacher.new_zeros(())
        for span, matrices in zip(self.columns, self.matrices, strict=True):
            transition = matrices[classes[earlier]].softmax(-1)
            expected = (teacher[earlier, span, None] * transition).sum(1).log_softmax(1)
            seen = teacher[later, span].log_softmax(1)
            surprise = F.kl_div(seen, expected, reduction="none", log_target=True).sum(1)
            by_clip = surprise.new_zeros(clips).index_add(0, clip[earlier], surprise)
            beta = (2 - 2 * by_clip.detach().sigmoid()).clamp(max=1)[clip, None]
            targets[:, span] = torch.lerp(labels[:, span], teacher[:, span], beta)
            loss = loss + by_clip.mean()
        return targets, loss
