"""Model files: a JSON header and named arrays in one uncompressed zip, which `numpy.load` can open too.

Nothing is pickled, so reading a file runs no code, and the same model always gives the same bytes.
"""

import json
import zipfile
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import IO, Any

import numpy as np

FORMAT_VERSION = 2

File = str | PathLike[str] | IO[bytes]

_HEADER = "header.json"
_SUFFIX = ".npy"


class ModelFileError(ValueError):
    """The file is damaged, is no model file, or has a format that this version cannot read."""


def write(file: File, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Write to a path or a binary file. `header` must be JSON, and no array may hold Python objects."""
    text = json.dumps({"format": FORMAT_VERSION, "header": header}, sort_keys=True)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text)  # a bare ZipInfo carries a fixed date
        for name in sorted(arrays):
            with archive.open(zipfile.ZipInfo(name + _SUFFIX), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(arrays[name], order="C"), allow_pickle=False)


def read(file: File) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header, with the file's "format" added, and the arrays. The zip's checksums reveal damage."""
    try:
        with zipfile.ZipFile(file) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("it is compressed")  # so a file never unpacks to more than its own size
            envelope = json.loads(archive.read(_HEADER))
            if envelope["format"] in range(1, FORMAT_VERSION + 1):
                names = [name for name in archive.namelist() if name != _HEADER]
                header = envelope["header"] | {"format": envelope["format"]}
                return header, {name.removesuffix(_SUFFIX): _array(archive, name) for name in names}
    except (zipfile.BadZipFile, EOFError, KeyError, MemoryError, RuntimeError, TypeError, ValueError) as error:
        raise ModelFileError(f"not a readable model file: {error}") from error
    raise ModelFileError(f"the model file has format {envelope['format']}; this version reads up to {FORMAT_VERSION}")


def nested(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of one part of a model, named so that they can share a file with other parts."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Undo `nested`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def pack_words(words: Sequence[str]) -> np.ndarray:
    """Words, which hold no spaces, as one array of bytes."""
    return np.frombuffer(" ".join(words).encode(), np.uint8)


def unpack_words(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split()


def pack_json(value: Any) -> np.ndarray:
    return np.array(json.dumps(value, sort_keys=True).encode())


def unpack_json(array: np.ndarray) -> Any:
    return json.loads(array.item())
