"""What is written goes where the user pointed, and harms nothing on the way."""

import errno
import os
import shutil
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from textcat_cli.errors import ConfigError, TextcatError
from textcat_cli.experiment.folder import check_usable
from textcat_cli.files import check_output, replacing, write_text
from textcat_cli.tables.writer import table_writer

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


def write_bytes(path, text):
    with replacing(path) as partial:
        partial.write_bytes(text.encode())


@pytest.fixture(params=[write_text, write_bytes])
def write(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


@posix
@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_is_written_through(write, exists):
    Path("far").mkdir()
    if exists:
        Path("far/real").write_text("old")
    Path("link").symlink_to("far/real")
    write(Path("link"), "new")
    assert Path("link").is_symlink()
    assert [path.read_text() for path in Path("far").iterdir()] == ["new"]


@posix
def test_both_names_of_a_hard_link_show_the_new_text(write):
    Path("a").write_text("old and longer")
    Path("b").hardlink_to("a")
    write(Path("b"), "new")
    assert Path("a").read_text() == "new"


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode(write, mode):
    Path("a").touch()
    Path("a").chmod(mode)
    write(Path("a"), "new")
    assert stat.S_IMODE(Path("a").stat().st_mode) == mode


@posix
def test_a_private_file_is_private_while_it_is_written(tmp_path):
    (tmp_path / "a").touch(0o600)
    with replacing(tmp_path / "a") as partial:
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600


@posix
def test_a_named_pipe_stays_one(write):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        check_output(Path("pipe"))
        write(Path("pipe"), "new")
        assert reader.read() == "new"
    assert Path("pipe").is_fifo()


@posix
def test_an_open_descriptor_is_written_through(write):
    reading, writing = os.pipe()  # what the shell makes of `>(gzip > x)`
    write(Path(f"/dev/fd/{writing}"), "new")
    os.close(writing)
    with os.fdopen(reading) as reader:
        assert reader.read() == "new"

    Path("log").write_text("old ")
    with Path("log").open("a") as log:
        write(Path(f"/dev/fd/{log.fileno()}"), "new")
    assert Path("log").read_text() == "old new"


@posix
def test_a_device_is_never_renamed_onto(write, monkeypatch):
    monkeypatch.setattr(Path, "replace", lambda *_: pytest.fail("the device would be lost"))
    check_output(Path(os.devnull), Path(os.devnull))
    write(Path(os.devnull), "new")
    assert Path(os.devnull).is_char_device()


@pytest.mark.parametrize("name", [".", "..", ""])
def test_a_folder_is_refused(write, name):
    with pytest.raises(ConfigError, match="is a folder"):
        write(Path(name), "new")


@posix
def test_a_missing_folder_or_a_circular_link_is_named_before_any_work(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for name in ("loop", "missing/a.csv"):
        with pytest.raises(TextcatError, match=f"cannot write .*{name}"):
            check_output(tmp_path / name)


def test_a_file_that_excel_holds_is_left_whole(write, monkeypatch):
    def refuse(partial, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(partial), None, str(target))

    Path("a.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(TextcatError, match=r"cannot write a\.csv.*open in Excel.*close it"):
        write(Path("a.csv"), "new")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_a_failure_halfway_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a") as partial:
        partial.write_text(str(1 / 0))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@posix
def test_an_input_is_known_under_any_name(tmp_path):
    source = tmp_path / "in" / "a.csv"
    source.parent.mkdir()
    source.touch()
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    (tmp_path / "door").symlink_to(source.parent)
    for name in ("in/../in/a.csv", "soft", "hard"):
        with pytest.raises(ConfigError, match="also an input"):
            check_output(tmp_path / name, source)
    for name in ("in/a.csv", "in/new.csv", "door/new.csv", "soft"):
        with pytest.raises(ConfigError, match="inside the input folder"):
            check_output(tmp_path / name, source.parent)
    check_output(tmp_path / "in.csv", source.parent)


@pytest.mark.parametrize("arguments", [["--out", "in.csv"], ["in.csv"]])
def test_redirections_cannot_harm_the_input(tmp_path, arguments):
    """`predict m --out in.csv < in.csv`, and `predict m in.csv >> in.csv`."""
    source = tmp_path / "in.csv"
    source.write_text("text\nwheat\n")
    with source.open() as stdin, source.open("a") as stdout:
        done = subprocess.run(
            [sys.executable, "-m", "textcat_cli", "predict", "m", *arguments],
            cwd=tmp_path,
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            timeout=60,
            check=False,
        )
    assert (done.returncode, b"also an input" in done.stderr) == (2, True)
    assert source.read_text() == "text\nwheat\n"


def test_the_next_write_clears_what_a_killed_one_left(tmp_path):
    killed = (
        "import os, pathlib, sys; from textcat_cli.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path / "a"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "b") as under_way:
        with replacing(tmp_path / "a"):
            pass
        assert set(tmp_path.iterdir()) == {tmp_path / "a", under_way}


def test_of_two_writes_at_once_the_last_to_end_stays(tmp_path):
    with replacing(tmp_path / "a") as slow:
        slow.write_text("slow")
        write_text(tmp_path / "a", "quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


@posix
@pytest.mark.parametrize("new", ["short", "much longer than the old text"])
@pytest.mark.parametrize("shared", ["link", "owner"])
def test_a_full_disk_spares_a_file_that_is_written_in_place(write, monkeypatch, shared, new):
    def fill_up(source, target):
        target.write(source.read(3))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path("a").write_text("the old text")
    if shared == "link":
        Path("b").hardlink_to("a")
    else:
        monkeypatch.setattr(os, "geteuid", lambda: Path("a").stat().st_uid + 1)
    with monkeypatch.context() as full:
        full.setattr(shutil, "copyfileobj", fill_up)
        with pytest.raises(TextcatError, match="cannot write a: No space left"):
            write(Path("a"), new)
    assert Path("a").read_text() == "the old text"
    write(Path("a"), new)
    assert {path.read_text() for path in Path().iterdir()} == {new}


def test_a_read_only_file_system_is_named(tmp_path, monkeypatch):
    def refuse(path, *_, **__):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setattr(Path, "touch", refuse)
    for check in check_output, check_usable:
        with pytest.raises(TextcatError, match=r"(?i)cannot write .*new: read-only file system"):
            check(tmp_path / "new")


@contextmanager
def no_file_over(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("rows", [1, 100])
def test_a_workbook_on_a_full_disk_is_whole_or_is_one_message(tmp_path, rows):
    import openpyxl

    def written(size):
        try:
            with no_file_over(size), table_writer(tmp_path / "a.xlsx", ["text"]) as write:
                for _ in range(rows):
                    write(["wheat"])
        except TextcatError as error:
            return str(error).partition(" /")[0]
        return openpyxl.load_workbook(tmp_path / "a.xlsx").active.max_row

    assert set(map(written, range(100, 10_000, 300))) == {"cannot write", rows + 1}


@posix
def test_compiled_code_runs_where_it_cannot_be_cached(tmp_path, monkeypatch):
    (tmp_path / "kernel_of_a_test.py").write_text(
        "from textcat_cli.lanes import compiled\n@compiled\ndef double(x):\n    return 2 * x\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from kernel_of_a_test import double

    cache = Path(double.stats.cache_path)
    with no_file_over(10):
        assert double(2) == 4
    assert not list(cache.glob("*.nbc"))
    assert double(2.5) == 5
    assert list(cache.glob("*.nbc"))
