"""Commands that measure one text, or compare two."""

from collections.abc import Callable
from itertools import islice

import click

from textcat_cli.cli.metrics.answer import Answer, table
from textcat_cli.cli.metrics.command import command
from textcat_cli.cli.metrics.source import Source
from textcat_cli.cli.metrics.texts import read_texts
from textcat_cli.errors import counted, warn

# The time for an edit distance grows with the product of the lengths.
LONGEST_EDITED = 500_000


def _pair(source: Source, edited: bool) -> tuple[str, str]:
    texts = [(text.name, text.read()) for text in islice(read_texts(source, several=True), 3)]
    if len(texts) != 2:
        raise ValueError(
            f"give two texts, not {len(texts) if len(texts) < 2 else 'more'}: two arguments "
            "(in quotes if they have spaces), two files after --file, or two piped lines"
        )
    for name, text in texts:
        if edited and len(text) > LONGEST_EDITED:
            raise ValueError(
                f"{name} has {len(text):,} characters, and the limit for an edit distance is "
                f"{LONGEST_EDITED:,}. Use similarity --metric dice, or intertextuality"
            )
    return texts[0][1], texts[1][1]


@command("TEXT", "cat what", '"wheat prices" "price of wheat" --metric dice')
@click.option(
    "--metric",
    type=click.Choice(["levenshtein", "dice"], case_sensitive=False),
    default="levenshtein",
    help="Edit distance (the default), or shared pairs of characters.",
)
def similarity(source: Source, metric: str) -> Answer:
    """How alike two texts are, from 0 to 1."""
    from textcat_cli import metrics

    first, second = _pair(source, edited=metric == metrics.LEVENSHTEIN)
    return Answer.of({"similarity": metrics.similarity(first, second, metric)})


@command("TEXT", "kitten sitting")
def levenshtein(source: Source) -> Answer:
    """The fewest edits that turn one text into another."""
    from textcat_cli import metrics

    return Answer.of({"levenshtein": metrics.levenshtein(*_pair(source, edited=True))})


def _each(name: str, source: Source, measure: Callable[[str], float]) -> Answer:
    names, values, empty = [], [], []
    for text in read_texts(source):
        if any(map(str.isalnum, content := text.read())):
            names.append(text.name)
            values.append(measure(content))
        else:
            empty.append(text.name)
    if not values:
        raise ValueError(f"there are no words in {empty[0] if len(empty) == 1 else 'the input'}")
    if empty:
        warn(f"left out {counted(len(empty), 'text')} with no words; the first is {empty[0]}.")
    if len(values) + len(empty) == 1 and not (source.columns or source.lines):
        return Answer.of({name: values[0]})
    rows = zip(names, values, strict=True)
    return Answer({name: values, "texts": names}, table(("text", name), rows))


@command("TEXT", '"We sent the parcel on Monday. It came back today."')
@click.option(
    "--formula",
    type=click.Choice(["farr-jenkins-paterson", "flesch"], case_sensitive=False),
    default="farr-jenkins-paterson",
    help="By one-syllable words (the default), or textbook Flesch.",
)
def readability(source: Source, formula: str) -> Answer:
    """Reading ease of English, from 0 (hard) to 1 (easy)."""
    from textcat_cli import metrics

    return _each("readability", source, lambda text: metrics.readability(text, formula))


@command("TEXT", '"Buy low, sell high, and buy low again."')
@click.option("-n", "--n", type=click.IntRange(1), default=100, help="Run length (default 100).")
@click.option("--punctuation", help="What to trim from words, if not the usual marks.")
def ttr(source: Source, n: int, punctuation: str | None) -> Answer:
    """Type-token ratio: how varied the words are.

    It is the mean share of distinct words in every run of n words.
    """
    from textcat_cli import metrics

    marks = metrics.PUNCTUATION if punctuation is None else punctuation
    return _each("ttr", source, lambda text: metrics.ttr(text, n, marks))
