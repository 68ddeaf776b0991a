"""A network gets several pictures at once, as many as its device's memory holds."""

import logging
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from boxless.core.errors import BoxlessError

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

SIZE_VARIABLE = "BOXLESS_BATCH_SIZE"  # not a setting, so that it never reruns a job
SIZES = {"cuda": 8}  # elsewhere 1, which keeps results equal to the bit however work is split
# torch's CPU allocator, cuBLAS and cuDNN all raise a plain RuntimeError.
OUT_OF_MEMORY = re.compile("MemoryError|out of memory|allocate memory|ALLOC(ATION)?_FAILED")


def batch_size(device_type: str) -> int:
    chosen = os.environ.get(SIZE_VARIABLE) or str(SIZES.get(device_type, 1))
    if not (chosen.isdecimal() and int(chosen)):
        raise BoxlessError(f"{SIZE_VARIABLE} is '{chosen}'. Give a whole number from 1.")
    return int(chosen)


@dataclass
class Batcher(Generic[Item, Result]):
    """It maps items through `compute`, which gets at most `size` at once, all of one `shape`."""

    compute: Callable[[Sequence[Item]], Sequence[Result]]
    size: int  # halved for good whenever memory runs out
    shape: Callable[[Item], Hashable] = lambda _: None

    def __call__(self, items: Iterable[Item]) -> Iterator[Result]:
        """Results come in the items' order. No more than `size` items are read ahead."""
        stream = iter(items)
        while ahead := list(islice(stream, self.size)):
            shapes = list(map(self.shape, ahead))
            results = {
                shape: self._fitted([a for a, s in zip(ahead, shapes, strict=True) if s == shape])
                for shape in set(shapes)
            }
            yield from (next(results[shape]) for shape in shapes)

    def _fitted(self, items: Sequence[Item]) -> Iterator[Result]:
        while batch := items[: self.size]:
            try:
                results = self.compute(batch)
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not OUT_OF_MEMORY.search(repr(error)):
                    raise
                self.size = len(batch) // 2
                log.warning("Memory ran out for %d pictures. Trying %d.", len(batch), self.size)
                continue  # only outside this block does the error let go of the batch's tensors
            if len(results) != len(batch):
                raise BoxlessError(f"A batch of {len(batch)} pictures gave {len(results)} results.")
            yield from results
            items = items[len(batch) :]
