"""A name, an address and a card number in the tickets are in no file but the tables of texts."""

import base64
import csv
import io
import json
import re
import runpy
import shlex
import sqlite3
import zipfile
from pathlib import Path

import click
import numpy as np
import openpyxl
import pytest

import textcat_cli
from textcat_cli.cli.main import textcat as root
from textcat_cli.experiment.withholding import shareable_ids

NAME, ADDRESS, CARD = "Zebulon Quaxworth", "vjorkel@mxylpost.example", "4539 1488 0343 6467"
# The start of each word, which a stem or an n-gram of letters would hold too, and the card's
# groups of digits, where they are no part of another number.
PLANTED = re.compile(
    rb"zebul|quaxw|vjork|mxylp|453914880343|(?<![\w.])(?:4539|1488|0343|6467)(?![\w.])", re.I
)
MISTAKES = "mistakes-with-texts.csv"
MBR = "grid: {k: 3, classifier: mbr}"

# What each command is given. The tables that `--out` and `--errors` name are meant to hold texts.
ARGUMENTS = {
    "init": "shipped",
    "data info": "data/tickets.csv",
    "train": "data/tickets.csv --out m.model --jobs 1",
    "run": "data/tickets.csv --out run --jobs 1",
    "report": "m.model.run",
    "compare": "run {0.id} {1.id}",
    "info": "m.model",
    "predict": "m.model data/tickets.csv --out predicted.xlsx",
    "serve": "m.model",
    "evaluate": "m.model later.csv --errors errors.csv",
    "count": "m.model later.csv --out shares.csv --plot shares.svg",
    "drift": "m.model later.csv",
    "cluster": "data/tickets.csv --out clusters.csv --jobs 1",
    "audit": "data/tickets.csv --out suspects.csv --jobs 1",
    "suggest": "m.model later.csv --out next.csv",
    "cache": "",
}
TABLES = {"predicted.xlsx", "errors.csv", "clusters.csv", "suspects.csv", "next.csv"}
SOURCES = {"data/tickets.csv", "later.csv"}

encoders = runpy.run_path(str(Path(__file__).parent / "encoders/conftest.py"))
extra, tiny, own_cache = encoders["extra"], encoders["tiny"], encoders["own_cache"]


