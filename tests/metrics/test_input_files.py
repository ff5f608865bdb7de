import json
import shlex
from pathlib import Path

import openpyxl
import pytest
from pytest import approx

SUMMARY = """\
cell,k,classifier,split,micro_f1,tp,fp,fn,tn
a,100,mbr,validation,0.1,0,0,0,0
a,100,mbr,test,0.5,8,1,2,9
b,,mbr,test,0.6,5,0,5,10
c,50,neural,test,0.7,9,5,1,5
d,30,neural,test,0.8,10,10,0,0
"""


@pytest.fixture
def ask(textcat):
    """Run a metrics command on a file with this content: (its JSON, its standard error)."""

    def run(line, content, name="in.csv", status=0):
        data = content if isinstance(content, bytes) else content.encode()
        if name != "-":
            Path(name).write_bytes(data)
        words = [*shlex.split(line), "--file", name, "--json"]
        result = textcat("metrics", *words, stdin=data, status=status)
        return json.loads(result.stdout or "null"), result.stderr

    return run


@pytest.mark.parametrize("name", ["in.csv", "-"])
@pytest.mark.parametrize(
    "content",
    [
        "item,price\na,1.5\nb,1000.5\n",
        "\ufeffitem;price\r\na;1,5\r\nb;1.000,5\r\n",
        'item,price\na,1.5\nb,"1,000.5"\n',
        "Prices in May\n\nitem\t Price \n\na\t1.5\n\t\nb\t1000.5\n",
        "item,price\na,1.5\nb,1000.5\nTotal,1002\n",
    ],
)
def test_a_column_as_people_save_it(ask, content, name):
    assert ask("mean --column price", content, name)[0] == {"mean": 501}


@pytest.mark.parametrize(
    ("options", "content", "name"),
    [
        ("", "1 2\n\n6\n", "-"),
        ("", "1,2,6", "in.txt"),
        ("", "1\n2\n6\n", "in.csv"),
        ("", "score\n1\n2\n6\n", "in.csv"),
        ("--decimal comma", "2,5\n3,5\n", "-"),
        ("--decimal comma", "score\n2,5\n3,5\n", "in.csv"),
        ("--column 2 --no-header", "a,2\nb,4\n", "in.csv"),
        ("--column 2024", "shop,2024\na,2\nb,4\n", "in.csv"),
        ("--encoding cp1252", "é\n3\n".encode("cp1252"), "in.csv"),
    ],
)
def test_other_lists_of_numbers(ask, options, content, name):
    assert ask(f"mean {options}", content, name)[0] == {"mean": 3}


def test_a_workbook(textcat):
    book = openpyxl.Workbook()
    for row in (["Report"], [], ["item", "price"], ["a", 1.125], ["b", 2.875]):
        book.active.append(row)
    book.save("in.xlsx")
    result = textcat("metrics", "mean", "--file", "in.xlsx", "--column", "price", "--json")
    assert json.loads(result.stdout) == {"mean": 2}


def test_columns_of_a_run(ask):
    found, warnings = ask("mean --column k", SUMMARY)
    assert found == {"mean": 70}
    assert "1 empty cell, the first on line 4" in warnings
    assert "mixes validation and test" in warnings
    assert ask("mean --column micro_f1 --where split=test", SUMMARY) == ({"mean": 0.65}, "")
    assert ask("mean --column tp --where k=50 --where k= --where split=test", SUMMARY)[0] == {
        "mean": 7
    }


def test_roc_finds_its_columns_by_name(ask):
    found, _ = ask("roc --where classifier=mbr --where split=test", SUMMARY)
    assert found == {"roc": [[0, 0], [0, 0.5], [0.1, 0.8], [1, 1]], "auc": approx(0.875)}


def test_two_samples_from_one_table(ask):
    rows = "--where split=test --where classifier=mbr --against classifier=neural"
    assert ask(f"ks2 --column micro_f1 {rows} --exact", SUMMARY)[0]["p"] == approx(1 / 3)
    assert ask("ks2 --column a --column b", "a,b\n1,2\n3,4\n", "-")[0]["statistic"] == 0.5


@pytest.mark.parametrize(
    ("options", "content"),
    [
        ("", "20,10\n10,20\n"),
        ("", "20 10\n10 20\n"),
        ("", "yes;no\n20;10\n10;20\n"),
        ("", "Survey\n\n,2023,2024\nnorth,20,10\n\nsouth,10,20\n"),
        ("", "area,yes,no,Total\nnorth,20,10,30\nsouth,10,20,30\nTotal,30,30,60\n"),
        ("--no-header", "north,20,10\nsouth,10,20\n"),
        ("--column yes --column no", "year,yes,no\n2023,20,10\n2024,10,20\n"),
    ],
)
def test_a_table_as_people_save_it(ask, options, content):
    assert ask(f"chi2 {options}", content)[0]["statistic"] == approx(20 / 3)


