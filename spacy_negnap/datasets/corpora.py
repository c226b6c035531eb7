"""Read the public corpora, as `negnap fetch` lays them out, as rows of mention JSON."""

import csv
import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, NegnapError
from ..formats.bioscope import read_xml
from ..formats.brat import Entity, Standoff, read_standoff, span_of
from ..formats.files import read_rows
from ..formats.folders import open_folder
from ..formats.negex import concept_row, read_kit
from ..formats.rows import ReadOptions, good_rows
from ..formats.sources import open_source, read_text
from ..types import Row

_NEGEX_FILE = "negex/Annotations-1-120.txt"
_CONTEXT_FILE = "context/rsAnnotations-1-120-random.txt"
# The numbers of the reports in each split.
_NEGEX_SPLITS = {"dev": range(1, 61), "test": range(61, 121)}

# Of every ten files, the positions of those in each split.
_MACCROBAT_SPLITS = {"dev": range(1), "test": range(1, 3), "train": range(3, 10)}
_MACCROBAT_LABELS = {"Sign_symptom", "Disease_disorder"}

_CHIA_LABELS = {"Condition", "Device", "Drug", "Observation", "Procedure"}
# A cue such as the "except" of "any cancer except skin cancer". Chia counts such an exemption from
# a criterion as negation, although it does not say that anything is absent.
_CHIA_EXEMPTION = re.compile(
    r"\b(except|exclu|excl\.|other\b|unless|besides|apart|aside|outside|allow|permit|accept"
    r"|authoriz|are eligible|rather than|instead of|opposed to|in addition|not including"
    r"|does not apply)",
    re.IGNORECASE,
)
# The eight digits of an id such as "NCT00050349_exc".
_CHIA_TRIAL_NUMBER = slice(3, 11)

E3C_LANGUAGES = ("es", "fr", "it")
# Disorders, procedures and substances.
_NUBES_LABELS = {"DISO", "PROC", "SUBS"}

# For each set of unlabelled notes, its path and the columns that hold a note's text.
_NOTE_FILES = {
    "mtsamples": ("mtsamples/mtsamples.csv", ("transcription",)),
    "aci-bench": ("aci-bench", ("note",)),
    "openi": ("openi/indiana_reports.csv", ("findings", "impression")),
}


def _corpus_path(data_dir: str | Path, relative_path: str) -> Path:
    """Give the path of a corpus's file or folder. If it is missing, say how to fetch it."""
    path = Path(data_dir) / relative_path
    if not path.exists():
        corpus, _, _ = relative_path.partition("/")
        fix = f"Run `negnap fetch --only {corpus} --output {data_dir}`."
        raise InputError(path, None, "this corpus is not there", fix)
    return path


def _split_range(splits: dict[str, range], split: str, corpus: str) -> range:
    if split not in splits:
        raise NegnapError(f"{corpus} has no split {split!r}. Choose from {', '.join(splits)}.")
    return splits[split]


def _annotation_files(names: list[str]) -> list[str]:
    """Pick brat's annotation files from the names in a folder."""
    return [name for name in names if name.endswith(".ann")]


def _brat_row(file_name: str, document: Standoff, spans: list[Row]) -> Row:
    return {"id": Path(file_name).stem, "text": document.text, "spans": spans}


# English corpora with labels.


def read_negex(data_dir: str | Path, split: str) -> Iterator[Row]:
    """Read the NegEx test kit. It is for evaluation, and not for training.

    data_dir: The folder that `negnap fetch` wrote to.
    split: "dev" or "test".
    YIELDS: One row for each mention, with the mention's sentence as its text.
    """
    reports = _split_range(_NEGEX_SPLITS, split, "negex")
    with open_source(_corpus_path(data_dir, _NEGEX_FILE)) as source:
        for number, row in enumerate(good_rows(read_kit(source, ReadOptions())), 1):
            if int(row["report"]) in reports:
                yield {"id": f"negex-{number}", **row}


