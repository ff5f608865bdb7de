"""Served answers are `predict`'s, and bad requests get a clear refusal."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from textcat_cli.service.messages import MOST_BYTES, MOST_TEXTS

ODD_TEXTS = [
    "",
    "<p><b>oil</b> &amp; rig</p>",
    "Ünïcode 小麦 🌾",
    "half \ud83d",
    "1.10",
    "\0",
]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"precision": 0.9, "top": 2}, "--precision 0.9 --top 2"),
        ({"explain": True, "confidence": True, "top": 99.0}, "--explain --confidence --top 99"),
    ],
)
def test_texts_get_predicts_lines(service, predicted, models, stories, options, flags):
    texts = [text for text, _ in stories(20, seed=5)] + ODD_TEXTS
    expected = predicted(models.main, [{"body": text} for text in texts], *flags.split())
    assert service.predict(texts=texts, **options) == expected


@pytest.mark.filterwarnings("ignore:Halves of characters")
def test_documents_are_read_as_predict_reads_them(service, predicted, models):
    documents = [
        {"body": "the bank rates", "id": "no subject"},
        {"id": 7, "body": "wheat crop", "subject": "crude oil barrel", "label": "?", "x": [{}]},
        {"Subject": None, "Body": ["yen", "dollar \ud83d"]},
        {"subject": "<b>silo</b>", "body": 12},
    ]
    answers = service.predict(documents=documents, explain=True)
    assert answers == predicted(models.main, documents, "--explain")
    assert [one["id"] for one in answers] == ["no subject", "7", "3", "4"]
    joined = service.predict(texts=["crude oil barrel\nwheat crop"])
    assert answers[1]["scores"] == joined[0]["scores"]


def test_several_labels(serving, predicted, models, stories):
    documents = [{"text": text} for text, _ in stories(20, seed=5, several=True)]
    with serving(models.several) as client:
        answers = client.predict(documents=documents)
    assert answers == predicted(models.several, documents)
    assert max(len(one["labels"]) for one in answers) > 1


def test_the_served_precision_is_the_default_of_a_request(serving, service, models):
    texts = ["wheat crop harvest", "zzz"]
    with serving(models.main, precision=0.9) as client:
        assert client.predict(texts=texts) == service.predict(texts=texts, precision=0.9)
        assert client.predict(texts=texts)[1]["labels"] == []
        assert client.post(json={"texts": texts, "precision": 0.9999}).status_code == 422


def test_requests_at_once_each_get_their_own_answer(service, stories):
    texts = [text for text, _ in stories(60, seed=6)]
    questions = [{"texts": texts[n : n + n % 4], "top": n % 3 or None} for n in range(60)]
    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(lambda question: service.predict(**question), questions))
    assert together == [service.predict(**question) for question in questions]


def test_info(service, textcat, models):
    assert service.get("/info").json() == json.loads(textcat("info", models.main, "--json").stdout)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("", 400, "not valid JSON"),
        ('{"texts": ["a"', 400, "line 1 column 15"),
        (b'{"texts": ["\xff"]}', 400, "not valid JSON"),
        pytest.param("[" * 100_000, 400, "not valid JSON", id="deep"),
        ('["a"]', 422, "give a JSON object"),
        ("{}", 422, 'either "texts" or "documents"'),
        ('{"texts": [], "documents": []}', 422, 'either "texts" or "documents"'),
        ('{"text": "a"}', 422, "text: "),
        ('{"\\ud83d": "a"}', 422, ""),
        ('{"texts": "a"}', 422, "texts: Input should be a valid list"),
        ('{"texts": ["a", 5]}', 422, "texts.1: Input should be a valid string"),
        ('{"texts": ["a"], "top": 0}', 422, "top: "),
        ('{"texts": ["a"], "explain": "yes"}', 422, "explain: "),
        ('{"texts": ["a"], "precision": 95}', 422, "precision: Input should be less than 1"),
        ('{"texts": ["a"], "precision": NaN}', 422, "precision: "),
        ('{"texts": ["a"], "precision": 0.9999}', 422, "cannot promise a precision of 0.9999"),
        ('{"documents": [{"body": "a"}, {"x": "a"}]}', 422, "documents.1: "),
        ('{"documents": [{}]}', 422, "'subject', 'body'"),
        ('{"documents": [{"body": {"a": "b"}}]}', 422, "documents.0: "),
    ],
)
def test_a_bad_request(service, body, status, said):
    answer = service.post(data=body)
    assert answer.status_code == status
    assert said in answer.json()["detail"]


def test_the_limit_on_texts(service):
    assert len(service.predict(texts=["oil"] * MOST_TEXTS)) == MOST_TEXTS
    for key, one in (("texts", "oil"), ("documents", {"body": "oil"})):
        answer = service.post(json={key: [one] * (MOST_TEXTS + 1)})
        assert (answer.status_code, "at most 1,000" in answer.text) == (422, True)


@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: %d\r\n\r\n" % (MOST_BYTES + 1),
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % (2 * MOST_BYTES) + b" " * (MOST_BYTES + 1),
    ],
    ids=["declared", "chunked"],
)
@pytest.mark.parametrize("path", [b"/predict", b"/label-studio/predict"])
def test_a_large_body_is_refused_before_it_ends(service, path, start):
    with socket.create_connection(("127.0.0.1", service.port), timeout=30) as connection:
        connection.sendall(b"POST %s HTTP/1.1\r\nHost: localhost\r\n" % path + start)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_chunked_body_at_the_limit_is_answered(service):
    body = b'{"texts": ["oil"]}'
    assert service.post(data=iter([body, b" " * (MOST_BYTES - len(body))])).status_code == 200
