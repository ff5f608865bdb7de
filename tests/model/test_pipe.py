"""`predict` answers a pipe line by line, and still batches what arrives in bulk."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies as st

from textcat_cli.model.model import Model
from textcat_cli.tables.streams import ArrivingLines


class Trickle(io.BytesIO):
    def __init__(self, content, size):
        super().__init__(content)
        self.size = size

    def read1(self, _):
        return super().read1(self.size)


@given(st.text("ab\n\ré😀"), st.integers(1, 9), st.sampled_from(["utf-8", "utf-16"]))
def test_lines_are_the_same_however_the_bytes_arrive(text, size, encoding):
    lines = ArrivingLines(Trickle(text.encode(encoding), size), encoding, lambda: None)
    assert list(lines) == io.StringIO(text, newline="\n").readlines()


def test_a_line_without_an_end_is_not_read_past_the_limit():
    source = Trickle(b"x" * 1000, 10)
    assert len(ArrivingLines(source, None, lambda: None).readline(25)) == source.tell() == 30


# The second document is sent in two parts, the first of them along with the first document.
TEXTS = (b"crude rig\nwheat ", b"silo\n")
RECORDS = (b'{"text": "crude rig"}\n\n{"text": "wheat ', b'silo"}\n')


@pytest.mark.parametrize(
    ("kind", "source", "parts"), [("csv", "null", TEXTS), ("jsonl", "jsonl", RECORDS)]
)
def test_each_line_is_answered_before_the_next_is_sent(model, kind, source, parts):
    command = [sys.executable, "-m", "textcat_cli", "predict", model, "--format", kind]
    command += ["--set", f"corpus.format={source}"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        ThreadPoolExecutor(1) as reader,
    ):

        def answer(sent):
            process.stdin.write(sent)
            process.stdin.flush()
            return reader.submit(process.stdout.readline).result(timeout=60).decode()

        try:
            if kind == "csv":
                assert answer(b"").startswith("id,text,predicted")
            for sent, label in zip(parts, ("oil", "grain"), strict=True):
                line = answer(sent)
                assert label in (json.loads(line)["labels"] if kind == "jsonl" else line.split(","))
        finally:
            process.kill()


def test_lines_that_are_waiting_go_in_full_batches(textcat, model, monkeypatch):
    sizes, assess = [], Model.assess

    def watched(self, texts, **options):
        sizes.append(len(texts))
        return assess(self, texts, **options)

    monkeypatch.setattr(Model, "assess", watched)
    assert textcat("predict", model, stdin="crude rig\n" * 8500).stdout.count("\n") == 8500
    assert sorted(sizes) == [500, 4000, 4000]


def test_a_bad_byte_is_placed_on_its_line(textcat, model):
    assert (
        "line 2: the byte 0xE9" in textcat("predict", model, stdin=b"a\n\xe9 \n", status=1).stderr
    )


def test_a_carriage_return_ends_a_line_only_where_no_line_feed_does(textcat, model):
    clean = textcat("predict", model, stdin=b"crude rig\nwheat\n").stdout
    assert textcat("predict", model, stdin=b"crude rig\rwheat\r").stdout == clean
    assert textcat("predict", model, stdin=b"crude\rrig\nwheat").stdout.count("\n") == 2
