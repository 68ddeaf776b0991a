"""Accounts as one PNG: a panel for each label, or for each of its attention maps."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from textwrap import shorten
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from PIL import Image

from boxless.data.media.pictures import read_picture
from boxless.scene_graphs.audit.accounts import Account, Prompt
from boxless.scene_graphs.audit.drawn_boxes import STYLES, Style, attention_layer
from boxless.storage.atomic import atomic_path

PANEL_INCHES, DOTS_PER_INCH, COLUMNS = 6.4, 110, 2


def draw_accounts(accounts: Sequence[Account], picture: Path, path: Path) -> None:
    """All `accounts` are of the frame in `picture`."""
    frame = Image.fromarray(read_picture(picture))
    width, height = frame.size
    frame.thumbnail((1280, 1280))
    panels = [(account, prompt) for account in accounts for prompt in account.prompts or (None,)]
    columns, rows = min(len(panels), COLUMNS), ceil(len(panels) / COLUMNS)
    panel_height = PANEL_INCHES * min(height / width, 1.2) + 0.6
    figure = Figure((PANEL_INCHES * columns, panel_height * rows + 0.4), layout="constrained")
    for position, (account, prompt) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, position)
        axes.imshow(frame, extent=(0, width, height, 0))
        if prompt:
            layer = attention_layer(prompt.attention)
            axes.imshow(layer, extent=(0, width, height, 0), interpolation="bilinear")
        _annotate(axes, account, prompt)
    lines = [Line2D([], [], label=style.meaning, **_pen(style)) for style in STYLES.values()]
    figure.legend(
        handles=lines[::-1], loc="outside lower center", ncols=len(lines), frameon=False, fontsize=7
    )
    with atomic_path(path) as partial:
        figure.savefig(partial, format="png", dpi=DOTS_PER_INCH)


def _annotate(axes: Axes, account: Account, prompt: Prompt | None) -> None:
    asked = f"  “{prompt.text}”" if prompt else ""
    outcome = f"{account.verdict}: {account.reason.replace('_', ' ')}{asked}"
    lines = [f"{account.label}. {account.triplet}", outcome]
    title = "\n".join(shorten(line, 80, placeholder="…") for line in lines)
    axes.set_title(title, loc="left", fontsize=10, parse_math=False)
    axes.set_axis_off()
    for box in account.drawn_boxes:
        style, (x1, y1, x2, y2) = STYLES[box.style], box.xyxy
        faint: dict[str, Any] = {"alpha": 0.35, "path_effects": []} if box.faint else {}
        axes.add_artist(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, **_pen(style) | faint))
        if box.detection is not None and not box.faint:
            tag = {"facecolor": style.colour, "linewidth": 0, "pad": 1.5}
            side = "bottom" if y1 > 0.05 * axes.get_ylim()[0] else "top"
            axes.text(x1, y1, str(box.detection), fontsize=8, va=side, bbox=tag)


def _pen(style: Style) -> dict[str, Any]:
    return {
        "color": style.colour,
        "linewidth": 0.8 * style.width,
        "linestyle": "--" if style.dashed else "-",
        "path_effects": [withStroke(linewidth=0.8 * style.width + 1.2, foreground="#0008")],
    }
