"""A whole config, checked. One with `corpora` becomes an ordinary config for each corpus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter

from textcat_cli.config.blocks import read_block, read_values
from textcat_cli.config.corpus_keys import read_corpus
from textcat_cli.config.grid import Grid
from textcat_cli.config.resources import Resources
from textcat_cli.config.settings import SEED, TERM_SETTINGS, Setting, block_settings, word
from textcat_cli.config.tree import Items, Keys, Node, Text, checked, each, mapping, path_of, refuse
from textcat_cli.corpus.dataset import Categories
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.methods.recipes import Cell, Parents
from textcat_cli.metrics.scoring import ScoreName

SCALARS = SEED | {
    "select_by": Setting(Annotated[ScoreName, BeforeValidator(word)], "micro_f1"),
    "refit": Setting(bool, False),
    "paper": Setting(bool, False),
}
# At the top level, these are the default of every block.
_SHARED = ("threshold", "at_least_one", "solver", "examples", "max_requests", "timeout")
SHARED = {key: block_settings()[key] for key in _SHARED}
KEYS = ("corpus", "categories", "parents", "terms", *SHARED, *SCALARS, "plugins", "grid")


@dataclass(frozen=True)
class Config:
    """`resolved` is the config with absolute paths and no ranges, fit to be read again."""

    name: str
    corpus: CorpusOptions
    categories: Categories
    parents: Parents
    seed: int
    select_by: ScoreName
    refit: bool
    paper: bool
    cells: tuple[Cell, ...]
    resolved: dict[str, Any]
    source: Keys
    file: Path | None = None

    def place_of(self, key: str, value: str | None = None) -> str:
        """Where a top-level key, or a value under it, was typed."""
        texts = _texts(self.source.get(key))
        return next((text.where for text in texts if text == value), self.source.place_of(key))


def read_config(root: Keys, name: str, folder: Path) -> Config:
    for key in (key for key in root if key not in KEYS and key in block_settings()):
        refuse(root.place_of(key), f"{key} belongs in a block of the grid, as in grid.0.{key}.")
    mapping(root, "the config", (*KEYS, "corpora"), "corpus: {name: reuters}")
    for key, example in (("corpus", "{name: reuters}"), ("grid", "[{classifier: mbr}]")):
        if not root.get(key):
            refuse(root.place_of(key), f"the {key} is empty. Give one, as in `{key}: {example}`.")
    corpus = read_corpus(root["corpus"], folder)
    categories = _read_categories(root.get("categories", Text("all")))
    parents = _read_parents(root.get("parents", Keys()))
    if parents and corpus.label_columns[1:]:  # the config's own hierarchy holds
        corpus = corpus.model_copy(update={"levels": False})
    scalars = {
        key: checked(root[key], key, setting.adapter) if key in root else setting.default
        for key, setting in SCALARS.items()
    }
    typed_terms = mapping(root.get("terms") or Keys(), "terms", TERM_SETTINGS, "min_df: 2")
    terms = {key: setting.default for key, setting in TERM_SETTINGS.items()}
    for key, node in typed_terms.items():
        if not isinstance(node, Text):
            refuse(
                node.where, f"terms.{key} takes one value. To try several, list them in a block."
            )
        terms[key] = read_values(node, key, folder)[0]
    shared = {k: checked(root[k], k, s.adapter) for k, s in SHARED.items() if k in root}
    blocks = [read_block(node, folder) for node in each(root["grid"], "grid")]

    resources = Resources(path_of(root["plugins"], folder) if "plugins" in root else folder)
    base = terms | shared | {"seed": scalars["seed"], "hierarchy": bool(parents)}
    # Loaded now, so that a fault is blamed on this line and not on a block that inherits it.
    resources.stop_list(terms["stop_words"], typed_terms.place_of("stop_words"))
    cells = Grid(base, parents, resources).cells(blocks)

    local = [plugin.folder for plugin in resources.plugins.values() if plugin.sources]
    resolved = {
        "corpus": corpus.model_dump(mode="json", exclude_defaults=True),
        "categories": list(categories) if isinstance(categories, tuple) else categories,
        **({"parents": dict(parents)} if parents else {}),
        "terms": terms,
        **shared,
        **scalars,
        **({"plugins": str(local[0])} if local else {}),
        "grid": [block.resolved() for block in blocks],
    }
    return Config(
        name, corpus, categories, parents, **scalars, cells=cells, resolved=resolved, source=root
    )


def _read_categories(node: Node) -> Categories:
    if isinstance(node, Text):
        if word(node) == "all" or node.is_null:
            return "all"
        if not node.quoted and node.lstrip("+-").replace(".", "").isdecimal():
            return int(checked(node, "categories", TypeAdapter(Annotated[int, Field(ge=1)])))
    names = each(node, "categories")
    if not all(isinstance(name, Text) for name in names):
        refuse(node.where, "categories takes a number, a list of names, or all.")
    return tuple(dict.fromkeys(map(str, names)))


def _read_parents(node: Node) -> Parents:
    pairs = mapping(node or Keys(), "parents", None, "wheat: grain")
    for child, parent in pairs.items():
        if not isinstance(parent, Text):
            refuse(parent.where, f"{child} takes one parent, as in `wheat: grain`.")
    graph = {child: [str(parent)] for child, parent in sorted(pairs.items())}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        refuse(node.where, f"the parents form a circle: {' > '.join(error.args[1])}. Remove one.")
    return tuple((str(child), str(pairs[child])) for child in order if child in pairs)


def _texts(node: object) -> Iterator[Text]:
    if isinstance(node, Text):
        yield node
    elif isinstance(node, Items | Keys):
        for child in [*node, *node.values()] if isinstance(node, Keys) else node:
            yield from _texts(child)


# Top-level keys that name categories, so that a corpus may need its own.
OWN_KEYS = ("categories", "parents")
# The file that marks a folder as holding a finished study across corpora.
ACROSS_RECORD = "across.json"

_SAFE_NAME = re.compile(r"\w([\w .+-]{0,58}[\w+-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?")
_STUDYS_FILES = ("figures", "tables", "across.csv", ACROSS_RECORD, "report.html", "methods.tex")


@dataclass(frozen=True)
class Corpora:
    """`configs` are by the name of their corpus, which is also the name of its run's folder."""

    name: str
    configs: dict[str, Config]


