"""Writing a model's file: a zip of `manifest.json` and numbered data files."""

import json
import zipfile
from pathlib import Path

from textcat_cli.files import replacing
from textcat_cli.model.archive import Archive
from textcat_cli.model.format import MANIFEST, write_model
from textcat_cli.model.parts import ModelParts


def save_model(model: ModelParts, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        manifest = write_model(model, Archive(archive))
        with archive.open(MANIFEST, "w") as file:
            file.write(json.dumps(manifest).encode())
