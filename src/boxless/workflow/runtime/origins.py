"""What a job's work depends on that can change under one name: hub models and plug-ins' code."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from boxless.core.hub import revision_of
from boxless.storage.digests import digest_of

MODEL, PLUGIN = "hub model", "plug-in"


def origins_of(settings: Any, models: Iterable[str]) -> dict[str, str]:
    """The state of each of these models, and of each plug-in that the settings name."""
    names = [f"{MODEL} {name}" for name in models]
    names += [f"{PLUGIN} {module}" for module in _plugins_in(settings)]
    return {name: state for name in sorted(names) if (state := state_of(name))}


def changed_origins(earlier: Mapping[str, str]) -> list[str]:
    return [origin for origin, then in earlier.items() if state_of(origin) not in (then, None)]


def news_of(earlier: Mapping[str, str]) -> Iterator[str]:
    """Tell the user of each origin that has changed, since much work may be done again."""
    for origin in changed_origins(earlier):
        news = f"The {origin} has changed, so the work that used it is done again."
        kind, _, name = origin.rpartition(" ")
        pin = f"revisions: {{{name}: '{earlier[origin]}'}}"
        yield f"{news} To keep that work, stop now and set {pin}" if kind == MODEL else news


def state_of(origin: str) -> str | None:
    """A model's commit or the digest of a plug-in's code, or None if that cannot be known."""
    kind, _, name = origin.rpartition(" ")
    return revision_of(name) if kind == MODEL else code_digest(name)


@cache
def code_digest(module: str) -> str | None:
    """The digest of an imported module and of its author's modules that it imports.

    Comments, docstrings and layout do not count. The author's modules are those of its package,
    and those in the working directory.
    """
    if not (file := getattr(sys.modules.get(module), "__file__", None)):
        return None
    package = module.partition(".")[0]
    root = Path(file).parents[module.count(".") + (Path(file).stem == "__init__")]
    code, pending = {}, [module]
    while pending:
        name = pending.pop()
        folder = root if name.partition(".")[0] == package else Path()
        stem = folder.joinpath(*name.split("."))
        for source in (stem / "__init__.py", stem.with_suffix(".py")):
            if name not in code and source.is_file():
                tree = ast.parse(source.read_bytes(), source)
                code[name] = ast.unparse(_WithoutDocstrings().visit(tree))
                parent = name if source.stem == "__init__" else name.rpartition(".")[0]
                pending += _imported(tree, parent)
    return digest_of(code)


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """Every name that may be a module which the code imports, within functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _plugins_in(settings: Any) -> Iterator[str]:
    """A plug-in's component names its module among its settings."""
    if isinstance(settings, Mapping):
        if "backend" in settings and "plugin" in settings:
            yield settings["plugin"]
        settings = list(settings.values())
    if isinstance(settings, list):
        for inner in settings:
            yield from _plugins_in(inner)