def read_context(data_dir: str | Path, split: str) -> Iterator[Row]:
    """Read the NegEx kit with the ConText kit's labels. It is for evaluation, and not for training.

    data_dir: The folder that `negnap fetch` wrote to.
    split: "dev" or "test".
    YIELDS: The rows of `read_negex`, with a label for every built-in attribute but `uncertain`.
    """
    reports = _split_range(_NEGEX_SPLITS, split, "context")
    unused_labels = _read_context_labels(data_dir)
    # A sentence that is in several reports has a ConText row for each. These are paired with the
    # NegEx rows in order, so both splits must be read.
    for row in chain(read_negex(data_dir, "dev"), read_negex(data_dir, "test")):
        span = row["spans"][0] | unused_labels[_mention_key(row)].pop(0)
        if int(row["report"]) in reports:
            yield {**row, "id": row["id"].replace("negex", "context"), "spans": [span]}


def _read_context_labels(data_dir: str | Path) -> dict[str, list[Row]]:
    """Give the labels of the ConText kit's rows, by `_mention_key` and in the file's order."""
    lines = read_text(_corpus_path(data_dir, _CONTEXT_FILE)).splitlines()
    records = csv.reader(lines, delimiter="\t")
    next(records, None)  # The header.
    labels: dict[str, list[Row]] = defaultdict(list)
    for _, concept, sentence, negation, temporality, experiencer in records:
        if row := concept_row(concept, sentence, negation == "Negated"):
            labels[_mention_key(row)].append(
                {
                    "hypothetical": temporality == "Not particular",
                    "historical": temporality == "Historical",
                    "family": experiencer != "Patient",
                }
            )
    return labels


def _mention_key(row: Row) -> str:
    """Give a string that is the same for a row of the NegEx kit and its row in the ConText kit."""
    return f"{row['text']} {row['spans']}"


def read_maccrobat(
    data_dir: str | Path, split: str, labels: Container[str] = _MACCROBAT_LABELS
) -> Iterator[Row]:
    """Read MACCROBAT, without the mentions that it marks as perhaps negated.

    data_dir: The folder that `negnap fetch` wrote to.
    split: "train", "dev" or "test".
    labels: The entity types to keep. By default they are symptoms and diseases.
    YIELDS: One row for each case report.
    """
    positions = _split_range(_MACCROBAT_SPLITS, split, "maccrobat")
    with open_folder(_corpus_path(data_dir, "maccrobat")) as folder:
        for index, name in enumerate(_annotation_files(folder.names())):
            if index % 10 not in positions:
                continue
            document = read_standoff(folder, name)
            spans = []
            for key, entity in document.in_order():
                attributes = document.attributes[key]
                if entity.label in labels and ("POLARITY", "MAYBE_NEG") not in attributes:
                    spans.append(span_of(entity, ("POLARITY", "NEG") in attributes))
            yield _brat_row(name, document, spans)


def read_chia(data_dir: str | Path, *, keep_exemptions: bool = False) -> Iterator[Row]:
    """Read Chia, a corpus of the criteria for joining clinical trials.

    data_dir: The folder that `negnap fetch` wrote to.
    keep_exemptions: Whether to keep the mentions that are negated by a cue such as "except".
    YIELDS: One row for each list of criteria. A negated span has its `cue`.
    """
    with open_folder(_corpus_path(data_dir, "chia/chia_with_scope.zip")) as folder:
        for name in _annotation_files(folder.names()):
            # One Visit annotation, which is not used here, misquotes its text.
            document = read_standoff(folder, name, ignore={"Visit"})
            cues = document.negation_cues()
            spans = []
            for key, entity in document.in_order():
                if entity.label not in _CHIA_LABELS:
                    continue
                cue = cues.get(key)
                cue_text = document.text[cue.start : cue.end] if cue else ""
                if keep_exemptions or not _CHIA_EXEMPTION.search(cue_text):
                    spans.append(span_of(entity, cue is not None, cue))
            yield _brat_row(name, document, spans)


def split_chia(data_dir: str | Path) -> tuple[list[Row], list[Row]]:
    """Read Chia and split it by trial, since it has no split of its own.

    data_dir: The folder that `negnap fetch` wrote to.
    RETURNS: The rows for training, and the rows for development. A trial is for development if
        its number ends in 0.
    """
    train = []
    dev = []
    for row in read_chia(data_dir):
        if int(row["id"][_CHIA_TRIAL_NUMBER]) % 10 == 0:
            dev.append(row)
        else:
            train.append(row)
    return train, dev


