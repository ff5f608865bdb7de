import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX process groups")
def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    gated, start, csv_bytes, until, tmp_path_factory
):
    from distributed import Client

    away = {"cwd": tmp_path_factory.mktemp("cluster"), "stderr": subprocess.DEVNULL}
    file = away["cwd"] / "scheduler.json"
    start("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file, **away)
    until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    for _ in range(2):
        start("dask", "worker", address, *LOOPBACK, "--nthreads", 1, "--no-nanny", **away)
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)

    run = start(
        "textcat_cli", "run", gated.config, "--no-report", "--out", "out", "--scheduler", address
    )
    # From here the workers can get neither the documents nor the plug-in from a file.
    until(Path("out/config.yaml").exists)
    for name in ("gate.py", "train.csv", "test.csv"):
        Path(name).unlink()
    worker = gated.worker_at_the_gate()
    assert "worker" in worker.cmdline()
    worker.kill()
    gated.open()
    errors = run.communicate()[1]
    assert run.returncode == 0, errors
    assert csv_bytes("out") == gated.expected


def test_an_unreachable_scheduler(textcat, study, monkeypatch):
    monkeypatch.setattr("textcat_cli.experiment.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = textcat("run", study("[{}]"), "--scheduler", address, status=1).stderr
    assert f"no Dask scheduler answered at {address}" in message
    assert not Path("results").exists()


def test_a_missing_extra(textcat, study, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    message = textcat("run", study("[{}]"), "--scheduler", "unused", status=1).stderr
    assert "pip install '.[cluster]'" in message
