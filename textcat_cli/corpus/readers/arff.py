"""Weka's ARFF: declared attributes, then a row on each line, dense or sparse.

SciPy's reader takes no string attributes, and those are the texts.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from textcat_cli.corpus.column_names import usual_columns
from textcat_cli.corpus.exports.export import Export
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.readers.table import table_documents
from textcat_cli.corpus.records import Documents
from textcat_cli.errors import DataError, counted, warn
from textcat_cli.tables import Row, Table, read_text_lines

# As in Weka, commas and spaces both part the values, and `%` starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]|[^\s,{}'"%]+""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
# MEKA's relation names say that the first n attributes, or the last if n < 0, are categories.
_MEKA = re.compile(r"-C\s+(-?\d{1,9})")
_Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class _Attribute:
    """`default` is the value that a sparse row leaves out."""

    name: str
    kind: str
    default: str


@contextmanager
def open_arff(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    with closing(read_text_lines(path, options.encoding)) as text:
        lines = ((n, _tokens(line, f"{path}, line {n}")) for n, line in enumerate(text, 1))
        lines = ((n, tokens) for n, tokens in lines if tokens)
        relation, attributes = _read_header(path, lines)
        names = tuple(attribute.name for attribute in attributes)
        table = Table(path, names, True, _rows(path, lines, attributes))
        yield table_documents(table, options, purpose, _export(relation, attributes))


def looks_like_arff(lines: list[str]) -> bool:
    return any(line.lstrip().lower().startswith("@relation") for line in lines)


def _tokens(line: str, where: str) -> list[str]:
    tokens = []
    for found in _TOKEN.finditer(line):
        if found[0] in ("'", '"'):
            raise DataError(
                f"{where}: a quote is never closed. In ARFF, write \\' for a quote inside a text "
                "and \\n for a line break."
            )
        if not found[0].startswith("%"):
            tokens.append(found[0])
    return tokens


def _value(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token == "?" else token
    return _ESCAPE.sub(
        lambda found: (
            chr(int(code[1:], 16)) if (code := found[1])[1:] else _ESCAPED.get(code, code)
        ),
        token[1:-1],
    )


def _read_header(path: Path, lines: _Lines) -> tuple[str, list[_Attribute]]:
    relation, attributes = "", []
    for number, (keyword, *rest) in lines:
        match keyword.lower(), rest:
            case "@data", _:
                break
            case "@relation", _:
                relation = " ".join(map(_value, rest))
            case "@attribute", [name, "{", first, *_]:
                attributes.append(_Attribute(_value(name), "nominal", _value(first)))
            case "@attribute", [name, kind, *_] if kind.lower() != "relational":
                default = "" if kind.lower() == "string" else "0"
                attributes.append(_Attribute(_value(name), kind.lower(), default))
            case _:
                raise DataError(
                    f"{path}, line {number}: an ARFF header has `@relation NAME`, `@attribute NAME "
                    "TYPE` and `@data` lines, and comments after `%`. Relational attributes are "
                    "not read."
                )
    if not any(attribute.kind == "string" for attribute in attributes):
        raise DataError(
            f"{path}: this ARFF file has no string attribute, and so no texts. Give the file "
            "from before Weka's StringToWordVector filter."
        )
    return relation, attributes


def _rows(path: Path, lines: _Lines, attributes: list[_Attribute]) -> Iterator[Row]:
    defaults = {str(place): attribute.default for place, attribute in enumerate(attributes)}
    for number, tokens in lines:
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            warn(f"{path}: the weights of its rows are not used.")
            del tokens[-3:]
        if (tokens[0], tokens[-1]) == ("{", "}") and len(tokens) % 2 == 0:
            given = dict(zip(tokens[1:-1:2], map(_value, tokens[2:-1:2]), strict=True))
            cells = tuple((defaults | given).values())
        else:
            cells = tuple(map(_value, tokens))
        if len(cells) != len(attributes):
            raise DataError(
                f"{path}, line {number}: {counted(len(cells), 'value')} where the ARFF header has "
                f"{counted(len(attributes), 'attribute')}. Put quotes around each text."
            )
        yield Row(number, cells)


def _export(relation: str, attributes: list[_Attribute]) -> Export:
    names = tuple(attribute.name for attribute in attributes)
    text = tuple(attribute.name for attribute in attributes if attribute.kind == "string")
    if (meka := _MEKA.search(relation)) and (count := int(meka[1])):
        return Export("Weka", text, categories=names[:count] if count > 0 else names[count:])
    nominal = [attribute for attribute in attributes if attribute.kind == "nominal"]
    # Weka's class is the last attribute. Mulan has one of {0, 1} for each category.
    per_category = sum(attribute.default in ("0", "1") for attribute in nominal) > 1
    if per_category or usual_columns(names, "labels"):
        return Export("Weka", text)
    classes = nominal[-1:] if attributes[-1].kind == "nominal" else nominal
    return Export("Weka", text, labels=tuple(attribute.name for attribute in classes))
