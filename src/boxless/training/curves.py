"""Live curves for TensorBoard. A job says where they go, and whatever it trains writes there."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path

_folders: ContextVar[Iterator[Path] | None] = ContextVar("folders", default=None)


@contextmanager
def curves_in(folder: Path) -> Iterator[None]:
    """The first network of the block gets `folder`, and the next ones folders within it."""
    token = _folders.set(folder if n == 1 else folder / f"network_{n}" for n in count(1))
    try:
        yield
    finally:
        _folders.reset(token)


@contextmanager
def plotting() -> Iterator[Callable[[list[dict[str, float]]], None]]:
    """The given function draws the steps of a history that it has not yet drawn."""
    if (folders := _folders.get()) is None:
        yield lambda _: None
        return
    from tensorboard.summary import Writer

    folder, drawn = next(folders), 0
    shutil.rmtree(folder, ignore_errors=True)  # a resumed run draws its whole history again

    def plot(history: list[dict[str, float]]) -> None:
        nonlocal drawn
        for step, values in enumerate(history[drawn:], drawn + 1):
            for name, value in values.items():
                group = "holdout" if name.startswith("holdout_") else "loss"
                writer.add_scalar(f"{group}/{name.removeprefix('holdout_')}", value, step)
        drawn = len(history)
        writer.flush()

    with closing(Writer(str(folder))) as writer:
        yield plot
