"""The keys under `corpus` in a config, and the formats that they apply to."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, Field, field_validator, model_validator
from pydantic.functional_validators import AfterValidator, BeforeValidator

from textcat_cli.corpus.records import ColumnNames, Given
from textcat_cli.errors import did_you_mean, some
from textcat_cli.tables.table import parse_delimiter, parse_quote

COLUMN_KEYS = ("text", "labels", "id", "split", "label_separator")
FILE_KEYS = (
    *COLUMN_KEYS,
    *("label_prefix", "delimiter", "quote", "escape", "header", "encoding", "sheet", "records"),
)
# What a model keeps of the options, so that it reads new documents as it read its own.
REMEMBERED_KEYS = frozenset(
    {*FILE_KEYS, "format", "unlabelled", "label_names", "rename", "markup"}
    - {"split", "id", "encoding"}
)
# Each format, with those of `FILE_KEYS` that it uses.
FORMATS: dict[str, tuple[str, ...]] = {
    "folder": ("encoding",),
    **dict.fromkeys(("jsonl", "json"), (*COLUMN_KEYS, "records", "encoding")),
    "fasttext": ("label_prefix", "label_separator", "encoding"),
    "text": ("label_prefix", "encoding"),
    "arff": (*COLUMN_KEYS, "encoding"),
    "spacy": (),
    "annif": ("encoding",),
    "mail": ("encoding",),
    **dict.fromkeys(
        ("csv", "tsv"), (*COLUMN_KEYS, "header", "delimiter", "quote", "escape", "encoding")
    ),
    **dict.fromkeys(("xlsx", "xls", "ods"), (*COLUMN_KEYS, "header", "sheet")),
    "parquet": (*COLUMN_KEYS, "header"),
}
BuiltIn = Literal["reuters", "reuters21578", "movie_reviews"]
BUILT_IN: tuple[BuiltIn, ...] = get_args(BuiltIn)
DEFAULT_SHARE = 0.2
# For `group`, `time` and a pile's `labels`: use no column, and look for none.
NONE = "none"

_OFF = (NONE, "no", "false", "off")
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|[+-]?\.?(?:nan|inf)) ?(%?)")
_COLUMN_OR_OFF = AfterValidator(lambda name: NONE if name.lower() in _OFF else name)
_ONE_OR_SEVERAL = BeforeValidator(lambda v: (v,) if isinstance(v, str | int | Path) else v)


def _first_repeat(values: Iterable[object]) -> object:
    return next((value for value, count in Counter(values).items() if count > 1), None)


def _different_names(value: Any) -> list[Any]:
    if isinstance(value, str | dict) or not isinstance(value, Iterable):
        raise ValueError("give a list of names, as in [billing, shipping]")
    names = list(value)
    if not all(str(name).strip() for name in names):
        raise ValueError("a name is empty: give a name for every place or number")
    if repeated := _first_repeat(map(str, names)):
        raise ValueError(f"{repeated!r} is there twice: to merge categories, use `rename`")
    return names


def _known_format(value: str) -> str:
    if value not in FORMATS:
        raise ValueError(f"{value!r} is no format. {did_you_mean(value, FORMATS)}")
    return value


def _known_encoding(value: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=value)
    except LookupError:
        raise ValueError(f"{value!r} is no encoding: try utf-8, cp1252 or utf-16") from None
    return value


class CorpusOptions(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """Where the documents are and how to read them.

    A config hands over every scalar as the text that was typed (or None for `null`), so each
    field converts its own value.
    """

    name: BuiltIn | None = None
    path: Path | tuple[Path, ...] | None = Field(None, union_mode="left_to_right")
    validation: float | Path | None = Field(None, union_mode="left_to_right")
    test: float | Path | None = Field(None, union_mode="left_to_right")
    split: str | None = None
    group: Annotated[str, _COLUMN_OR_OFF] | None = None
    time: Annotated[str, _COLUMN_OR_OFF] | None = None
    day_first: bool | None = None
    related: Literal["apart", "ignore"] = "apart"
    folds: int | None = Field(None, ge=2, le=100)
    repeats: int = Field(1, ge=1, le=1000)
    seed: int | None = Field(None, ge=0, lt=2**32)
    unlabelled: Literal["skip", "negative", "pile"] = "skip"
    codebook: Path | None = None
    text: Annotated[tuple[str, ...], _ONE_OR_SEVERAL] | None = None
    labels: str | tuple[str, ...] | None = Field(None, union_mode="left_to_right")
    levels: bool | None = None
    id: str | None = None
    label_separator: str | None = None
    label_prefix: str | None = Field(None, pattern=r"^\S+$")
    label_names: Annotated[tuple[str, ...], BeforeValidator(_different_names)] | None = None
    rename: dict[str, str | None] | None = None
    corrections: Annotated[tuple[Path, ...], _ONE_OR_SEVERAL] | None = None
    markup: Literal["none", "html"] | None = None
    format: Annotated[str, AfterValidator(_known_format)] | None = None
    delimiter: Annotated[str, AfterValidator(parse_delimiter)] | None = None
    quote: Annotated[str, AfterValidator(parse_quote)] | None = None
    escape: str | None = Field(None, pattern=r"^\S$")
    header: bool | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    sheet: str | None = None
    records: str | None = None

    _reader: Callable[[], Given] | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files or folders of `path`, be they none, one or several."""
        return (self.path,) if isinstance(self.path, Path) else self.path or ()

    @property
    def document_files(self) -> tuple[Path, ...]:
        """The files or folders of `path`, `validation` and `test`."""
        return (*self.paths, *(p for p in (self.validation, self.test) if isinstance(p, Path)))

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file or folder that is read."""
        return (*self.document_files, *(self.corrections or ()), *filter(None, [self.codebook]))

    @property
    def keeps_pile(self) -> bool:
        """Whether documents with no label are kept, for the methods that learn from those."""
        return self.unlabelled == "pile" or bool(self.codebook and self.unlabelled == "skip")

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The columns of `labels`, be they none, one or several."""
        return (self.labels,) if isinstance(self.labels, str) else self.labels or ()

    @property
    def source(self) -> str:
        """What to call the corpus in a message."""
        return self.name or some(map(str, self.paths), 3)

    @property
    def reader(self) -> Callable[[], Given] | None:
        """The reader that has these documents or has begun on them, if there is one."""
        return self._reader

    @property
    def is_reuters(self) -> bool:
        """Either copy. Reuters has a split of its own, and stories in no category."""
        return self.name in ("reuters", "reuters21578")

    def split_seed(self, config_seed: int) -> int:
        """The seed that draws the parts and the folds."""
        return config_seed if self.seed is None else self.seed

    def read_by(self, reader: Callable[[], Given] | None) -> Self:
        """These options with a `reader`. Copies share it, so they may change only the split."""
        copy = self.model_copy()
        copy._reader = reader
        return copy

    def with_columns(self, columns: ColumnNames) -> Self:
        """These options, set to read these columns."""
        # `labels: [urgent]` is a column of ticks and `labels: urgent` one of names: keep a list.
        lists = ("text", "labels") if isinstance(self.labels, tuple) else ("text",)
        update = {k: names if k in lists or names[1:] else names[0] for k, names in columns.items()}
        return self.model_copy(update=update)

    def share(self, part: Literal["validation", "test"]) -> float:
        """The share of `path` to hold out for a part that has no documents of its own."""
        asked: float | Path | None = getattr(self, part)
        if asked is not None:
            return 0.0 if isinstance(asked, Path) else asked
        settled_otherwise = self.folds if part == "validation" else self.split
        return 0.0 if settled_otherwise else DEFAULT_SHARE

    @field_validator("*", mode="before")
    @classmethod
    def _not_empty(cls, value: Any) -> Any:
        if isinstance(value, str | list | tuple) and not value:
            raise ValueError("it is empty: give a value, or leave the key out")
        return value

    @field_validator("name", "unlabelled", "format", "markup", "related", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("validation", "test", mode="before")
    @classmethod
    def _share_or_path(cls, value: Any) -> Any:
        if value is None or isinstance(value, Path):
            return value
        typed = str(value).strip().lower()
        if typed in _OFF:
            return 0.0
        if number := _NUMBER.fullmatch(typed):
            # YAML writes `.nan` and `.inf`, which are refused here and not taken for paths.
            digits = number[1].replace(",", ".").replace(".n", "n").replace(".i", "i")
            if 0 <= (share := float(digits) / (100 if number[2] else 1)) < 1:
                return share
        elif isinstance(value, str) and typed not in ("true", "yes", "on"):
            return Path(value) if value else value
        raise ValueError("give a share below 1 such as 0.2, a path, or `none`")

    @field_validator("path", mode="before")
    @classmethod
    def _one_path_or_several(cls, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        if not all(isinstance(path, str | os.PathLike) and path != "" for path in value):
            raise ValueError("list the files by name, as in [first.csv, more.csv]")
        if repeated := _first_repeat(map(Path, value)):
            raise ValueError(f"{repeated} is listed twice: list each file once")
        return value[0] if len(value) == 1 else value

    @field_validator("rename", mode="before")
    @classmethod
    def _old_and_new_names(cls, value: Any) -> Any:
        if value is None:
            return value
        if not isinstance(value, dict) or any(isinstance(n, list | dict) for n in value.values()):
            raise ValueError("give each old name with one new name, as in {refund: billing}")
        if any(isinstance(new, str) and not new.strip() for new in value.values()):
            raise ValueError("a new name is empty: to take a label off, rename it to null")
        return value or None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.name is None and self.path is None:
            raise ValueError("give `path` for your own documents, or `name: reuters`")
        if self.name == "reuters" and self.path is not None:
            raise ValueError(
                "`name: reuters` takes no `path`: leave `name` out to read your own documents, "
                "or install a copy of Reuters with `textcat data fetch --from PATH`"
            )
        if self.name and len(self.paths) > 1:
            raise ValueError(f"`name: {self.name}` takes one `path`: that of its copy")
        keys = (*FILE_KEYS, "format", "label_names", "markup", "codebook", "levels")
        needless = [key for key in keys if getattr(self, key) is not None]
        needless += [key for key in ("group", "time") if getattr(self, key) not in (None, NONE)]
        for part in ("validation", "test"):
            asked = getattr(self, part)
            needless += [part] if asked and (self.is_reuters or isinstance(asked, Path)) else []
        if self.name and needless:
            raise ValueError(
                f"{self.name} has its own format and split, so `{needless[0]}` does not apply: "
                "leave it out"
            )
        return self

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if (held := self.share("validation") + self.share("test")) >= 1:
            raise ValueError(
                f"`validation` and `test` hold out {held:.0%} (each is {DEFAULT_SHARE} unless "
                "given), which leaves nothing to train on: lower one of them"
            )
        if self.delimiter is not None and self.delimiter == self.quote:
            raise ValueError("`delimiter` and `quote` are the same character: change one")
        used = FORMATS[self.format] if self.format else FILE_KEYS
        for key in FILE_KEYS:
            if key not in used and getattr(self, key) is not None:
                raise ValueError(f"`{key}` does not apply to `format: {self.format}`: leave it out")
        return self
