"""How often the labels give each predicate to each object class, as a check on the network."""

import pandas as pd
import torch
from torch import Tensor, nn

from boxless.core.devices import send
from boxless.vocabulary import Vocabulary

LEAST_FREQUENCY = 1e-4  # what no label says stays possible


class ClassPrior(nn.Module):
    frequencies: Tensor  # [classes, predicates]

    def __init__(self, vocabulary: Vocabulary, weight: float) -> None:
        super().__init__()
        self.vocabulary, self.weight = vocabulary, weight
        shape = len(vocabulary.classes), len(vocabulary.predicates)
        self.register_buffer("frequencies", torch.ones(shape))

    def count(self, matched: pd.DataFrame) -> None:
        """Each class has one more pair, the mean of all, so that a rare class leans on the rest."""
        flags = torch.tensor(self.vocabulary.multi_hot(matched.predicates.tolist())).float()
        classes = torch.tensor(self.vocabulary.class_indices(matched.object_class.tolist()))
        counts = flags.mean(0).expand_as(self.frequencies).index_add(0, classes, flags)
        pairs = classes.bincount(minlength=len(counts)) + 1
        self.frequencies.copy_(counts / pairs[:, None])

    def forward(self, probabilities: Tensor, object_classes: Tensor) -> Tensor:
        """The weighted geometric mean [N, predicates] of the probabilities and the frequencies."""
        usual = self.frequencies[send(object_classes, probabilities.device)]
        mean = probabilities ** (1 - self.weight) * usual.clamp(min=LEAST_FREQUENCY) ** self.weight
        for group, columns in self.vocabulary.group_columns:
            if group.exclusive:
                mean[:, columns] /= mean[:, columns].sum(1, keepdim=True)
        return mean
