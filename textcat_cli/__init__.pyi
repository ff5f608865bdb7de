from .api import fit as fit, run as run, train as train, write_report as write_report
from .encoders.cache import cache_contents as cache_contents, clear_cache as clear_cache
from .errors import (
    ConfigError as ConfigError,
    DataError as DataError,
    TextcatError as TextcatError,
    TextcatWarning as TextcatWarning,
)
from .experiment.results import Run as Run, load_run as load_run
from .model.model import Model as Model, load_model as load_model
from .service.server import serve as serve
from .studies.across import AcrossCorpora as AcrossCorpora, load_across as load_across
from .studies.repeats import Repeats as Repeats, load_repeats as load_repeats
from .workflows.audit.auditor import audit as audit
from .workflows.cluster import cluster as cluster
from .workflows.count import count as count
from .workflows.drift import drift as drift
from .workflows.evaluate import evaluate as evaluate
from .workflows.predict import predict as predict
from .workflows.suggest import suggest as suggest
