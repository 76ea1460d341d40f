import io
import time
import zipfile

import numpy as np
import pytest

from bmm import model_files
from bmm.model_files import ModelFileError, nested, part

HEADER = {"classes": ["inondation à Montréal", "none"]}
ARRAYS = {"weights": np.arange(600.0).reshape(20, 30).T, "round/names": np.array(["a", "bc"]), "n": np.array(3)}


def written(arrays=ARRAYS):
    file = io.BytesIO()
    model_files.write(file, HEADER, arrays)
    return file.getvalue()


def test_a_file_reads_back_as_written(tmp_path):
    model_files.write(tmp_path / "model", HEADER, ARRAYS)
    header, arrays = model_files.read(tmp_path / "model")
    assert header == HEADER | {"format": model_files.FORMAT_VERSION}
    np.testing.assert_equal(arrays, ARRAYS)


def test_the_bytes_depend_neither_on_the_time_nor_on_the_order(monkeypatch):
    first = written()
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert written(dict(reversed(ARRAYS.items()))) == first


def test_parts_come_apart_again():
    assert part("1", nested("1", {"a": 1}) | nested("10", {"b": 2})) == {"a": 1}


def test_pickled_objects_are_neither_written_nor_read():
    objects = np.array([{}], object)
    with pytest.raises(ValueError, match="allow_pickle"):
        written({"objects": objects})
    file = io.BytesIO(written())
    with zipfile.ZipFile(file, "a") as archive, archive.open("objects.npy", "w") as member:
        np.save(member, objects)
    with pytest.raises(ModelFileError, match="allow_pickle"):
        model_files.read(file)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-40], lambda data: data[:3000] + b"wrong" + data[3005:]]
)
def test_damage_is_reported(damage):
    with pytest.raises(ModelFileError, match="not a readable model file"):
        model_files.read(io.BytesIO(damage(written())))


def test_another_format_is_named(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(model_files, "FORMAT_VERSION", 99)
        data = written()
    with pytest.raises(ModelFileError, match="has format 99"):
        model_files.read(io.BytesIO(data))
