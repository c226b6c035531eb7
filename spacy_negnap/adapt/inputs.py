"""Record a run's inputs with their checksums, so that a step sees when any of them changes."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import __version__
from ..errors import InputError
from ..formats import read_rows
from ..formats.whole_files import write_whole
from ..project import project_template
from ..types import Row
from .answers import (
    ANSWERS_FILE,
    add_answers,
    answered_attributes,
    note_groups,
    read_answers,
    read_labelled,
)
from .attribute_names import check_attribute_name
from .settings import read_settings

INPUTS_FILE, CORRECTIONS_FILE = "inputs.json", "corrections.json"
_FILES = ("notes", "config", "terms", "lexicon", "gold")
_MODELS = ("source", "ner", "tagger")


class Inputs(NamedTuple):
    """An empty string means that one was not given. `reading` holds options of `read_rows`."""

    notes: str
    source: str = "bundled"
    config: str = ""
    seed: int = 0
    terms: str = ""
    ner: str = ""
    tagger: str = ""
    lexicon: str = ""
    gold: str = ""
    language: str = ""
    assertion: bool = False
    reading: dict[str, Any] = {}

    def read_notes(self) -> Iterator[Row]:
        return read_rows(self.notes, **self.reading)


def record_inputs(
    inputs: Inputs, work: Path, labelled: Sequence[str] = (), attributes: Sequence[str] = ()
) -> None:
    """Check the inputs and start a working folder, or bring one up to date.

    labelled: files of answers, to be added to the folder's.
    attributes: the user's own.
    """
    for name in attributes:
        check_attribute_name(name)
    inputs = inputs._replace(config=inputs.config or str(project_template() / "configs/adapt.cfg"))
    given = filter(None, [*(getattr(inputs, name) for name in _FILES), *labelled])
    for path in (inputs.notes or "''", *given):
        if not Path(path).exists():
            fix = f"Give a path from {Path.cwd()}, or an absolute one."
            raise InputError(path, None, "there is no such file or folder", fix)
    settings = read_settings(Path(inputs.config))
    if inputs.gold and len(set(note_groups(read_labelled(inputs.gold, attributes)))) < 2:
        fix = "Give at least two: one half of them chooses a model, and the other reports."
        raise InputError(inputs.gold, None, "it has labels for one note only", fix)
    own = [*attributes, *answered_attributes(read_answers(work))]
    files = [read_labelled(path, own) for path in labelled]
    work.mkdir(0o700, parents=True, exist_ok=True)
    for rows in files:
        add_answers(work, rows, own)
    record = {
        "version": __version__,
        "inputs": inputs._asdict(),
        "settings": settings.model_dump(),
        "checksums": {name: checksum(getattr(inputs, name)) for name in (*_FILES, *_MODELS)},
    }
    # Corrections are recorded apart, so that new ones do not repeat the pre-training.
    corrections = {
        "settings": record["settings"].pop("corrections"),  # type: ignore[attr-defined]
        "attributes": list(attributes),
        "checksum": checksum(work / ANSWERS_FILE),
    }
    write_whole(work / INPUTS_FILE, json.dumps(record, indent=1))
    write_whole(work / CORRECTIONS_FILE, json.dumps(corrections, indent=1))


def checksum(name: str | Path) -> str | None:
    path = Path(name)
    if not name or not path.exists():
        return None
    digest = hashlib.sha256()
    for file in sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]:
        digest.update(file.name.encode(errors="replace"))
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
