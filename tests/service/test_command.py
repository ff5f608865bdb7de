"""Starting and stopping `textcat serve`."""

import json
import os
import signal
import socket
import sys

import pytest


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("TEXTCAT_TOKEN", raising=False)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_stop_finishes_the_request_in_flight(command, until, stop, status):
    process, client = command("--precision", "0.9")
    address, body = ("127.0.0.1", client.port), json.dumps({"texts": ["crude oil"]}).encode()
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(address) != 0

    with socket.create_connection(address, timeout=60) as connection:
        connection.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
        answer = connection.makefile("rb")
        assert b"100 Continue" in answer.readline()
        process.send_signal(stop)
        until(is_closed)
        connection.sendall(body)
        assert b'"confidence":' in answer.read()
    assert process.wait(60) == status
    assert process.stdout.read() == ("Interrupted.\n" if status else "")


def test_nothing_of_a_request_is_logged(command):
    process, client = command(token="s3cret\n")  # as read from a file
    assert client.get("/info").status_code == 401
    bodies = {
        '{"texts": ["Quaxworth"], "explain": true}': 200,
        '{"documents": [{"body": "Quaxworth \\ud83d"}]}': 200,
        '{"documents": [{"body": {"Quaxworth": 1}}]}': 422,
        '{"Quaxworth": 1}': 422,
        "Quaxworth": 400,
    }
    for body, status in bodies.items():
        answer = client.post("/predict?Quaxworth", data=body, auth=("me", "s3cret"))
        assert answer.status_code == status
    process.terminate()
    assert process.stdout.read() == ""


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0"])
def test_any_other_address_demands_a_token_before_it_listens(textcat, models, monkeypatch, host):
    monkeypatch.setattr("socket.create_server", None)
    assert "TEXTCAT_TOKEN" in textcat("serve", models.main, "--host", host, status=2).stderr


def test_localhost_needs_no_token(textcat, models, brief_service):
    assert "http://127.0.0.1:" in textcat("serve", models.main, "--host", "localhost").stderr


def test_a_port_in_use(textcat, models):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = textcat("serve", models.main, "--port", port, status=1).stderr
    assert f"port {port} of 127.0.0.1: it is in use. Choose another --port" in said


def test_a_model_that_cannot_be_served(textcat, models, brief_service):
    said = textcat("serve", models.main, "--precision", 0.9999, status=1).stderr
    assert "cannot promise a precision of 0.9999" in said
    assert "between 0 and 1" in textcat("serve", models.main, "--precision", 95, status=2).stderr
    assert "is no file" in textcat("serve", "absent.model", status=1).stderr


def test_without_the_extra(textcat, models, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[serve]'" in textcat("serve", models.main, status=1).stderr
