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
from .answers import add_answers, answered_values, read_answers, read_labelled
from .attribute_names import check_attribute_name
from .note_groups import note_groups
from .settings import AdaptSettings, read_settings
from .work_files import ANSWERS_FILE, CORRECTIONS_FILE, INPUTS_FILE

_BYTES_AT_ONCE = 1 << 20


class Inputs(NamedTuple):
    """What the user gave to `negnap adapt`. An empty string means that an input was not given.

    notes: A file or folder of notes.
    source: The model to start from: "bundled", a pipeline, or a Hugging Face checkpoint.
    config: A file of settings. Without one, the project's configs/adapt.cfg is used.
    seed: For sampling and training.
    terms: A term list that finds mentions.
    ner: A spaCy pipeline that finds mentions.
    tagger: A spaCy pipeline that finds nouns and their parse.
    lexicon: A file of more cues, which are packaged with the model.
    gold: A file of labelled mentions that are never trained on.
    language: The code of the notes' language.
    assertion: Whether all five attributes are adapted, and not negation alone.
    reading: The options for `read_rows` that say how the notes are read.
    """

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
        """Stream all the notes."""
        return read_rows(self.notes, **self.reading)

    def files(self) -> dict[str, str]:
        """The inputs that must be paths, by name."""
        return {
            "notes": self.notes,
            "config": self.config,
            "terms": self.terms,
            "lexicon": self.lexicon,
            "gold": self.gold,
        }

    def models(self) -> dict[str, str]:
        """The inputs that may be either a path or the name of an installed model, by name."""
        return {"source": self.source, "ner": self.ner, "tagger": self.tagger}


def record_inputs(
    inputs: Inputs, work: Path, labelled: Sequence[str] = (), attributes: Sequence[str] = ()
) -> None:
    """Check the inputs, and start a working folder or bring one up to date.

    inputs: What the user gave.
    work: The working folder, which is made if it is missing.
    labelled: Files of answers, which are added to the folder's answers.
    attributes: The names of the user's own attributes.
    """
    for name in attributes:
        check_attribute_name(name)
    if not inputs.config:
        inputs = inputs._replace(config=str(project_template() / "configs/adapt.cfg"))
    _check_paths(inputs, labelled)
    settings = read_settings(Path(inputs.config))
    _check_gold(inputs.gold, attributes)
    # An attribute that earlier answers have need not be named again.
    own_attributes = [*attributes, *answered_values(read_answers(work))]
    # Every file is read before any is added, so that a bad file leaves the folder as it was.
    answers_by_file = [read_labelled(path, own_attributes) for path in labelled]

    work.mkdir(0o700, parents=True, exist_ok=True)
    for answers in answers_by_file:
        add_answers(work, answers, own_attributes)
    _write_records(work, inputs, settings, attributes)


def _check_paths(inputs: Inputs, labelled: Sequence[str]) -> None:
    paths = [path for path in (*inputs.files().values(), *labelled) if path]
    if not inputs.notes:
        # The notes are required, so an empty value is reported as a file that is not there.
        paths.insert(0, "''")
    for path in paths:
        if not Path(path).exists():
            fix = f"Give a path from {Path.cwd()}, or an absolute one."
            raise InputError(path, None, "there is no such file or folder", fix)


def _check_gold(path: str, attributes: Sequence[str]) -> None:
    if not path:
        return
    notes = set(note_groups(read_labelled(path, attributes)))
    if len(notes) < 2:
        fix = "Give at least two: one half of them chooses a model, and the other reports."
        raise InputError(path, None, "it has labels for one note only", fix)


def _write_records(
    work: Path, inputs: Inputs, settings: AdaptSettings, attributes: Sequence[str]
) -> None:
    """There are two records, so that a new answer does not make the pre-training out of date."""
    paths = inputs.files() | inputs.models()
    inputs_record = {
        "version": __version__,
        "inputs": inputs._asdict(),
        "settings": settings.model_dump(exclude={"corrections"}),
        "checksums": {name: checksum(path) for name, path in paths.items()},
    }
    corrections_record = {
        "settings": settings.corrections.model_dump(),
        "attributes": list(attributes),
        "checksum": checksum(work / ANSWERS_FILE),
    }
    write_whole(work / INPUTS_FILE, json.dumps(inputs_record, indent=1))
    write_whole(work / CORRECTIONS_FILE, json.dumps(corrections_record, indent=1))


def checksum(path: str | Path) -> str | None:
    """Compute the SHA-256 of a file's name and content, or of those of every file in a folder.

    path: A file or folder.
    RETURNS: The digest in hexadecimal, or None if the path is empty or does not exist.
    """
    if not path or not Path(path).exists():
        return None
    if Path(path).is_dir():
        files = sorted(entry for entry in Path(path).rglob("*") if entry.is_file())
    else:
        files = [Path(path)]
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.name.encode(errors="replace"))
        with file.open("rb") as stream:
            while block := stream.read(_BYTES_AT_ONCE):
                digest.update(block)
    return digest.hexdigest()
