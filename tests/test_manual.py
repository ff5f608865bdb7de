"""The examples in the help texts and the manual work as typed, in a folder made by `init`.

A page's `sh` and `python` blocks are run in order. A `text` block shows the output of the last of
them, or of one of its commands, with a line of `...` for each omitted part. In Python, a comment
after an expression is its result. `console` blocks need a download or much time, and are not run.
"""

import ast
import io
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click
import pytest

import textcat_cli
from textcat_cli.cli.main import textcat as root
from textcat_cli.config.schema import KEYS
from textcat_cli.config.settings import block_settings
from textcat_cli.corpus.builtin import original

REPOSITORY = Path(__file__).parents[1]
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
DECIMAL = re.compile(r"([-+]?\d+\.\d+)")


def same_line(shown, printed):
    """Equal but for spacing, and for decimals that are rounded or differ by under 1%."""
    ours, theirs = (DECIMAL.split(" ".join(line.split())) for line in (shown, printed))
    return ours[::2] == theirs[::2] and all(
        float(real) == pytest.approx(float(one), rel=0.01, abs=0.5 / 10 ** len(one.split(".")[1]))
        for one, real in zip(ours[1::2], theirs[1::2], strict=True)
    )


def shows(shown, printed):
    """Whether the lines of `shown` are those of `printed`, but for blank and omitted ones."""
    lines = [line for line in printed.splitlines() if line.strip()]
    reached = {0}  # the numbers of printed lines that the shown ones can have covered so far
    for line in filter(str.strip, shown.splitlines()):
        if line.strip() == "..." and reached:
            reached = set(range(min(reached), len(lines) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(lines) and same_line(line, lines[n])}
    return len(lines) in reached


def run_python(block):
    """Run an example, check the results in its comments, and return what it printed."""
    names, lines, printed = {}, block.encode().splitlines(), ""
    for statement in ast.parse(block).body:
        comment = lines[statement.end_lineno - 1][statement.end_col_offset :].decode().strip("# ")
        with redirect_stdout(io.StringIO()) as output:
            if comment and isinstance(statement, ast.Expr):  # as at the prompt, which echoes it
                exec(compile(ast.Interactive([statement]), "example", "single"), names)
                assert shows(comment, output.getvalue()), f"It gave {output.getvalue()}"
            else:
                exec(compile(ast.Module([statement], []), "example", "exec"), names)
        printed += output.getvalue()
    return printed


def commands(group=root, path=()):
    yield path, group
    if isinstance(group, click.Group):
        for name in group.list_commands(None):
            if path != ("metrics",):  # tests/metrics runs those
                yield from commands(group.get_command(None, name), (*path, name))


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    tickets = REPOSITORY / "configs/tickets.yaml"
    textcat_cli.run(tickets, folder / "results/tickets", jobs=1, report=False)
    textcat_cli.train(REPOSITORY / "data/tickets.csv", folder / "tickets.model", jobs=1)
    return folder


@pytest.fixture
def type_in(textcat, prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    textcat("init")
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)

    def run(line):
        piped, _, command = line.rpartition(" | ")
        program, *words = shlex.split(command, comments=True)
        assert program == "textcat"
        return textcat(*words, stdin=shlex.split(piped)[1] if piped else None).stdout

    return run


@pytest.mark.parametrize("path", dict(commands()), ids=" ".join)
def test_help_examples(path, type_in, request, tmp_path, monkeypatch):
    example = re.search(r"Examples?:\n(.*?)(\n\n|$)", dict(commands())[path].help, re.DOTALL)[1]
    if "reuters" in example:
        request.getfixturevalue("needs_reuters")
        shutil.copy(request.getfixturevalue("reuters21578_path"), "reuters21578.tar.gz")
        monkeypatch.setattr(original, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    if path == ("serve",):
        request.getfixturevalue("brief_service")
    for line in example.strip().splitlines():
        type_in(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_examples(page, type_in):
    outputs = []
    for language, block in re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "sh":
            outputs = [type_in(line) for line in block.splitlines()]
        elif language == "python" and (named := re.match(r"# (\w+\.py)", block)):
            Path(named[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            outputs = [run_python(block)]
        elif language in ("text", "") and page.name != "architecture.md":
            whole = "".join(outputs)
            assert any(shows(block, one) for one in [*outputs, whole]), f"{block}\nIt gave\n{whole}"
        elif language == "yaml" and "grid:" in block:
            Path("shown.yaml").write_text(block, encoding="utf-8")
            type_in("textcat run shown.yaml --dry-run")


@pytest.mark.parametrize(
    ("shown", "right"),
    [
        ("f1 0.81\nof 150\nend", True),
        ("...\nof 150\n...", True),
        ("f1 0.83\n...", False),
        ("...\nof 151\n...", False),
        ("f1 0.8133\nend", False),
        ("f1 0.8133\nof 150", False),
        ("...\nend\n...\nof 150", False),
    ],
)
def test_a_wrong_output_is_noticed(shown, right):
    assert shows(shown, "f1   0.8133\n\nof 150\nend\n") == right


def test_a_wrong_result_in_a_comment_is_noticed():
    assert run_python("one = 1  # any remark\nprint(one)  # 1\n[one]  # [1]\n") == "1\n[1]\n"
    with pytest.raises(AssertionError, match="It gave 2"):
        run_python("1 + 1  # 3\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links(page):
    text = page.read_text(encoding="utf-8")
    for target, _, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]*))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_names_every_key():
    reference = (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8")
    assert [
        key for key in [*KEYS, "corpora", *block_settings()] if f"`{key}" not in reference
    ] == []


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("grid", 600),
        ("paper", 324),
        ("quick", 12),
        ("best", 9),
        ("hierarchy", 6),
        ("tickets", 16),
        ("corpora", 20),
    ],
)
def test_shipped_configs(textcat, name, cells):
    textcat("init")
    assert f"\n{cells} cells." in textcat("run", f"configs/{name}.yaml", "--dry-run").stdout


def test_init_overwrites_nothing(textcat):
    textcat("init", "new")
    Path("new/configs/grid.yaml").write_text("mine")
    assert textcat("init", "new").stdout == ""
    assert Path("new/configs/grid.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    "words",
    [
        ["predict", "tickets.model", "many.txt"],
        ["run", "configs/grid.yaml", "--dry-run", "--set", "grid.0.seed=[1,2,3]"],
    ],
)
def test_a_closed_pipe_gives_no_traceback(type_in, words):
    Path("many.txt").write_text("my parcel is late\n" * 5000)
    command = [sys.executable, "-m", "textcat_cli", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
