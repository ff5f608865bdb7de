"""From a SOURCE and `--set` options to a config."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from textcat_cli.config.corpus_keys import paths_in, read_corpus
from textcat_cli.config.resources import read_text
from textcat_cli.config.schema import (
    ACROSS_RECORD,
    Config,
    Corpora,
    one_corpus_wanted,
    read_config,
    read_corpora,
)
from textcat_cli.config.tree import (
    Flag,
    Items,
    Keys,
    Text,
    apply,
    each,
    from_mapping,
    mapping,
    parse,
    refuse,
)
from textcat_cli.corpus.dataset import labels_for_a_score
from textcat_cli.corpus.load import CorpusReader, InMemory
from textcat_cli.corpus.options import BUILT_IN, CorpusOptions
from textcat_cli.encoders.sources import has_extra
from textcat_cli.errors import ConfigError
from textcat_cli.tables import RASA

Source = str | os.PathLike[str] | Mapping[str, Any]

# Below this, a validation share would be too few documents to choose by.
SMALL_CORPUS = 1000
SMALL_CORPUS_FOLDS = 5
# What messages call the documents that `fit` was given.
IN_MEMORY = "the documents in memory"


@dataclass(frozen=True)
class Additions:
    """The options of `train` that add cells to a grid."""

    encoder: str | None = None
    fine_tune: bool = False
    codebook: str | os.PathLike[str] | None = None
    llm: str | None = None
    llm_url: str | None = None


NO_ADDITIONS = Additions()


def load_source(
    source: Source,
    overrides: Sequence[str] = (),
    test_part: bool = True,
    added: Additions = NO_ADDITIONS,
) -> Config:
    """Read a config (a YAML file or a mapping), or make one for a corpus's name, file or folder.

    With `test_part` false, no share of the user's documents is held out for testing unless the
    config asks for one.
    """
    root, name, file = _read(source, overrides)
    _add_cells(root, added, default_grid=not is_config(source))
    folder = file.parent if file else Path.cwd()
    if "corpora" in root:
        read_corpora(root, name, folder)  # any fault of its own comes first
        refuse(
            root.place_of("corpora"),
            "this config has several corpora, and only `textcat run` takes those. Afterwards each "
            "is an ordinary run, in a folder of its name: give that, or the config.yaml in it.",
        )
    corpus = root.get("corpus")
    reader = None
    if isinstance(corpus, Keys) and corpus:
        options = read_corpus(corpus, folder)
        for key, paths in paths_in(options).items():
            if lost := next((path for path in paths if not path.exists()), None):
                refuse(corpus.place_of(key), f"corpus.{key}: there is no {lost}. Check the path.")
        reader = _settle_parts(corpus, options, test_part, default_grid=not is_config(source))
    config = read_config(root, name, folder)
    return replace(config, corpus=config.corpus.read_by(reader), file=file)


def load_for_memory(
    documents: InMemory, source: Source | None, overrides: Sequence[str], added: Additions
) -> Config:
    """The config that `train` would use if the documents were a file.

    A `source` with no grid changes the default config, key by key.
    """
    if source is not None and not is_config(source):
        raise ConfigError(f"{source} is no config. Give a dict with its keys, or a .yaml file.")
    own, _, file = _read(source or {}, ())
    root = own if "grid" in own else Keys(_packaged() | own, own.where)
    for override in overrides:
        apply(root, override)
    corpus = mapping(root.get("corpus") or Keys(where=root.where), "corpus", None, "folds: 5")
    root["corpus"] = corpus
    for key in corpus.keys() & {"name", "path", "split", "text", "labels", "id"}:
        refuse(corpus.place_of(key), f"corpus.{key} is for a file, and `fit` is given documents.")
    corpus["path"] = Text(IN_MEMORY, corpus.where)
    for key in documents.fields.keys() - corpus.keys():
        corpus[key] = Text(key, corpus.where)
    _add_cells(root, added, default_grid="grid" not in own)
    folder, named = file.parent if file else Path.cwd(), {"path": Path(IN_MEMORY)}
    options = read_corpus(corpus, folder).model_copy(update=named)
    reader = _settle_parts(corpus, options, False, "grid" not in own, documents)
    config = read_config(root, "fit", folder)
    return replace(config, corpus=config.corpus.model_copy(update=named).read_by(reader))


def _settle_parts(
    corpus: Keys,
    options: CorpusOptions,
    test_part: bool,
    default_grid: bool,
    memory: InMemory | None = None,
) -> CorpusReader | None:
    """Where the user has not said: hold out no test part, and cross-validate a small corpus.

    With a codebook and few labels, hold out nothing.
    Returns the reader of any documents that are in memory or that had to be counted.
    """
    if options.name:
        return None
    reader = CorpusReader(options, memory)
    if options.codebook and not corpus.keys() & {"validation", "folds"}:
        given = reader()
        few = len(given.parts["train"]) < labels_for_a_score(given.codebook)
        if few and not given.parts["validation"]:
            corpus["validation"], test_part = Text("0", corpus.where), False
    if not test_part and options.test is None and not options.split:
        corpus["test"] = Text("0", corpus.where)
    counts = default_grid and not options.split and not corpus.keys() & {"validation", "folds"}
    if counts and reader.has_fewer_than(SMALL_CORPUS):
        corpus["folds"] = Text(str(SMALL_CORPUS_FOLDS), corpus.where)
    return reader if counts or memory or options.codebook else None


def is_config(source: Source) -> bool:
    """False for a corpus's name, file or folder, which gets the default grid."""
    return isinstance(source, Mapping) or Path(source).suffix.lower() in (".yaml", ".yml")


