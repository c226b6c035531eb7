"""A saved network's files, their format version and their checksums."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ..errors import InputError
from .encoder.weights import Tensors

FORMAT_VERSION = 2
SETTINGS_FILE = "network.json"
WEIGHTS_FILE = "weights.safetensors"
TOKENIZER_FILE = "tokenizer.json"
BUNDLED_MODELS = Path(__file__).parent.parent / "models"
#: The word embeddings that several bundled models have. A saved pipeline holds its own copy.
SHARED_FILE = BUNDLED_MODELS / "shared" / "words.safetensors"

#: The contents of a folder's files, by name.
Files = Mapping[str, bytes]


def pack(description: dict[str, Any], tensors: Tensors, others: Files) -> dict[str, bytes]:
    """Make a network's files.

    description: What goes into `SETTINGS_FILE`, beside the format version and the checksums.
    tensors: What goes into `WEIGHTS_FILE`.
    others: More files, such as the tokenizer's. They get checksums too.
    """
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    files = {**others, WEIGHTS_FILE: safetensors.numpy.save(contiguous)}
    checksums = {name: _checksum(content) for name, content in sorted(files.items())}
    settings = {"format": FORMAT_VERSION, **description, "checksums": checksums}
    files[SETTINGS_FILE] = json.dumps(settings, indent=1).encode() + b"\n"
    return files


def unpack(files: Files, source: str | Path) -> tuple[dict[str, Any], Tensors]:
    """Check a network's files, and read its description and its weights.

    files: The files, in this format or an earlier one.
    source: Where they came from, for error messages.
    """
    name = SETTINGS_FILE  # The file being read, which an error names.
    try:
        description = json.loads(files[name])
        check_format(description["format"], FORMAT_VERSION, source)
        # Format 1 has no checksums.
        checksums = description["checksums"] if description["format"] > 1 else {}
        uses_shared_file = SHARED_FILE.name in checksums
        if uses_shared_file:
            files = {**files, SHARED_FILE.name: SHARED_FILE.read_bytes()}
        for name, checksum in checksums.items():
            if _checksum(files[name]) != checksum:
                raise damaged(source, name)

        name = WEIGHTS_FILE
        tensors = safetensors.numpy.load(files[name])
        if uses_shared_file:
            tensors |= safetensors.numpy.load(files[SHARED_FILE.name])
    except (KeyError, TypeError, json.JSONDecodeError, UnicodeError, SafetensorError) as error:
        raise damaged(source, name) from error
    return description, tensors


def without_shared(files: Files) -> dict[str, bytes]:
    """Leave the tensors of `SHARED_FILE` out of a model that is to be bundled.

    files: The model's files. They come back unchanged unless it has all those tensors.
    """
    description, tensors = unpack(files, "model")
    shared_content = SHARED_FILE.read_bytes()
    shared = safetensors.numpy.load(shared_content)
    for name, tensor in shared.items():
        if name not in tensors or not np.array_equal(tensor, tensors[name]):
            return dict(files)
    own_tensors = {name: tensor for name, tensor in tensors.items() if name not in shared}
    # The shared file is packed only for its checksum, which tells `unpack` to read it.
    others = {TOKENIZER_FILE: files[TOKENIZER_FILE], SHARED_FILE.name: shared_content}
    packed = pack(description, own_tensors, others)
    del packed[SHARED_FILE.name]
    return packed


def damaged(source: str | Path, name: str) -> InputError:
    """The error for a file of a saved model that cannot be read.

    source: The model's folder or name.
    name: The file's name.
    """
    problem = "the file is missing, incomplete or damaged"
    return InputError(Path(source) / name, None, problem, "Copy or save the model again.")


def check_format(found: int, known: int, source: str | Path) -> None:
    """Refuse files that a later release saved in a newer format.

    found: The version of the files' format.
    known: The newest version that this release reads.
    source: Where the files came from, for the error message.
    """
    if found > known:
        problem = f"it was saved in format {found}, and this version reads up to {known}"
        raise InputError(source, None, problem, "Upgrade spacy_negnap.")


def read_files(folder: Path) -> dict[str, bytes]:
    """Read a folder's files, by name.

    folder: The folder. Folders inside it are passed over.
    """
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def write_files(folder: Path, files: Files) -> None:
    """Write files into a folder.

    folder: The folder, which is made if it is missing.
    files: The contents, by name.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
