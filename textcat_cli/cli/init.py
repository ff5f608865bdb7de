from pathlib import Path

import click

from textcat_cli.cli.common import note
from textcat_cli.files import replacing


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
def init(folder: Path) -> None:
    """Write the shipped configs and sample data into DIR, overwriting nothing.

    \b
    Example:
      textcat init my-study
    """
    package = Path(__file__).parents[1]
    # A wheel carries the two folders inside the package; a checkout has them beside it.
    shipped = package / "shipped" if (package / "shipped").is_dir() else package.parent
    for source in sorted([*shipped.glob("configs/*.*"), *shipped.glob("data/*.*")]):
        target = folder / source.relative_to(shipped)
        if target.exists() or target.is_symlink():
            note(f"Kept {target}, which is already there.")
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as partial:
            partial.write_bytes(source.read_bytes())
        click.echo(target)
