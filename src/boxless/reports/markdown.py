"""Tables in Markdown."""

import re
from collections.abc import Iterable


def markdown_table(headings: list[str], rows: Iterable[list[str]], figures: int) -> str:
    """The `figures` columns that follow the first are aligned to the right."""
    rules = ["---:" if 0 < column <= figures else "---" for column in range(len(headings))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rules, *rows))


def escaped(text: str) -> str:
    """Escape a user's name for something, so that it is not read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))
