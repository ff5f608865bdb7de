"""Requests share a batch but not its failure, and a full queue refuses at once."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import HTTPException

from textcat_cli import Model
from textcat_cli.service import batching
from textcat_cli.service.messages import Question
from textcat_cli.service.served import ServedModel


@pytest.fixture
def batches(monkeypatch):
    """The texts of each batch that a model is given. It fails on any that holds `poison`."""
    seen, assess = [], Model.assess

    def watched(model, texts, **options):
        seen.append(list(texts))
        if any("poison" in text for text in texts):
            raise ValueError(f"cannot read {texts}")
        return assess(model, texts, **options)

    monkeypatch.setattr(Model, "assess", watched)
    return seen


def ask_together(served, questions):
    async def ask():
        batcher = batching.Batcher(served.answer)
        asked = [asyncio.create_task(batcher.ask(Question(**one), 10)) for one in questions]
        running = asyncio.create_task(batcher.run())
        outcomes = await asyncio.gather(*asked, return_exceptions=True)
        running.cancel()
        return [one.status_code if isinstance(one, HTTPException) else 200 for one in outcomes]

    return asyncio.run(ask())


def test_requests_share_a_batch_and_a_refused_one_stays_out(models, batches):
    questions = [
        {"texts": ["oil", "yen"]},
        {"documents": [{}]},
        {"texts": ["rig"], "precision": 0.9999},
        {"documents": [{"body": "crop"}]},
    ]
    assert ask_together(ServedModel(models.main, None), questions) == [200, 422, 422, 200]
    assert batches[1:] == [["oil", "yen", "crop"]]  # the first was the trial


def test_a_text_that_breaks_the_model_fails_alone_and_is_not_logged(models, batches, caplog):
    questions = [{"texts": [text]} for text in ("oil", "poison of Quaxworth", "yen")]
    assert ask_together(ServedModel(models.main, None), questions) == [200, 500, 200]
    assert "ValueError" in caplog.text
    assert "Quaxworth" not in caplog.text


@pytest.mark.parametrize(
    ("limit", "value", "taken"), [("TEXTS", 6, 3), ("BYTES", 20, 2), ("SECONDS", -1, 1)]
)
def test_each_bound_of_the_queue(models, monkeypatch, limit, value, taken):
    monkeypatch.setattr(batching, f"MOST_WAITING_{limit}", value)
    statuses = ask_together(ServedModel(models.main, None), [{"texts": ["oil", "yen"]}] * 5)
    assert statuses == [200] * taken + [503] * (5 - taken)


def test_behind_a_slow_batch_health_and_refusals_come_at_once(service, monkeypatch, until):
    began, may_end, assess = threading.Event(), threading.Event(), Model.assess

    def slow(model, texts, **options):
        began.set()
        assert may_end.wait(60)
        return assess(model, texts, **options)

    monkeypatch.setattr(Model, "assess", slow)
    monkeypatch.setattr(batching, "MOST_WAITING_TEXTS", 2)
    with ThreadPoolExecutor(6) as pool:
        asked = [pool.submit(service.post, json={"texts": ["oil"]})]
        assert began.wait(60)
        asked += [pool.submit(service.post, json={"texts": ["oil"]}) for _ in range(5)]
        until(lambda: sum(one.done() for one in asked) == 3)
        assert service.get("/health").json()["status"] == "ok"
        refused = [one.result() for one in asked if one.done()]
        may_end.set()
    assert [(one.status_code, one.headers["Retry-After"]) for one in refused] == [(503, "1")] * 3
    assert sum(one.result().ok for one in asked) == 3
    assert service.predict(texts=["oil", "yen"])  # the queue has room again
