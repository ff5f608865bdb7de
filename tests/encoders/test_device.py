"""Choosing where the network runs, and keeping precisions apart."""

import pytest

import textcat_cli
from textcat_cli.encoders.cache import cache_contents, cache_path
from textcat_cli.encoders.frozen import FrozenEncoder
from textcat_cli.encoders.sources import Pretrained
from textcat_cli.work import Work


@pytest.fixture
def torch(extra):
    import torch

    return torch


@pytest.fixture
def run(textcat, study, tiny):
    def with_encoder(status=0):
        config = study(f"[{{encoder: '{tiny}', classifier: svm}}]")
        flags = ["--out", "run", "--jobs", 1, "--no-report", "--fresh"]
        return textcat("run", config, *flags, status=status).stderr

    return with_encoder


def test_a_gpu_that_is_counted_but_does_not_work(run, torch, monkeypatch):
    ones = torch.ones

    def only_on_the_processor(*shape, device="cpu", **more):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
        return ones(*shape, device=device, **more)

    monkeypatch.setattr(torch, "ones", only_on_the_processor)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    said = run()
    assert said.count("using the processor") == 1 and "no kernel image" in said
    monkeypatch.setenv("TEXTCAT_DEVICE", "CPU")
    assert "using the processor" not in run()


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta"])
def test_a_named_device_that_does_not_work(run, monkeypatch, name):
    monkeypatch.setenv("TEXTCAT_DEVICE", name)
    assert f"TEXTCAT_DEVICE is '{name}'" in run(status=2)


def test_bfloat16_is_recorded_but_changes_no_frozen_vector(run, torch, monkeypatch):
    monkeypatch.setenv("TEXTCAT_DEVICE", "cpu")
    for native, precision in ((False, "float32"), (True, "bfloat16")):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda has=native: {"amx_bf16": has})
        run()
        assert textcat_cli.load_run("run").manifest.versions["precision"] == precision
    assert len(cache_contents().texts) == 1


def test_what_a_gpu_encoded_is_saved_unrounded_and_cached_apart(tiny, torch, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    source, texts = Pretrained.find(str(tiny)), ["wheat crop", "crude price rose"]
    FrozenEncoder(source).prepare(texts, Work(1))
    monkeypatch.setattr(Pretrained, "on_gpu", True)
    prepared = FrozenEncoder(source).prepare(texts, Work(1))
    saved = FrozenEncoder(source).fit(prepared)
    assert saved.transform(texts) == pytest.approx(prepared.rows, abs=1e-5)
    assert len(cache_contents().texts) == 2


@pytest.mark.skipif("sys.platform == 'win32'")
def test_only_its_owner_reads_the_cache(run):
    run()
    assert cache_path().stat().st_mode & 0o777 == 0o600
    cache_path().chmod(0o644)
    run()
    assert cache_path().stat().st_mode & 0o777 == 0o600
