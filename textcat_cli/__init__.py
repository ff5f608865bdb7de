"""Find out how to categorise a set of documents, then do it.

The public API is the names below, and the `__all__` of `textcat_cli.features`,
`textcat_cli.classifiers` and `textcat_cli.metrics`. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textcat_cli.errors import ConfigError, DataError, TextcatError, TextcatWarning

if TYPE_CHECKING:
    from textcat_cli.api import fit, run, train, write_report
    from textcat_cli.experiment.results import Run, load_run
    from textcat_cli.features.encoders.cache import cache_contents, clear_cache
    from textcat_cli.model.file import load_model
    from textcat_cli.model.model import Model
    from textcat_cli.studies.across import AcrossCorpora, load_across
    from textcat_cli.studies.repeats import Repeats, load_repeats
    from textcat_cli.workflows.auditing.workflow import audit
    from textcat_cli.workflows.clustering.workflow import cluster
    from textcat_cli.workflows.evaluation import evaluate
    from textcat_cli.workflows.predicting import predict
    from textcat_cli.workflows.suggesting.workflow import suggest

__all__ = [
    "AcrossCorpora",
    "ConfigError",
    "DataError",
    "Model",
    "Repeats",
    "Run",
    "TextcatError",
    "TextcatWarning",
    "audit",
    "cache_contents",
    "clear_cache",
    "cluster",
    "evaluate",
    "fit",
    "load_across",
    "load_model",
    "load_repeats",
    "load_run",
    "predict",
    "run",
    "suggest",
    "train",
    "write_report",
]

# Imported on first use, so that `textcat --help` loads no numerical library.
_MODULES = {
    "fit": "api",
    "run": "api",
    "train": "api",
    "write_report": "api",
    "AcrossCorpora": "studies.across",
    "load_across": "studies.across",
    "Repeats": "studies.repeats",
    "load_repeats": "studies.repeats",
    "Run": "experiment.results",
    "load_run": "experiment.results",
    "Model": "model.model",
    "cache_contents": "features.encoders.cache",
    "clear_cache": "features.encoders.cache",
    "load_model": "model.file",
    "predict": "workflows.predicting",
    "evaluate": "workflows.evaluation",
    "audit": "workflows.auditing.workflow",
    "cluster": "workflows.clustering.workflow",
    "suggest": "workflows.suggesting.workflow",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
