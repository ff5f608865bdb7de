"""A replaced model takes over between two batches, and a bad one never does."""

import gc
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

TEXTS = ["wheat crop harvest"]


@pytest.fixture
def file(models, tmp_path, monkeypatch):
    monkeypatch.setattr("textcat_cli.service.reloading.SECONDS_BETWEEN_LOOKS", 0.02)
    return shutil.copy(models.main, tmp_path / "live.model")


def test_no_request_is_lost_while_the_model_is_replaced(serving, models, file, until):
    done, answers = threading.Event(), []

    def keep_asking():
        while not done.is_set():
            answers.append(client.predict(texts=TEXTS))

    with serving(file) as client, ThreadPoolExecutor(4) as pool:
        old, version = client.predict(texts=TEXTS), client.get("/health").json()["model_version"]
        asking = [pool.submit(keep_asking) for _ in range(4)]
        try:
            until(lambda: answers)
            shutil.copy(models.several, file.with_suffix(".new")).replace(file)
            until(lambda: answers[-1] != old)
        finally:
            done.set()
        assert [one.exception() for one in asking] == [None] * 4
        new = client.predict(texts=TEXTS)
        assert "wheat" in new[0]["scores"]
        assert "wheat" in client.get("/info").json()["categories"]
        assert client.get("/health").json()["model_version"] != version
    assert all(one in (old, new) for one in answers)


def test_the_old_model_is_freed_without_waiting_for_the_collector(serving, models, file, until):
    with serving(file) as client:
        client.predict(texts=TEXTS)
        client.post(json={"texts": TEXTS, "precision": 0.9999})
        old = weakref.ref(client.watched.current.model)
        gc.disable()
        try:
            shutil.copy(models.several, file)
            until(lambda: old() is None)
        finally:
            gc.enable()


def test_bad_replacements_leave_the_old_model_serving(serving, models, file, until, caplog):
    whole = file.read_bytes()
    middle = len(whole) // 2
    replacements = [
        (whole[:middle], "is damaged"),
        (whole[:middle] + bytes(64) + whole[middle + 64 :], "is damaged"),
        (models.several.read_bytes(), "cannot promise a precision of 0.9"),
        (None, "is no file"),
    ]
    with serving(file, precision=0.9) as client:
        before, health = client.predict(texts=TEXTS), client.get("/health").json()
        for content, why in replacements:
            caplog.clear()
            file.write_bytes(content) if content else file.unlink()
            until(lambda why=why: why in caplog.text and client.watched.stale)
            assert f"Still serving version {health['model_version']}" in caplog.text
            assert client.get("/health").json() == health | {"stale": True}
            assert client.predict(texts=TEXTS) == before
        file.write_bytes(whole)
        until(lambda: client.get("/health").json() == health)
