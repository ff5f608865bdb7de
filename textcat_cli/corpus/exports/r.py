"""R's `write.csv` and `write.table`, which put quotes around text but not around a missing `NA`."""

from contextlib import closing
from functools import cache
from itertools import chain

from textcat_cli.corpus.exports.export import Export
from textcat_cli.corpus.sampling import Sample
from textcat_cli.tables import inner_suffix, read_text_lines


def recognise(sample: Sample) -> Export | None:
    path = sample.path
    if sample.objects or not path.is_file() or inner_suffix(path) not in (".csv", ".tsv", ".txt"):
        return None

    @cache
    def na_is_missing() -> bool:
        """A table's cells no longer show their quotes, so this looks at the file itself."""
        with closing(read_text_lines(path, sample.options.encoding)) as lines:
            header, first = next(lines, ""), next(lines, "")
            quoted = '"' in first and all(f'"{name}"' in header for name in sample.columns if name)
            return quoted and not any('"NA"' in line for line in chain([first], lines))

    # No tool is named: nothing else tells R's files from others.
    return Export(tidy_labels=lambda cell: "" if cell == "NA" and na_is_missing() else cell)
