import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textcat_cli.cli.common import json_option, print_table, set_option
from textcat_cli.files import check_output

if TYPE_CHECKING:
    from textcat_cli.corpus import Document
    from textcat_cli.model.model import Prediction
    from textcat_cli.workflows.evaluation import Evaluation

MOST_CONFUSIONS = 10
PER_CATEGORY = ("support", "precision", "recall", "f1")


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@set_option
@click.option(
    "--errors",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="List the documents that it gets wrong in this table: csv, tsv, xlsx or jsonl.",
)
@json_option
def evaluate(
    model_file: Path, data: Path, overrides: tuple[str, ...], errors: Path | None, as_json: bool
) -> None:
    """Score a model on labelled documents.

    DATA is read with the corpus options that the model was trained with. For an honest score,
    give documents that it has not learned from (the example does not).

    \b
    Example:
      textcat evaluate tickets.model data/tickets.csv --errors wrong.csv
    """
    check_output(errors, model_file, data)
    from textcat_cli.corpus import read_labelled
    from textcat_cli.model.file import load_model
    from textcat_cli.tables.writing import table_writer
    from textcat_cli.workflows.evaluation import evaluate_model
    from textcat_cli.workflows.inputs import options_for
    from textcat_cli.workflows.labelling import Labeller

    model = load_model(model_file)
    joined = Labeller(model).joined
    with ExitStack() as stack:
        columns = ["id", "text", "labels", "predicted", "score"]
        write = stack.enter_context(table_writer(errors, columns)) if errors else None

        def list_error(document: "Document", prediction: "Prediction") -> None:
            if write:
                labels = joined(document.labels), joined(prediction.labels)
                best = max(prediction.scores.values())
                write([document.id, document.text, *labels, best])

        documents = read_labelled(data, options_for(model, data, overrides))
        result = evaluate_model(model, documents, list_error)
    _print(result, as_json)


def _print(result: "Evaluation", as_json: bool) -> None:
    columns = [getattr(result.tally, name).tolist() for name in PER_CATEGORY]
    categories = list(zip(result.categories, *columns, strict=True))
    confusions = [(*pair, count) for pair, count in result.confusions.most_common(MOST_CONFUSIONS)]
    documents, header = int(result.tally.documents), ("label", "predicted", "documents")
    if as_json:
        details = {
            "categories": {n: dict(zip(PER_CATEGORY, row, strict=True)) for n, *row in categories},
            "confusions": [dict(zip(header, row, strict=True)) for row in confusions],
        }
        click.echo(
            json.dumps({"documents": documents} | result.summary | details, ensure_ascii=False)
        )
        return
    print_table("Per category", ["category", *PER_CATEGORY], categories)
    if confusions:
        named = ([label or "(none)", given or "(none)", n] for label, given, n in confusions)
        print_table("Commonest confusions", header, named)
    print_table(f"Overall, on {documents:,} documents", ["score", "value"], result.summary.items())
