"""Reading configuration files, and laying one over another."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from boxless.core.components import BUILT_IN
from boxless.core.errors import BoxlessError
from boxless.core.installation import DEFAULTS
from boxless.core.text import read_text

# Snakemake's --config hands nested values over as text.
NULL_SPELLINGS = ("null", "None", "~")


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key. A heading with nothing under it changes nothing."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(str(key))
            if isinstance(value, Mapping):
                value = merged(below if isinstance(below, dict) else {}, value)
            elif value is None or value in NULL_SPELLINGS:
                value = below if isinstance(below, dict) else None
            result[str(key)] = value
    return result


def user_layers(files: Iterable[Path]) -> dict[str, Any]:
    """Lay `files` over the working directory's config.yaml."""
    near = [p for p in sorted(Path().iterdir()) if p.name.lower() in ("config.yaml", "config.yml")]
    own = [path for path in near if path.resolve() != DEFAULTS]
    return merged(*map(read_layer, (*own, *files)))


def typed_layer(values: Iterable[str]) -> dict[str, Any]:
    """Have Snakemake read the values of --config, so that they mean what they do in a run."""
    if not (typed := list(values)):
        return {}
    from snakemake.cli import parse_config

    try:
        return dict(parse_config(typed))
    except ValueError as error:
        raise BoxlessError(f"--config takes values such as 'ram={{tau_r: 0.4}}'. {error}") from None


def with_inherited_keys(values: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Fill each dataset, preset and component from the entry that it builds on."""
    result = dict(values)
    components = (heading for heading in BUILT_IN if heading != "losses")  # those are in `training`
    for heading in ("datasets", "presets", "localizers", *components):
        entries, result[heading] = values[heading], {}
        if not (isinstance(entries, dict) and isinstance(values["dataset_defaults"], dict)):
            return dict(values)  # for the schema to refuse
        firsts: dict[str, Any] = {}
        for name, entry in entries.items():
            if isinstance(entry, dict) and heading in BUILT_IN:
                entry = {"backend": name} | entry
                entry = merged(firsts.setdefault(str(entry["backend"]), entry), entry)
            elif isinstance(entry, dict) and heading == "datasets":
                entry = _dataset(entry, values, own.get("dataset_defaults") or {})
            elif isinstance(entry, dict):
                entry = merged(entries["paper"], entry)
            result[heading][name] = entry
    result["detectors"] = {
        name: _with_base(name, result["detectors"]) for name in result["detectors"]
    }
    return result


def _dataset(entry: Mapping[str, Any], values: Mapping[str, Any], own_defaults: Any) -> Any:
    """A format's defaults lie over boxless's own, and under the user's."""
    plain, by_format = merged(values["dataset_defaults"], entry), values["format_defaults"]
    of_format = by_format.get(str(plain.get("format"))) if isinstance(by_format, dict) else None
    return merged(plain, of_format if isinstance(of_format, dict) else {}, own_defaults, entry)


def _with_base(name: str, detectors: Mapping[str, Any]) -> Any:
    """A stored model must hold the settings of a detector's `base`, and not its name."""
    entry = detectors[name]
    if isinstance(entry, dict) and isinstance(base := entry.get("base"), str | dict):
        own = {"backend": base} if isinstance(base, str) else base
        below = detectors.get(str(own.get("backend")))
        if isinstance(below, dict):
            return entry | {"base": merged(below, own, {"backend": below["backend"]})}
    return entry


def read_layer(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(read_text(path), _JoiningLoader)
    except (OSError, yaml.YAMLError) as error:
        raise BoxlessError(f"{path} could not be read as YAML: {error}") from None
    if not isinstance(content, dict | None):
        raise BoxlessError(f"{path} should hold settings as 'key: value' lines.")
    return content or {}


class _JoiningLoader(yaml.SafeLoader):
    """YAML would silently drop the first of two `datasets:` blocks, as when one was pasted in."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            name = str(key.value)
            entries[name] = key, _joined(key, entries[name][1], value) if name in entries else value
        node.value = list(entries.values())
        return super().construct_mapping(node, deep)


def _joined(key: yaml.Node, first: yaml.Node, second: yaml.Node) -> yaml.Node:
    if isinstance(first, yaml.MappingNode) and isinstance(second, yaml.MappingNode):
        return yaml.MappingNode(first.tag, first.value + second.value)
    if first.tag.endswith(":null") or first.value == second.value:
        return second
    if isinstance(first, yaml.MappingNode) and second.tag.endswith(":null"):
        return first
    problem = f"'{key.value}' is given twice; keep one"
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
