"""Finding the column that holds the text, and saying so when another seems likelier."""

from collections.abc import Sequence
from itertools import islice

from textcat_cli.corpus.column_names import TITLES, ends_in_text, usual_columns, usual_groups
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.sampling import Sample, holds_ids, text_length
from textcat_cli.errors import warn
from textcat_cli.tables import Table


def text_candidates(
    table: Table, sample: Sample, taken: Sequence[int | None], marked: Sequence[str]
) -> list[int]:
    """The columns with the best claim to be the text. An exporting tool has `marked` some."""

    def usable(places: Sequence[int]) -> list[int]:
        free = (i for i in places if i not in taken)
        return [i for i in free if not holds_ids(sample.values(table.columns[i]))]

    def length(places: Sequence[int]) -> float:
        return max((text_length(sample.values(table.columns[i])) for i in places), default=0)

    groups = [usable(group) for group in usual_groups(table.columns, "text")]
    whole, short = groups[0] or groups[1], groups[2] or groups[3]
    compounds = usable([i for i, name in enumerate(table.columns) if ends_in_text(name)])
    if found := whole or (short if length(short) > length(compounds) else compounds or short):
        return found
    if found := usable([i for name in marked for i in table.find(name)]):
        return found
    # Codes and numbers can be categorised too, if the file has nothing else to offer.
    labels = usual_columns(table.columns, "labels")
    others = [i for i in range(len(table.columns)) if i not in taken and i not in labels]
    return [] if length(others) else [i for i in table.find("text") if i not in taken]


def mention_passed_over(table: Table, sample: Sample, taken: Sequence[int | None]) -> None:
    """Codes, such as domain names, may be the texts after all in a column with such a name."""
    named = [i for group in islice(usual_groups(table.columns, "text"), 2) for i in group]
    for i in [i for i in named if i not in taken][:1]:
        if holds_ids(sample.values(name := table.columns[i].strip())):
            warn(
                f"{table.path}: the column {name!r} holds numbers or ids, so it is not taken for "
                f"the text. If it is the text, set `text: {name}`."
            )


def warn_if_ids(table: Table, sample: Sample, text: Sequence[int]) -> None:
    if all(holds_ids(sample.values(table.columns[i])) for i in text):
        warn(
            f"{table.path}: the text is read from the column {table.columns[text[0]]!r}, which "
            f"holds numbers or ids. {table.listing()} Name another with `--set corpus.text=COLUMN`."
        )


def mention_other_text(
    table: Table, sample: Sample, text: int, taken: Sequence[int | None]
) -> None:
    """Point to a title that could be read too, or to a column of much longer texts."""
    others = [i for i in range(len(table.columns)) if i != text and i not in taken]
    lengths = {i: text_length(sample.values(table.columns[i])) for i in (text, *others)}
    longest = max(lengths, key=lengths.__getitem__)
    titles = [i for name in TITLES for i in table.find(name) if i in others]
    name = table.columns[text].strip()
    if text not in table.find("text") and lengths[longest] > 2 * lengths[text] + 10:
        other = table.columns[longest].strip()
        warn(
            f"{table.path}: the text is the column {name!r}, but {other!r} holds much longer "
            f"texts. Say which you mean, as in `text: {other}` or `text: [{name}, {other}]`."
        )
    elif titles:
        title = table.columns[titles[0]].strip()
        warn(
            f"{table.path}: the text is the column {name!r} alone. "
            f"To read {title!r} too, set `text: [{title}, {name}]`."
        )


def mention_likelier_text(table: Table, options: CorpusOptions, text: Sequence[int]) -> None:
    """A number that was right for the file that a model was trained on may be wrong here."""
    by_number = options.text and not any(table.find(name) for name in options.text)
    if by_number and text and (named := table.find("text")) and named[0] not in text:
        warn(
            f"{table.path}: `text` is set to the column {table.columns[text[0]]!r}, not the one "
            "named 'text'. If that is wrong, add `--set corpus.text=text`."
        )