def load_corpora(source: Source, overrides: Sequence[str] = ()) -> Corpora | None:
    """Read a config with `corpora`. Any other source gives None."""
    root, name, file = _read(source, overrides)
    if "corpora" not in root:
        return None
    return read_corpora(root, name, file.parent if file else Path.cwd())


def _read(source: Source, overrides: Sequence[str]) -> tuple[Keys, str, Path | None]:
    """The config's keys with the overrides applied, its name, and its file if it has one."""
    file = None
    if isinstance(source, Mapping):
        name, root = "config", from_mapping(source, "the config")
    elif is_config(source):
        file = Path(source).resolve()
        name = file.stem
        document = parse(read_text(Path(source)), str(source))
        root = mapping(document or Keys(where=str(source)), "a config", None, "grid: [...]")
        if "nlu" in root:
            refuse(root.place_of("nlu"), f"this is no config, but {RASA}.")
    else:
        name, root = Path(source).resolve().stem, _default_for(str(source))
    if isinstance(root.get("grid"), Keys) and root["grid"]:  # one block, typed without its dash
        root["grid"] = Items([root["grid"]], root["grid"].where)
    for override in overrides:
        apply(root, override)
    return root, name.encode(errors="replace").decode(), file  # a file's name need not be UTF-8


def _packaged(file: str = "default.yaml", name: str = "the default grid") -> Any:
    return parse(files(__package__).joinpath(file).read_text("utf-8"), name, numbered=False)


def _default_for(source: str) -> Keys:
    built_in = source in BUILT_IN and not Path(source).is_file()
    if not built_in and not Path(source).exists():
        raise ConfigError(
            f"{source}: no such file or folder. Give a config (.yaml), a data file or folder, "
            f"or one of {', '.join(BUILT_IN)}. `textcat init` writes examples."
        )
    if Path(source, ACROSS_RECORD).is_file():
        raise ConfigError(one_corpus_wanted(Path(source)))
    root: Keys = _packaged()
    named = Text(source, source, quoted=True)
    root["corpus"] = Keys({"name" if built_in else "path": named}, source)
    return root


def _add_cells(root: Keys, added: Additions, default_grid: bool) -> None:
    """Widen the grid of a config that has been parsed but not yet checked."""
    if added.codebook:
        apply(root, f"corpus.codebook={added.codebook}")
    corpus = node if isinstance(node := root.get("corpus"), Keys) else Keys()
    has_codebook = isinstance(named := corpus.get("codebook"), Text) and not named.is_null
    implied = has_codebook and (default_grid or added.codebook)
    if added.llm:
        corpus.setdefault(Text("unlabelled", corpus.where), Text("pile", corpus.where))
        block = {"classifier": "llm", "model": added.llm, "url": added.llm_url}
        _append(root, [from_mapping({k: v for k, v in block.items() if v}, Flag("--llm"))])
        implied = implied and has_extra("encoders")  # an LLM can stand in for the encoder
    elif added.llm_url:
        raise ConfigError("--llm-url gives only the address. Name the model too, with --llm.")
    encoder = added.encoder or ("english" if added.fine_tune or implied else "none")
    if encoder.lower() == "none" and not added.fine_tune:
        return
    cells = _packaged("encoder_cells.yaml", where := Flag(f"--encoder {encoder}"))
    blocks = [*cells["frozen"], *(cells["fine_tuned"] if added.fine_tune else ())]
    blocks += cells["codebook"] if has_codebook else ()
    for block in blocks:
        if encoder.lower() != "english":
            block.pop("shortcut", None)
        for part in (block, *block.get("members", ())):
            if "encoder" in part:
                part["encoder"] = Text(encoder, where, quoted=True)
    _append(root, blocks)


def _append(root: Keys, blocks: list[Keys]) -> None:
    own, where = each(root["grid"], "grid") if root.get("grid") else [], blocks[0].where
    root[Text("grid", where)] = Items([*own, *blocks], where)
