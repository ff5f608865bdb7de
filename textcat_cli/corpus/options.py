"""The keys under `corpus` in a config."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class CorpusOptions(BaseModel):
    """Where the documents are and how to read them.

    A config hands over every scalar as the text that was typed (or None for `null`), so each
    field converts its own value.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Literal["reuters", "reuters21578"] | None = None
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