# Corpora in other languages. They are all for evaluation, and not for training.


class _E3cAnnotation(NamedTuple):
    start: int
    end: int
    negated: bool


def read_e3c(data_dir: str | Path, language: str, *, findings: bool = False) -> Iterator[Row]:
    """Read E3C. It is for evaluation, and not for training.

    data_dir: The folder that `negnap fetch` wrote to.
    language: One of `E3C_LANGUAGES`.
    findings: Whether the mentions are E3C's clinical entities, and not its events, which are only
        head words. An entity is labelled as the events inside it are. It is left out if it has no
        event, or if its events disagree.
    YIELDS: One row for each case report.
    """
    if language not in E3C_LANGUAGES:
        raise NegnapError(f"E3C has no {language!r}. Choose from {', '.join(E3C_LANGUAGES)}.")
    for path in sorted(_corpus_path(data_dir, f"e3c/{language}").glob("*.xml")):
        root = read_xml(path)
        text = root.find("{*}Sofa").get("sofaString")
        offsets = _offsets_by_utf16_position(text)
        label = "EVENT"
        mentions = _e3c_annotations(root, label, offsets)
        if findings:
            label = "CLINENTITY"
            mentions = _labelled_by_events(_e3c_annotations(root, label, offsets), mentions)
        spans = [
            {"start": start, "end": end, "label": label, "negated": negated}
            for start, end, negated in mentions
            if start < end
        ]
        yield {"id": path.stem, "text": text, "spans": spans}


def _offsets_by_utf16_position(text: str) -> dict[int, int]:
    """Map the positions in a UIMA file, which count UTF-16 units, to offsets in characters."""
    offsets = {0: 0}
    position = 0
    for offset, character in enumerate(text, 1):
        position += 2 if character > "\uffff" else 1
        offsets[position] = offset
    return offsets


def _e3c_annotations(root: Any, tag: str, offsets: dict[int, int]) -> list[_E3cAnnotation]:
    """Read the XML elements that have a tag, in the order of the text and without repeats."""
    annotations = set()
    for element in root.iter("{*}" + tag):
        start = offsets[int(element.get("begin"))]
        end = offsets[int(element.get("end"))]
        annotations.add(_E3cAnnotation(start, end, element.get("polarity") == "NEG"))
    return sorted(annotations)


def _labelled_by_events(
    entities: list[_E3cAnnotation], events: list[_E3cAnnotation]
) -> list[_E3cAnnotation]:
    """Give each entity the label of the events inside it, where they have exactly one label."""
    labelled = []
    for start, end, _ in entities:
        labels = {event.negated for event in events if start <= event.start and event.end <= end}
        if len(labels) == 1:
            labelled.append(_E3cAnnotation(start, end, labels.pop()))
    return labelled


def read_nubes(data_dir: str | Path) -> Iterator[Row]:
    """Read NUBes, a corpus of Spanish notes. It is for evaluation, and not for training.

    NUBes marks a mention only inside a cue's scope, so it measures recall and not precision. Only
    the disorders, procedures and substances are kept.

    data_dir: The folder that `negnap fetch` wrote to.
    YIELDS: One row for each file of sentences, with `negated` and `uncertain` labelled.
    """
    with open_folder(_corpus_path(data_dir, "nubes")) as folder:
        for name in _annotation_files(folder.names()):
            document = read_standoff(folder, name)
            cues_and_scopes = [
                (document.entities[cue], document.entities[scope])
                for relation, cue, scope in document.relations
                if relation in ("Scope", "DiscScope")
            ]
            spans = []
            for _, entity in document.in_order():
                cues = [
                    cue
                    for cue, scope in cues_and_scopes
                    if scope.start <= entity.start and entity.end <= scope.end
                ]
                if cues and entity.label in _NUBES_LABELS:
                    spans.append(_nubes_span(entity, cues))
            yield _brat_row(name, document, spans)


