"""Documents, and a corpus of them in three parts."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = ("train", "validation", "test")


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus:
    train: tuple[Document, ...]
    validation: tuple[Document, ...] = ()
    test: tuple[Document, ...] = ()

    def part(self, name: Part) -> tuple[Document, ...]:
        documents: tuple[Document, ...] = getattr(self, name)
        return documents

    @cached_property
    def fingerprint(self) -> str:
        """A digest of every text and label, and of the part and place that each is in."""
        digest = hashlib.sha256()
        for name in PARTS:
            for document in self.part(name):
                digest.update(json.dumps([name, document.text, sorted(document.labels)]).encode())
        return digest.hexdigest()