def test_tables_with_decimal_commas_or_row_numbers(ask):
    assert ask("auc", "0,25;1\n0,75;0,5\n")[0] == {"auc": 0.375}
    assert "steps of 1" in ask("chi2", "year,yes,no\n2023,20,10\n2024,10,20\n")[1]


def test_labels(ask):
    content = "gold,guess\nTRUE,1\nYes,no\n0,False\nno, yes\nyes,yes\n"
    counts = {"tp": 2, "tn": 1, "fp": 1, "fn": 1}
    assert ask("confusion-matrix --truth gold --predicted guess", content)[0] == counts
    content = "label,predicted\nspam,spam\nspam,\nham,news\n"
    found, warnings = ask("confusion-matrix --positive spam", content)
    assert found == {"tp": 1, "tn": 1, "fp": 0, "fn": 1}
    assert "1 empty prediction" in warnings


@pytest.mark.parametrize(
    ("line", "content", "cause"),
    [
        ("mean --column b", "a,b\n1,2\n\n3,n/a\n", "line 4, column 'b': 'n/a' is not a number"),
        ("mean --column b", 'a,b\n1,"1,234"\n', "line 2, column 'b': '1,234' may be"),
        ("mean --column b", "a;b\n1;1.234\n", "'1.234' may be 1.234 or 1234"),
        ("mean --column b", "a,b\n1,\n", "every cell is empty"),
        ("mean --column 2", "a,2\nb,4\n", "--no-header"),
        ("mean --column k --where split=tset", SUMMARY, "holds 'validation', 'test'"),
        ("mean", "1,5\n2,5\n", "line 1: '1,5' may be one number or a list"),
        ("mean", "1\n2\nx\n", "line 3: 'x'"),
        ("chi2", "a,b\n1,2\n\n3,-4\n", "line 4, column 'b': -4 is negative"),
        ("chi2", "1,2\n3,4\n5\n", "line 3"),
        ("chi2", "1,x\n3,4\n5,6\n", "--no-header"),
        ("chi2", "a,b\n1,\n3,4\n", "line 2, column 'b' is empty"),
        ("agreement", "task,a,b\nx,3,0\ny,1,1\n", "line 3: its votes add up to 2"),
        ("roc", "a,b,c,d\n1,2,3,4\n", "lacks the columns tp, tn, fp, fn"),
        ("test", "gold,guess\nyes,maybe\n", "line 2, column 'guess': 'maybe'"),
        ("test --truth 1 --predicted 2", "yes,no\nno,no\n", "--no-header"),
        ("ttr", "one\ntwo é".encode("cp1252") + b" ", "line 2: the byte 0xE9"),
        ("ttr", "one two".encode("utf-16-le"), "--encoding"),
    ],
)
def test_faults_are_named_with_their_place(ask, line, content, cause):
    found, message = ask(line, content, "-", status=1)
    assert found is None
    assert message.startswith("Error: standard input")
    assert cause in message


def test_texts_from_files_lines_and_cells(textcat, ask):
    Path("a.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert ask("levenshtein a.txt", "one\ntwo", "b.txt")[0] == {"levenshtein": 0}
    assert ask("levenshtein", "cat\ncart\n", "-")[0] == {"levenshtein": 1}
    assert "--file" in textcat("metrics", "ttr", "a.txt").stderr
    found, warnings = ask("ttr --column text", "id,text\n1,a a\n2,\n3,a b\n")
    assert found == {"ttr": [0.5, 1], "texts": ["line 2", "line 4"]}
    assert "line 3" in warnings


def test_intertextuality_of_a_folder(textcat):
    Path("texts").mkdir()
    for name, text in {"a": "Rye is up again", "b": "rye is up", ".hidden": "rye is"}.items():
        Path("texts", name).write_text(text)
    line = ["metrics", "intertextuality", "--file", "texts", "--n", 2, "--lower", "--json"]
    weak, strong = {"i": 0, "j": 1, "share": 2 / 3}, {"i": 1, "j": 0, "share": 1}
    assert json.loads(textcat(*line).stdout)["intertextuality"] == [weak, strong]
    for option in (["--top", 1], ["--minimum", 0.7]):
        assert json.loads(textcat(*line, *option).stdout)["intertextuality"] == [strong]


def test_cooccurrence_crosses_lines_but_not_texts(ask):
    content = "Red wine,\nred wine\n"
    found = ask("cooccurrence --normalize", content, "in.txt")[0]["cooccurrence"]
    assert found == {"wine": {"red": 2}, "red": {"wine": 1}}
    for options in ("--lines", "--top 1", "--term1 Wine", "--term2 red"):
        found = ask(f"cooccurrence --normalize {options}", content, "in.txt")[0]["cooccurrence"]
        assert found == {"wine": {"red": 2}}


def test_words_stay_text_in_the_terminal(textcat):
    shown = textcat("metrics", "cooccurrence", stdin="[bold]a \x1b[2Jb").stdout
    assert "\\x1b[2Jb  [bold]a" in shown
