"""One set of labels for a document that was labelled several times."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace

from textcat_cli.corpus.records import Document, Record
from textcat_cli.corpus.sampling import Sample
from textcat_cli.errors import counted, some, warn


def settle(
    records: Iterable[Record],
    sample: Sample,
    *,
    same: Callable[[Document], Hashable] = lambda document: (document.id, document.text),
    label_by_label: bool = False,
) -> Iterator[Record]:
    """Give each document the labels that most of its rows give. On a tie it is set aside.

    A row usually has all of a document's labels, and so votes against those that it lacks. With
    `label_by_label`, a row speaks of one label alone: for it or, if rejected, against it.
    """
    groups = defaultdict(list)
    for record in records:
        groups[same(record.document)].append(record)
    merged = []
    for rows in groups.values():
        votes = [row for row in rows if not row.set_aside]
        rejected = [row for row in rows if row.set_aside == "rejected" and label_by_label]
        if rejected and not votes and sample.options.unlabelled == "negative":
            yield _with_labels(rejected[0], ())
            yield from (row for row in rows if row.set_aside != "rejected")
            continue
        yield from (row for row in rows if row.set_aside)
        if votes:
            yield _outcome(votes, _count(rejected) if label_by_label else None)
        if len(votes) > 1:
            merged.append(votes[0].document.id)
    if merged:
        warn(
            f"{sample.path}: {counted(len(merged), 'document')} labelled more than once (ids: "
            f"{some(merged, 3)}). Each is read once, with the labels that most of its rows accept."
        )


def _outcome(votes: list[Record], against: Counter[str] | None) -> Record:
    given = _count(votes)
    is_open_choice = against is None
    if against is None:
        # A row with no label at all is more likely a skip than a vote.
        voters = sum(bool(row.document.labels) for row in votes)
        against = Counter({label: voters - count for label, count in given.items()})
    winners = tuple(label for label in given if given[label] > against[label])
    is_tie = any(count == against[label] for label, count in given.items())
    # Annotators who each chose another label have not agreed that the document has none.
    if is_tie or (is_open_choice and given and not winners):
        return replace(votes[0], set_aside="disputed, with no majority for or against a label")
    return _with_labels(votes[0], winners)


def _count(rows: list[Record]) -> Counter[str]:
    return Counter(label for row in rows for label in row.document.labels)


def _with_labels(record: Record, labels: tuple[str, ...]) -> Record:
    return replace(record, document=replace(record.document, labels=labels), set_aside=None)
