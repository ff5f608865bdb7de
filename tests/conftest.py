import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from textcat_cli.cli.main import textcat as command

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def textcat(tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, stdin=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(command, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def absent(reason):
    """Skip for want of a corpus, except in CI, where every corpus must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def needs_reuters():
    import nltk

    folders = [Path(folder) / "corpora" for folder in nltk.data.path]
    if not any((f / name).exists() for f in folders for name in ("reuters", "reuters.zip")):
        absent("NLTK's Reuters corpus is absent: run `textcat data fetch` or set NLTK_DATA")


@pytest.fixture(scope="session")
def reuters21578_path():
    path = os.environ.get("REUTERS21578")
    if not path or not Path(path).exists():
        absent("the original Reuters-21578 is absent: set REUTERS21578 to its tarball")
    return Path(path).resolve()