def read_corpora(root: Keys, name: str, folder: Path) -> Corpora:
    if "corpus" in root:
        refuse(
            root.place_of("corpus"),
            "`corpus` cannot stand beside `corpora`. Move it under `corpora` with a name, or "
            "change one of those, as in --set corpora.NAME.test=0.3.",
        )
    example = "news: {name: reuters}"
    corpora = mapping(root["corpora"] or Keys(), "corpora", None, example)
    if not corpora:
        refuse(root.place_of("corpora"), f"corpora is empty. Name each corpus, as in `{example}`.")
    _check_names(corpora)
    configs = {
        str(corpus): read_config(_for_corpus(root, corpus, node), str(corpus), folder)
        for corpus, node in corpora.items()
    }
    return Corpora(name, configs)


def one_corpus_wanted(folder: Path) -> str:
    """The message for a study's folder that is given in place of a run's."""
    return f"{folder} holds runs on several corpora. Give one of them, as in {folder / 'NAME'}."


def _for_corpus(root: Keys, name: str, node: Node) -> Keys:
    """The config as it would be typed for this corpus alone."""
    allowed = [*CorpusOptions.model_fields, *OWN_KEYS]
    keys = mapping(node, f"corpora.{name}", allowed, "path: tickets.csv")
    corpus = Keys({k: v for k, v in keys.items() if k not in OWN_KEYS}, keys.where)
    own = {key: value for key, value in keys.items() if key in OWN_KEYS}
    shared = {key: value for key, value in root.items() if key not in ("corpora", *own)}
    return Keys({Text("corpus", keys.where): corpus, **shared, **own}, root.where)


def _check_names(corpora: Keys) -> None:
    seen: dict[str, str] = {}
    for name in corpora:
        folded = name.casefold()
        if not _SAFE_NAME.fullmatch(name):
            reason = "use up to 60 letters, digits, _ and -, with any space or dot inside them"
        elif _WINDOWS_DEVICE.fullmatch(folded):
            reason = "Windows keeps that name for a device"
        elif folded in _STUDYS_FILES:
            reason = "the study writes its own results under that name"
        elif folded in seen:
            reason = f"macOS and Windows take it for the same folder as {seen[folded]!r}"
        else:
            seen[folded] = name
            continue
        refuse(
            corpora.place_of(name),
            f"the corpus's name {name[:80]!r} is unsafe as a folder: {reason}. Rename it.",
        )
