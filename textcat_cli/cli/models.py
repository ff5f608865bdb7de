"""The commands for making and using a model: `train`, `predict`, `info` and `cache`."""

import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import textcat_cli
from textcat_cli.cli import common, outcome
from textcat_cli.cli.common import PATH, flag, note, option, print_json, printable
from textcat_cli.cli.progress import progress
from textcat_cli.errors import counted
from textcat_cli.files import STANDARD_INPUT, check_output


@click.command()
@click.argument("source", type=common.SOURCE)
@option("--out MODEL", PATH, "The file to write.", required=True)
@common.set_option
@option("--cell ID", str, "Take this cell, and not the best on validation.")
@option(
    "--encoder NAME",
    str,
    "Also try a pretrained encoder: english, multilingual, a Hugging Face model or a folder.",
)
@flag("--fine-tune", "Also train the encoder itself (default: english). Slow.")
@option("--codebook FILE", PATH, "A table of the categories. SOURCE then needs no labels.")
@option("--llm MODEL", str, "Also score this LLM, and have it label unlabelled documents.")
@option("--llm-url URL", str, "Its OpenAI-compatible address. Default: $OPENAI_BASE_URL.")
@flag("--quote-texts", "Keep the opening of each document, for MBR's neighbours in --explain.")
@common.jobs_option
@common.json_option
def train(source: str, out: Path, cell: str | None, as_json: bool, **options: Any) -> None:
    """Find the best settings for your documents, and save the model.

    SOURCE is a data file or folder, a built-in corpus's name, a config, or a finished run's
    folder. The grid runs in MODEL.run, beside the model. Its best cell on validation is fitted
    again, on train and validation together. With --codebook it learns from the categories' names
    and from unlabelled documents too, with the encoder english unless you name another.

    \b
    Example:
      textcat train data/tickets.csv --out tickets.model
    """
    from textcat_cli.config.load import Additions
    from textcat_cli.workflows.train import train_model

    added = Additions(*(options.pop(field.name) for field in fields(Additions)))
    with progress() as show:
        model, run = train_model(source, out, cell_id=cell, progress=show, added=added, **options)
    if as_json:
        print_json(model.info())
    else:
        if run:
            outcome.print_choice(run, model.origin.cell, named=bool(cell))
        outcome.print_coverage(model.info())
        learned = outcome.learned_from(model.info())
        click.echo(f"Saved {out}: {len(model.categories)} categories, learned from {learned}.")
    if not run:
        return
    config = shlex.quote(str(run.folder / "config.yaml"))
    note(f"To try more, widen {config} and train on it.")
    note(f"For the details: textcat report {shlex.quote(str(run.folder))}")
    run.raise_for_failures()


@click.command()
@common.model_argument
@click.argument("files", metavar="[FILE]...", nargs=-1, type=PATH)
@common.set_option
@option("--out FILE", PATH, "Write here.")
@option(
    "--format",
    click.Choice(("csv", "tsv", "jsonl", "xlsx"), case_sensitive=False),
    "Default: by the name of --out; otherwise csv for a table and jsonl for the rest.",
)
@option(
    "--precision P",
    float,
    "Withhold unsure labels, so that a share P of the rest is right. Implies --confidence.",
)
@flag("--confidence", "Add the probability that the best label is right.")
@option("--top N", common.COUNT, "Add the N likeliest categories.")
@option("--min-score X", float, "Give no label scored below X.", default=0.0)
@flag("--explain", "Add each label's strongest terms, and MBR's neighbours.")
@option("--jobs N", common.JOBS, "The most cores to use.")
def predict(model_file: Path, files: tuple[Path, ...], **options: Any) -> None:
    """Label documents, one result for each, in their order.

    A table keeps its columns and gains `predicted` and `score`. With no FILE, each line of
    standard input is a document, and is answered as soon as it arrives. For JSON Lines there,
    add `--set corpus.format=jsonl`.

    \b
    Example:
      textcat predict tickets.model data/new-tickets.csv --explain
      textcat predict tickets.model data/new-tickets.csv --precision 0.8 --top 2
      echo "My parcel never arrived" | textcat predict tickets.model
    """
    files = files or (STANDARD_INPUT,)
    check_output(options["out"], model_file, *files)
    textcat_cli.predict(textcat_cli.load_model(model_file), files, **options)


@click.command()
@common.model_argument
@common.json_option
def info(model_file: Path, as_json: bool) -> None:
    """Say what a model is, what it learned from, and what it can promise.

    \b
    Example:
      textcat info tickets.model
    """
    model = textcat_cli.load_model(model_file)
    if as_json:
        print_json(model.info())
    else:
        outcome.print_model(model)


@click.command()
@flag("--clear", "Delete the vectors. Runs and models do not need them.")
def cache(clear: bool) -> None:
    """Show or clear what is kept between runs: encoders' vectors, and LLMs' answers.

    An answer that is cleared must be paid for again. TEXTCAT_VECTOR_CACHE names another folder.
    The encoders themselves are in Hugging Face's cache, which `hf cache` manages.

    \b
    Example:
      textcat cache
    """
    if clear:
        click.echo(f"Freed {textcat_cli.clear_cache() / 1e6:,.1f} MB.")
        return
    contents = textcat_cli.cache_contents()
    click.echo(f"{contents.path}: {contents.size / 1e6:,.1f} MB")
    for encoder, count in contents.texts.items():
        click.echo(f"  {counted(count, 'text')} by {printable(encoder)}")