def holds_planted(content):
    """Look inside zips (models, npz and xlsx) and embedded figures, and in UTF-16 and UTF-32."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return any(holds_planted(n.encode() + archive.read(n)) for n in archive.namelist())
    content = re.sub(rb"base64,([\w+/=]+)", lambda found: base64.b64decode(found[1]), content)
    return bool(PLANTED.search(content) or PLANTED.search(content.replace(b"\0", b"")))


def leaks():
    """The files in and below this folder that hold anything planted, in content or in name."""
    paths = {path.as_posix(): path for path in Path().rglob("*") if path.is_file()}
    found = {
        n for n, p in paths.items() if holds_planted(p.read_bytes()) or holds_planted(n.encode())
    }
    return found - SOURCES


def commands(group=root, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name))


@pytest.fixture
def tickets(textcat, stories, tmp_path, monkeypatch):
    """Every fourth ticket has the secrets in its text and id, and half of those a wrong label."""
    for folder in ("data", "tmp"):
        Path(folder).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    for seed, name in enumerate(sorted(SOURCES)):
        rows = [[f"T{n}", *story] for n, story in enumerate(stories(120, seed))]
        for number in range(0, len(rows), 4):
            words, label = rows[number][1].split(), rows[number + number % 8 // 4][2]
            text = " ".join([NAME, *words[:3], ADDRESS, *words[3:6], CARD, *words[6:]])
            rows[number] = [f"{NAME} {number}" if number % 3 else f"{number}{ADDRESS}", text, label]
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([("id", "text", "label"), *rows])
    Path("mbr.yaml").write_text(f"corpus: {{path: data/tickets.csv}}\n{MBR}")


def test_every_command_with_its_defaults(tickets, textcat, brief_service):
    metrics = [name for name in commands() if name.startswith("metrics ")]
    assert set(commands()) == {*ARGUMENTS, *metrics, "data fetch"}  # which is given no documents
    for name, arguments in ARGUMENTS.items():
        cells = textcat_cli.load_run("run").cells if name == "compare" else ()
        textcat(*name.split(), *arguments.format(*cells).split())
    textcat("report", "run", "--publish", "published")
    for name in metrics:
        shown = textcat(*name.split(), "--help").stdout.partition("Example:")[2].split("\n\n")[0]
        for line in shown.strip().splitlines():
            textcat(*shlex.split(line)[1:])
    assert leaks() == TABLES | {f"run/{MISTAKES}", f"m.model.run/{MISTAKES}"}


def test_a_model_of_neighbours_holds_texts_only_on_request(tickets, textcat, rows):
    texts = {row["id"]: " ".join(row["text"].split()) for row in rows("data/tickets.csv")}
    textcat("train", "mbr.yaml", "--out", "m", "--jobs", 1)
    assert leaks() == set()
    nearest = textcat_cli.load_model("m").explain(texts["T1"]).neighbours[0]
    assert (nearest.id, nearest.text) == ("T1", "")
    textcat("train", "mbr.yaml", "--out", "m", "--jobs", 1, "--quote-texts")
    assert "m" in leaks()
    for near in textcat_cli.load_model("m").explain(f"{NAME} crude barrel").neighbours:
        assert near.text == texts[near.id][:120]


def test_a_run_quotes_on_request_and_a_later_one_takes_that_back(tickets, textcat):
    run = ["run", "mbr.yaml", "--out", "run", "--jobs", 1]
    textcat(*run, "--quote-texts")
    assert leaks() > {"run/report.html", "run/tables/mistakes.csv", "run/tables/mistakes.tex"}
    Path("run/.textcat-report").unlink()  # as in a copy without hidden files
    textcat(*run, "--no-texts")
    assert leaks() == set()
    assert not Path("run/tables/top-terms.csv").exists()


def test_a_study_with_repeats_and_a_corpus_that_fails(tickets, textcat):
    Path("later.csv").write_text(f"text,label,customer\ncrude,oil,{NAME}\nyen,money,{NAME}\n")
    corpora = "{a: {path: data/tickets.csv, repeats: 2}, b: {path: later.csv, group: customer}}"
    Path("study.yaml").write_text(f"corpora: {corpora}\n{MBR}")
    said = textcat("run", "study.yaml", "--out", "study", "--jobs", 1, status=1).stderr
    assert NAME.lower() in said.lower()
    assert leaks() == {f"study/a/{MISTAKES}"}


def test_a_plugins_error_is_stored_without_the_text_that_it_quotes(tickets, textcat):
    Path("picky.py").write_text(
        "def encode(texts):\n    return [[float(text)] for text in texts if '@' in text]\n"
    )
    grid = "grid=[{k: 3}, {encoder: 'picky:encode', classifier: svm}]"
    ran = textcat("run", "mbr.yaml", "--set", grid, "--out", "run", "--jobs", 1, status=1)
    assert NAME in ran.stderr
    assert "to float" in json.loads(Path("run/run.json").read_bytes())["failed"][0]["reason"]
    assert leaks() == {f"run/{MISTAKES}"}


def test_an_encoder_frozen_and_fine_tuned(tickets, textcat, tiny):
    members = "[{classifier: kernel}, {classifier: fine_tuned, epochs: 1}]"
    grid = f"grid=[{{classifier: ensemble, encoder: '{tiny}', members: {members}}}]"
    textcat("train", "mbr.yaml", "--set", grid, "--out", "m", "--jobs", 1)
    assert list(Path("vectors").iterdir())
    assert leaks() == set()


def test_the_search_sees_into_every_kind_of_file(textcat):
    np.savez_compressed("a.npz", terms=np.array(["crude", "QUAXWORTH"]))
    Path("b.txt").write_text(ADDRESS, encoding="utf-16")
    Path("c.html").write_bytes(b"base64," + base64.b64encode(NAME.encode()))
    book = openpyxl.Workbook()
    book.active.append([CARD.replace(" ", "")])
    book.save("d.xlsx")
    database = sqlite3.connect("e.sqlite")
    database.executescript(f"CREATE TABLE t (x); INSERT INTO t VALUES ('{NAME}')")
    database.close()
    Path("scores.csv").write_text("0.4539,0.01488")
    assert leaks() == {"a.npz", "b.txt", "c.html", "d.xlsx", "e.sqlite"}


@pytest.mark.parametrize(
    ("ids", "withheld"),
    [
        (["7", "T1058", "ticket-12", "eebbqej", "face1b2c-beef-cafe-dead-0123456789ab"], []),
        (["support-ticket-1", "support-ticket-2", "a.csv:3"], []),
        (["card arrival/cv0_1.txt", "top up/12.txt", "top up/note.txt"], []),
        (["1", "2", "3", "Jane Doe", "jane_doe", "j@x.org"], ["Jane Doe", "jane_doe", "j@x.org"]),
        (["top up/1.eml", "top up/Re my card.eml", "top up/2.eml"], ["top up/Re my card.eml"]),
    ],
)
def test_ids_that_are_codes_are_kept(ids, withheld):
    kept = shareable_ids(ids, ["card arrival", "top up"])
    assert kept == ["(withheld)" if one in withheld else one for one in ids]


@pytest.mark.parametrize("name", ["table.csv", "notes.model", "book.xlsx"])
def test_train_replaces_only_a_model(tickets, textcat, name):
    Path(name).write_text("text,label\nmine,oil\n")
    openpyxl.Workbook().save("book.xlsx")
    before = Path(name).read_bytes()
    assert "not a textcat model" in textcat("train", "mbr.yaml", "--out", name, status=2).stderr
    with pytest.raises(textcat_cli.ConfigError, match="not a textcat model"):
        textcat_cli.train("mbr.yaml", name)
    assert not Path(f"{name}.run").exists()
    Path("empty").touch()
    model = textcat_cli.train("mbr.yaml", "empty", jobs=1)
    model.save("empty")
    with pytest.raises(textcat_cli.ConfigError, match="not a textcat model"):
        model.save(name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_evaluate_replaces_only_its_own_table(tickets, textcat, suffix):
    textcat("train", "mbr.yaml", "--out", "m", "--jobs", 1)
    for _ in range(2):
        textcat("evaluate", "m", "later.csv", "--errors", f"wrong.{suffix}")
    Path("old.model").write_bytes(Path("m").read_bytes())
    for name in ("data/tickets.csv", "old.model"):
        before = Path(name).read_bytes()
        textcat("evaluate", "m", "later.csv", "--errors", name, status=2)
        assert Path(name).read_bytes() == before


def test_a_user_name_with_a_year_is_withheld():
    ids = ["ann_lee80", "T1", "0ab1cd23-ab12-cd34-ef56-abcdef123456"]
    assert shareable_ids(ids, []) == ["(withheld)", *ids[1:]]
