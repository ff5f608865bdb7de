"""The keys under `corpus` in a config."""

import io
import re
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from textcat_cli.corpus.formats import FILE_KEYS, FORMATS
from textcat_cli.corpus.records import ColumnNames
from textcat_cli.errors import suggest
from textcat_cli.tables.table import parse_delimiter, parse_quote

BuiltIn = Literal["reuters", "reuters21578"]
BUILT_IN: tuple[BuiltIn, ...] = get_args(BuiltIn)
DEFAULT_SHARE = 0.2

_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|[+-]?\.?(?:nan|inf)) ?(%?)")


class CorpusOptions(BaseModel):
    """Where the documents are and how to read them.

    A config hands over every scalar as the text that was typed (or None for `null`), so each
    field converts its own value.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: BuiltIn | None = None
    path: Path | None = None
    validation: float | Path | None = Field(None, union_mode="left_to_right")
    test: float | Path | None = Field(None, union_mode="left_to_right")
    split: str | None = None
    folds: int | None = Field(None, ge=2, le=100)
    unlabelled: Literal["skip", "negative"] = "skip"
    text: tuple[str, ...] | None = None
    labels: str | None = None
    id: str | None = None
    label_separator: str | None = None
    format: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None

    _preferred: ColumnNames = PrivateAttr(default_factory=dict)

    @property
    def preferred(self) -> ColumnNames:
        """The columns that training was read from. They count wherever another file has them."""
        return self._preferred

    def preferring(self, names: ColumnNames) -> Self:
        copy = self.model_copy()
        copy._preferred = names
        return copy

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
        if value in ("", [], ()):
            raise ValueError("it is empty: give a value, or leave the key out")
        return value

    @field_validator("name", "unlabelled", "format", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("validation", "test", mode="before")
    @classmethod
    def _share_or_path(cls, value: Any) -> Any:
        if value is None or isinstance(value, Path):
            return value
        typed = str(value).strip().lower()
        if typed in ("none", "no", "false", "off"):
            return 0.0
        if number := _NUMBER.fullmatch(typed):
            digits = number[1].replace(",", ".").replace(".n", "n").replace(".i", "i")
            if 0 <= (share := float(digits) / (100 if number[2] else 1)) < 1:
                return share
        elif isinstance(value, str) and typed not in ("true", "yes", "on"):
            return Path(value) if value else value
        raise ValueError("give a share below 1 such as 0.2, a path, or `none`")

    @field_validator("text", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str | int) and value != "" else value

    @field_validator("format")
    @classmethod
    def _known_format(cls, value: str | None) -> str | None:
        if value is not None and value not in FORMATS:
            raise ValueError(f"{value!r} is no format. {suggest(value, FORMATS)}")
        return value

    @field_validator("delimiter")
    @classmethod
    def _one_delimiter(cls, value: str | None) -> str | None:
        return value and parse_delimiter(value)

    @field_validator("quote")
    @classmethod
    def _one_quote(cls, value: str | None) -> str | None:
        return value and parse_quote(value)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=value or "utf-8")
        except LookupError:
            raise ValueError(f"{value!r} is no encoding: try utf-8, cp1252 or utf-16") from None
        return value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.name is None and self.path is None:
            raise ValueError("give `path` for your own documents, or `name: reuters`")
        if self.name == "reuters" and self.path is not None:
            raise ValueError(
                "`name: reuters` takes no `path`: leave `name` out to read your own documents, "
                "or install a copy of Reuters with `textcat data fetch --from PATH`"
            )
        keys = (*FILE_KEYS, "format")
        needless = [key for key in keys if getattr(self, key) is not None]
        needless += [part for part in ("validation", "test") if getattr(self, part)]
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
        used = FORMATS[self.format].keys if self.format else FILE_KEYS
        for key in FILE_KEYS:
            if key not in used and getattr(self, key) is not None:
                raise ValueError(f"`{key}` does not apply to `format: {self.format}`: leave it out")
        return self
