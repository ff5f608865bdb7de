"""`predict` and `evaluate` read every container, and no command's output harms a file."""

import bz2
import csv
import gzip
import json
import lzma
import os
import tracemalloc
import zipfile
from pathlib import Path

import pytest

import textcat_cli

ROWS = [("crude barrel rig", "oil"), ("wheat harvest silo", "grain"), ("yen dollar", "oil")]
TABLE = "".join(f"{text},{label}\n" for text, label in [("text", "label"), *ROWS])
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]
PREDICTED = [["oil"], ["grain"], ["money"]]


@pytest.fixture(scope="module")
def model(tmp_path_factory, stories):
    path, (texts, labels) = tmp_path_factory.mktemp("model") / "m", zip(*stories(60), strict=True)
    grid = {"grid": [{"classifier": "naive_bayes", "reduction": "none"}]}
    textcat_cli.fit(texts, labels, grid, jobs=1).save(path)
    return path


def predicted(textcat, *arguments):
    printed = textcat("predict", *arguments, "--format=jsonl").stdout
    return [json.loads(line)["labels"] for line in printed.splitlines()]


def write_parquet(path, objects):
    pyarrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(objects), path)


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/tickets.csv", TABLE)


def write_xls(path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("tickets")
    for number, row in enumerate([("text", "label"), *ROWS]):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(str(path))


def write_ods(path):
    import odfdo

    document, table = odfdo.Document("spreadsheet"), odfdo.Table("tickets")
    table.set_values([("text", "label"), *ROWS])
    document.body.clear()
    document.body.append(table)
    document.save(path)


CONTAINERS = {
    "a.json": lambda path: path.write_text(json.dumps(OBJECTS)),
    "a.json.xz": lambda path: path.write_bytes(lzma.compress(json.dumps(OBJECTS).encode())),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(TABLE.encode())),
    "a.CSV.bz2": lambda path: path.write_bytes(bz2.compress(TABLE.encode())),
    "a.zip": write_zip,
    "a.parquet": lambda path: write_parquet(path, OBJECTS),
    "a.xls": write_xls,
    "a.ods": write_ods,
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_is_labelled_and_scored(textcat, model, rows, name):
    CONTAINERS[name](Path(name))
    assert predicted(textcat, model, name) == PREDICTED
    textcat("predict", model, name, "--out", "o.csv")
    assert [(row["text"], [row["predicted"]]) for row in rows("o.csv")] == [
        (text, labels) for (text, _), labels in zip(ROWS, PREDICTED, strict=True)
    ]
    scores = json.loads(textcat("evaluate", model, name, "--json").stdout)
    assert (scores["documents"], scores["accuracy"]) == (3, pytest.approx(2 / 3))


def test_a_compressed_file_is_read_as_its_plain_kind_was(textcat, stories):
    lines = (f"{label}\t{' '.join(text.split())}\n" for text, label in stories(30))
    Path("d.tsv.gz").write_bytes(gzip.compress("".join(lines).encode()))
    sets = "corpus.header=false", "corpus.text=2", "corpus.labels=1", "grid.0.C=1"
    textcat("train", "d.tsv.gz", "--out=m", "--jobs=1", *(f"--set={one}" for one in sets))
    Path("new.tsv").write_text("".join(f"wheat silo maize crop\t{text}\n" for text, _ in ROWS))
    CONTAINERS["a.csv.gz"](Path("new.csv.gz"))
    assert predicted(textcat, "m", "new.tsv") == predicted(textcat, "m", "new.csv.gz") == PREDICTED


@pytest.mark.parametrize("name", ["a.parquet", "a.csv.gz"])
def test_a_large_input_streams(textcat, model, name):
    def peak(count, traced=True):
        objects = [{"text": "crude rig", "note": f"{number:5000}"} for number in range(count)]
        if name == "a.parquet":
            write_parquet(name, objects)
        else:
            with gzip.open(name, "wt", compresslevel=1, newline="") as file:
                csv.writer(file).writerows([objects[0], *(one.values() for one in objects)])
        if traced:
            tracemalloc.start()
        try:
            textcat("predict", model, name, "--out", os.devnull, "--confidence")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1, traced=False)  # imports what it needs
    assert peak(3000) < 1.3 * peak(1000)


@pytest.mark.parametrize("above", [1, 3, 18])
def test_documents_above_a_repeated_header_get_their_results(textcat, model, above):
    Path("a.csv").write_text("id,text\n" + "1,crude rig\n" * above + "id,text\n2,yen dollar\n")
    assert predicted(textcat, model, "a.csv") == [["oil"]] * above + [["money"]]


def test_texts_that_tell_the_model_nothing_are_counted(textcat, model):
    result = textcat("predict", model, stdin="crude\n\n \nzzz\n你好\n")
    assert len(result.stdout.splitlines()) == 5
    assert "4 documents had an empty text or no known term (first ids: 2, 3, 4)" in result.stderr


def command_lines(model, source):
    return [
        ("predict", model, source, "--out"),
        ("evaluate", model, source, "--errors"),
        ("train", source, "--out"),
    ]


def test_no_command_writes_over_its_input_or_into_its_folder(textcat, model):
    Path("a.csv").write_text(TABLE)
    Path("mail/oil").mkdir(parents=True)
    Path("mail/oil/1.txt").write_text("crude")
    for command in command_lines(model, "a.csv"):
        assert "also an input" in textcat(*command, "a.csv", status=2).stderr
        assert "is a folder" in textcat(*command, ".", status=2).stderr
    for command in command_lines(model, "mail"):
        for out in ("mail/oil/1.txt", "mail/new.csv"):
            assert "inside the input folder" in textcat(*command, out, status=2).stderr
    assert "also an input" in textcat("predict", model, "a.csv", "--out", model, status=2).stderr
    assert Path("a.csv").read_text() == TABLE
    assert sorted(path.name for path in Path().rglob("*")) == ["1.txt", "a.csv", "mail", "oil"]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_model_can_be_written_to_an_open_descriptor(textcat, study):
    with Path("m").open("wb") as file:
        number = file.fileno()
        textcat("train", study("[{k: 6}]"), "--out", f"/dev/fd/{number}", "--jobs=1")
    assert textcat_cli.load_model("m").predict(["crude barrel rig"]) == [["oil"]]
    assert Path(f"{number}.run/summary.csv").exists()


def test_a_model_of_a_sample_has_learned_only_the_sample(textcat, study, rows):
    textcat("train", study("[{k: 6, shots: 5}]"), "--out=m", "--jobs=1")
    learned = textcat_cli.load_model("m").has_learned(row["text"] for row in rows("train.csv"))
    assert learned.sum() == 15


def test_a_notebook_shows_labels_as_text(stories):
    texts, labels = zip(*stories(30), strict=True)
    marked = [f"<b>{label}</b>" for label in labels]
    page = textcat_cli.fit(texts, marked, {"grid": [{"k": 3}]}, jobs=1)._repr_html_()
    assert "&lt;b&gt;oil&lt;/b&gt;" in page
    assert "<b>" not in page
    assert "precision_given" in page
