"""Models to serve, and real servers of them on loopback."""

import asyncio
import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import uvicorn

import textcat_cli
from textcat_cli.service.app import make_app
from textcat_cli.service.reloading import WatchedModel


@pytest.fixture(scope="session")
def models(tmp_path_factory, stories):
    """`main` read a subject and a body. `several` gives several labels, and can promise little."""
    folder = tmp_path_factory.mktemp("served")
    tables = {
        "main": [("subject", "body", "label"), *((*t.split("\n"), y) for t, y in stories(400))],
        "several": [("text", "label"), *stories(40, several=True)],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        overrides = ["corpus.label_separator=|", "grid.0.C=1", "solver=liblinear"]
        with warnings.catch_warnings(action="ignore", category=textcat_cli.TextcatWarning):
            textcat_cli.train(folder / f"{name}.csv", folder / name, overrides=overrides, jobs=1)
    return SimpleNamespace(main=folder / "main", several=folder / "several")


@pytest.fixture
def predicted(textcat):
    """The lines that `textcat predict` writes for these documents."""

    def predict(model, documents, *flags):
        Path("new.jsonl").write_text("".join(json.dumps(one) + "\n" for one in documents))
        lines = textcat("predict", model, "new.jsonl", *flags).stdout.split("\n")
        return list(map(json.loads, filter(None, lines)))

    return predict


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def request(self, method, path, **how):
        with requests.Session() as session:
            session.trust_env = False  # never through a proxy
            return session.request(method, self.url + path, timeout=60, **how)

    def get(self, path, **how):
        return self.request("GET", path, **how)

    def post(self, path="/predict", **how):
        return self.request("POST", path, **how)

    def predict(self, **question):
        answer = self.post(json=question)
        assert answer.status_code == 200, answer.text
        return answer.json()["predictions"]


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        end = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < end, "It never happened."
            time.sleep(0.01)

    return wait


@pytest.fixture(scope="session")
def serving():
    """Serve in a thread of this process, where a test can reach into the model."""

    @contextmanager
    def start(model, precision=None, token=""):
        watched = WatchedModel(model, precision)
        app = make_app(watched, token.encode())
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=asyncio.run, args=[server.serve([listener])])
            client = Client(listener.getsockname()[1])
            client.watched = watched
            thread.start()
            try:
                assert client.get("/health").ok
                yield client
            finally:
                server.should_exit = True
                thread.join()

    return start


@pytest.fixture(scope="session")
def service(serving, models):
    with serving(models.main) as client:
        yield client


@pytest.fixture
def command(models):
    """Start `textcat serve` as a process of its own."""
    started = []

    def start(*flags, token=""):
        words = [sys.executable, "-m", "textcat_cli", "serve", models.main, "--port", "0", *flags]
        process = subprocess.Popen(
            words,
            env=os.environ | {"TEXTCAT_TOKEN": token},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A test run in the background inherits an ignored Ctrl-C.
            preexec_fn=None if os.name == "nt" else _heed_ctrl_c,  # noqa: PLW1509
        )
        started.append(process)
        said = process.stdout.readline()
        port = re.search(r"http://127\.0\.0\.1:(\d+)", said)
        assert port, said
        return process, Client(int(port[1]))

    yield start
    for process in started:
        with process:
            process.kill()


def _heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
