import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from textcat_cli import DataError, load_model


def rewritten(model, name, change):
    with zipfile.ZipFile(model) as old, zipfile.ZipFile("changed", "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return "changed"


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_newer_model_is_refused_by_name(model):
    newer = rewritten(model, "manifest.json", lambda m: json.dumps(json.loads(m) | {"format": 99}))
    with pytest.raises(DataError, match=r"changed is in model format 99.*Upgrade"):
        load_model(newer)


@pytest.mark.parametrize(
    "change",
    [
        lambda member: member.update(representation="sketch"),
        lambda member: member["pipelines"][0].update(kind="forest"),
        lambda member: member["pipelines"][0]["classifier"]["options"].update(depth=3),
    ],
)
def test_a_part_that_this_version_lacks_is_from_a_newer_one(model, change):
    def changed(stored):
        manifest = json.loads(stored)
        change(manifest["members"][0])
        return json.dumps(manifest)

    with pytest.raises(DataError, match="from a newer textcat"):
        load_model(rewritten(model, "manifest.json", changed))


@pytest.mark.parametrize("names", [[1, 2, 3], ["a", None, "c"], ["a", "a", "b"], "abc"])
def test_categories_must_be_different_names(model, names):
    def changed(stored):
        return json.dumps(json.loads(stored) | {"categories": names})

    with pytest.raises(DataError, match="its categories"):
        load_model(rewritten(model, "manifest.json", changed))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_loading_unpickles_nothing(model):
    with pytest.raises(DataError, match="damaged"):
        load_model(rewritten(model, "0.npy", lambda _: npy(np.array([Trap()]))))
    assert not Path("ran").exists()


def test_arrays_that_do_not_fit_are_refused(model):
    with pytest.raises(DataError, match="damaged"):
        load_model(rewritten(model, "2.npy", lambda _: npy(np.ones(2, np.float32))))


def test_a_cut_or_flipped_file_is_refused_or_unharmed(model):
    whole, draw = Path(model).read_bytes(), random.Random(0)
    expected = list(load_model(model).predictions(["crude yen"]))
    for place in draw.sample(range(len(whole)), 60):
        Path("cut").write_bytes(whole[:place])
        with pytest.raises(DataError, match="cut is damaged"):
            load_model("cut")
        Path("flipped").write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            assert list(load_model("flipped").predictions(["crude yen"])) == expected
        except DataError as error:
            assert "flipped" in str(error)
