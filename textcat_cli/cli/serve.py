"""The command `serve`."""

import logging
from pathlib import Path
from typing import Any

import click

import textcat_cli
from textcat_cli.cli import common
from textcat_cli.cli.common import option


@click.command()
@common.model_argument
@option("--host H", str, "The address to listen on. Default: 127.0.0.1.", default="127.0.0.1")
@option("--port N", click.IntRange(0, 65535), "Default: 8000. 0 takes a free one.", default=8000)
@option("--precision P", float, "Withhold unsure labels, as in predict. A request may set its own.")
def serve(model_file: Path, **options: Any) -> None:
    """Label texts over HTTP, for your application or for Label Studio.

    POST {"texts": ["..."]} to /predict, or try it on the page /docs. If MODEL is replaced, the new
    one takes over without losing a request. Any address but loopback needs a secret in the
    environment variable TEXTCAT_TOKEN, which clients send as `Authorization: Bearer TOKEN`.

    \b
    Example:
      textcat serve tickets.model --precision 0.8
    """
    log, handler = logging.getLogger("textcat_cli.service"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        textcat_cli.serve(model_file, **options)
    finally:
        log.removeHandler(handler)
