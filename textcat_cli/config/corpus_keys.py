"""A config's `corpus` keys. Labelling a file needs these, and none of a grid's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from textcat_cli.config.tree import Node, apply, checked, each, from_mapping, mapping, path_of
from textcat_cli.corpus.options import CorpusOptions


def read_corpus(node: Node, folder: Path) -> CorpusOptions:
    keys = mapping(node, "corpus", CorpusOptions.model_fields, "name: reuters")
    options: CorpusOptions = checked(keys, "corpus", TypeAdapter(CorpusOptions))
    absolute: dict[str, Path | tuple[Path, ...]] = {}
    for key in paths_in(options):
        paths = tuple(path_of(one, folder) for one in each(keys[key], key))
        absolute[key] = paths if len(paths) > 1 or key == "corrections" else paths[0]
    return options.model_copy(update=absolute)


def paths_in(options: CorpusOptions) -> dict[str, tuple[Path, ...]]:
    """The keys that name files or folders, each with its one or several."""
    listed = {key: value if isinstance(value, tuple) else (value,) for key, value in options}
    return {key: values for key, values in listed.items() if values and isinstance(values[0], Path)}


def reading_options(
    stored: Mapping[str, Any], path: Path, overrides: Sequence[str]
) -> CorpusOptions:
    """How to read `path`: a model's `stored` options, with `--set corpus.KEY=VALUE` over them."""
    root = from_mapping({"corpus": {**stored, "path": str(path)}}, "the model's corpus options")
    for override in overrides:
        apply(root, override)
    mapping(root, "--set, which takes only corpus options here", ["corpus"], "corpus.text=body")
    return read_corpus(root["corpus"], Path.cwd())
