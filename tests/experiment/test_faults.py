"""Each fault is really caused, in real processes."""

import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

RUN = ("run", "study.yaml", "--no-report", "--out", "out")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("fault", ["ctrl-c", "sigkill"])
def test_an_interrupted_run_leaves_no_worker_and_resumes(
    fault, gated, start, textcat, csv_bytes, until
):
    run = start("textcat_cli", *RUN, "--jobs", 2)
    gated.worker_at_the_gate()
    until(lambda: len(list(Path("out/store").glob("*.npz"))) == 12)
    assert "busy" in textcat(*RUN, "--fresh", "--jobs", 1, status=1).stderr
    workers = psutil.Process(run.pid).children(recursive=True)
    assert len(workers) == 2

    if fault == "ctrl-c":
        os.killpg(run.pid, signal.SIGINT)
    else:
        run.kill()
    errors = run.communicate()[1]
    assert run.returncode == (130 if fault == "ctrl-c" else -signal.SIGKILL)
    assert "Traceback" not in errors
    until(lambda: not any(map(alive, workers)))
    assert not list(Path("out").glob("*.csv"))

    gated.open()
    assert "6 computed, 12 reused" in textcat(*RUN, "--jobs", 1).stderr
    assert csv_bytes("out") == gated.expected


def test_a_killed_worker_is_replaced(gated, start, csv_bytes):
    run = start("textcat_cli", *RUN, "--jobs", 2)
    gated.worker_at_the_gate().kill()
    gated.open()
    errors = run.communicate()[1]
    assert run.returncode == 0, errors
    assert csv_bytes("out") == gated.expected


def test_a_cell_that_kills_every_worker_fails_alone(textcat, study):
    Path("crash.py").write_text(
        "import os\ndef weight(counts):\n    print('bye')\n    os._exit(7)\n"
    )
    study("[{global: ['crash:weight', idf], k: 3}]")
    assert "status 7" in textcat(*RUN, "--jobs", 2, status=1).stderr
    manifest = json.loads(Path("out/run.json").read_text())
    assert [cell["cell"] for cell in manifest["cells"]] == ["log-idf-svd3-mbr"]


@pytest.mark.parametrize("room", [700, 3000], ids=["storing a cell", "writing scores.csv"])
def test_a_full_disk_leaves_no_half_written_file(room, gated, start, textcat, csv_bytes):
    import resource

    def fill_the_disk():
        # As on a full disk, a write succeeds in part and then fails.
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    gated.open()
    textcat(*RUN, "--jobs", 1, "--set", "grid.0.global=idf")
    earlier = csv_bytes("out")
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    run = start("textcat_cli", *RUN, "--jobs", 1, preexec_fn=fill_the_disk, env=environment)
    errors = run.communicate()[1]
    assert run.returncode == 1
    assert ("scores.csv" if room > 1000 else ".npz") in errors
    assert "Traceback" not in errors
    assert csv_bytes("out") == earlier
    assert not list(Path("out").rglob("*partial"))
    textcat(*RUN, "--jobs", 1)
    assert csv_bytes("out") == gated.expected