def _nubes_span(entity: Entity, cues: list[Entity]) -> Row:
    """Label an entity by the cues whose scopes it is in."""
    negation_cue = next((cue for cue in cues if cue.label.startswith("Neg")), None)
    span = span_of(entity, negation_cue is not None, negation_cue)
    span["uncertain"] = any(cue.label.startswith("Uncert") for cue in cues)
    return span


def read_ct_ebm_sp(data_dir: str | Path) -> Iterator[Row]:
    """Read the disorders of CT-EBM-SP. It is for evaluation, and not for training.

    data_dir: The folder that `negnap fetch` wrote to.
    YIELDS: One row for each Spanish trial report, with `negated` and `uncertain` labelled.
    """
    with open_folder(_corpus_path(data_dir, "ct-ebm-sp")) as folder:
        for name in _annotation_files(folder.names()):
            document = read_standoff(folder, name)
            spans = []
            for key, entity in document.in_order():
                if entity.label == "DISO":
                    attributes = document.attributes[key]
                    span = span_of(entity, ("Assertion", "Negated") in attributes)
                    span["uncertain"] = ("Assertion", "Speculated") in attributes
                    spans.append(span)
            yield _brat_row(name, document, spans)


# Notes with no labelled mentions.


def read_notes(data_dir: str | Path, name: str, *, with_reserved: bool = False) -> Iterator[Row]:
    """Read a set of unlabelled notes.

    data_dir: The folder that `negnap fetch` wrote to.
    name: "mtsamples", "aci-bench" or "openi". A note that MTSamples repeats is given only once.
    with_reserved: Whether to include the notes that are kept for evaluation. See `is_reserved`.
    YIELDS: One row for each note, with its `id` and `text`.
    """
    if name not in _NOTE_FILES:
        raise NegnapError(f"There are no notes {name!r}. Choose from {', '.join(_NOTE_FILES)}.")
    seen = set()
    for row in _joined_notes(data_dir, name):
        text = row["text"]
        if name == "mtsamples":
            if text in seen:
                continue
            seen.add(text)
        if with_reserved or not is_reserved(text):
            yield row


def read_openi(data_dir: str | Path) -> Iterator[Row]:
    """Read Open-I's radiology reports with their index terms. The reserved reports are included.

    data_dir: The folder that `negnap fetch` wrote to.
    YIELDS: One row for each report, with its index terms in `problems`. A report with no finding
        has ["normal"], and one that was not indexed has ["No Indexing"].
    """
    for row in _joined_notes(data_dir, "openi", keep=["Problems"]):
        problems = [problem.strip() for problem in row["kept"]["Problems"].split(";")]
        distinct_problems = [problem for problem in dict.fromkeys(problems) if problem]
        yield {"id": row["id"], "text": row["text"], "problems": distinct_problems}


def is_reserved(text: str) -> bool:
    """Tell whether a note is among the eighth that is kept for evaluation and never trained on.

    text: The note's whole text, exactly as `read_notes` gives it.
    """
    first_hex_digit = hashlib.sha1(text.encode()).hexdigest()[0]
    return first_hex_digit in "01"


def _joined_notes(data_dir: str | Path, name: str, keep: Sequence[str] = ()) -> Iterator[Row]:
    """Read a set of notes, each with its text columns joined. Leave out the empty notes.

    keep: Other columns to give, in the row's `kept`.
    """
    relative_path, text_columns = _NOTE_FILES[name]
    path = _corpus_path(data_dir, relative_path)
    # The text is not cleaned up, because labels and reserved notes are found by the text's hash.
    rows = read_rows(path, text_column=text_columns, keep=keep, as_is=True)
    # A note comes as one row for each text column. Zipping the iterator with itself groups them.
    same_iterator = [rows] * len(text_columns)
    for parts in zip(*same_iterator, strict=True):
        text = "\n".join(part["text"] for part in parts if part["text"].strip())
        if not text:
            continue
        note = {"id": f"{name}-{parts[0]['id']}", "text": text}
        if keep:
            note["kept"] = parts[0]["kept"]
        yield note
