"""`textcat data`: install a built-in corpus, or show how a corpus was read."""

import sys
from pathlib import Path

import click


@click.group()
def data() -> None:
    """Install a built-in corpus, or show how a corpus was read.

    \b
    Example:
      textcat data info data/tickets.csv
    """


@data.command()
@click.argument("name", default="reuters")
@click.option(
    "--via",
    type=click.Choice(["nltk", "conda"]),
    help="Where to download reuters from: NLTK's server (the default) or conda-forge.",
)
@click.option(
    "--from",
    "copy",
    type=click.Path(exists=True, path_type=Path),
    help="Install this copy, an archive or a folder, and download nothing.",
)
def fetch(name: str, via: str | None, copy: Path | None) -> None:
    """Install a built-in corpus, unless it is there.

    NAME is reuters (NLTK's copy, the default) or reuters21578 (the original).
    Both are for research use only.

    \b
    Examples:
      textcat data fetch
      textcat data fetch reuters21578 --from reuters21578.tar.gz
    """
    from textcat_cli.corpus import BUILT_IN, reuters
    from textcat_cli.corpus.reuters import conda
    from textcat_cli.errors import suggest

    if name not in BUILT_IN:
        raise click.UsageError(f"{name!r} is no built-in corpus. {suggest(name, BUILT_IN)}")
    if via and copy:
        raise click.UsageError("--from installs a copy that you have, so leave out --via.")
    if via and name != "reuters":
        raise click.UsageError(f"--via is for reuters alone; {name} comes from its publisher.")
    if place := reuters.installed(name):
        click.echo(f"{name} is already at {place}")
        return
    if via == "conda":
        conda.find_client()
        click.echo(conda.COST, err=True)
        if sys.stdin.isatty() and not click.confirm("Go on?", default=True, err=True):
            raise click.ClickException("nothing was installed.")
    if not copy:
        click.echo(f"Downloading {name}, which is for research use only...", err=True)
    place = reuters.fetch(name, conda.download_with_conda if via == "conda" else copy)
    click.echo(f"Installed {name} at {place}")
