"""The public corpora, as `negnap fetch` lays them out, with their splits."""

import csv
import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path

from ..errors import InputError, NegnapError
from ..formats.bioscope import read_xml
from ..formats.brat import read_standoff, span_of
from ..formats.files import read_rows
from ..formats.folders import open_folder
from ..formats.negex import concept_row, read_kit
from ..formats.rows import ReadOptions, good_rows
from ..formats.sources import open_source, read_text
from ..types import Row

_NEGEX_REPORTS = {"dev": range(1, 61), "test": range(61, 121)}
_MACCROBAT_POSITIONS = {"dev": range(1), "test": range(1, 3), "train": range(3, 10)}
_MACCROBAT_LABELS = {"Sign_symptom", "Disease_disorder"}
_CHIA_LABELS = {"Condition", "Device", "Drug", "Observation", "Procedure"}
# Chia counts an exemption from a criterion as negation, though it says nothing is absent.
_CHIA_EXEMPTION = re.compile(
    r"\b(except|exclu|excl\.|other\b|unless|besides|apart|aside|outside|allow|permit|accept"
    r"|authoriz|are eligible|rather than|instead of|opposed to|in addition|not including"
    r"|does not apply)",
    re.IGNORECASE,
)
_NEGEX_FILE = "negex/Annotations-1-120.txt"
E3C_LANGUAGES = ("es", "fr", "it")
_NUBES_LABELS = {"DISO", "PROC", "SUBS"}
_NOTE_FILES = {
    "mtsamples": ("mtsamples/mtsamples.csv", ("transcription",)),
    "aci-bench": ("aci-bench", ("note",)),
    "openi": ("openi/indiana_reports.csv", ("findings", "impression")),
}


def _located(data_dir: str | Path, relative: str) -> Path:
    path = Path(data_dir) / relative
    if not path.exists():
        fix = f"Run `negnap fetch --only {relative.split('/')[0]} --output {data_dir}`."
        raise InputError(path, None, "this corpus is not there", fix)
    return path


def _split_range(splits: dict[str, range], split: str, corpus: str) -> range:
    if split not in splits:
        raise NegnapError(f"{corpus} has no split {split!r}. Choose from {', '.join(splits)}.")
    return splits[split]


def read_negex(data_dir: str | Path, split: str) -> Iterator[Row]:
    """The NegEx kit's `dev` or `test` reports, one mention a row. It is not for training."""
    reports = _split_range(_NEGEX_REPORTS, split, "negex")
    with open_source(_located(data_dir, _NEGEX_FILE)) as source:
        for number, row in enumerate(good_rows(read_kit(source, ReadOptions())), 1):
            if int(row["report"]) in reports:
                yield {"id": f"negex-{number}", **row}


def read_context(data_dir: str | Path, split: str) -> Iterator[Row]:
    """The NegEx kit's rows with the ConText kit's labels: all but `uncertain`. Not for training.

    A sentence that is in several reports has a ConText row for each, and they are paired in order.
    """
    reports = _split_range(_NEGEX_REPORTS, split, "context")
    labels: dict[str, list[Row]] = defaultdict(list)
    lines = read_text(_located(data_dir, "context/rsAnnotations-1-120-random.txt")).splitlines()
    for _, concept, sentence, negation, time, who in list(csv.reader(lines, delimiter="\t"))[1:]:
        if row := concept_row(concept, sentence, negation == "Negated"):
            times = {"hypothetical": time == "Not particular", "historical": time == "Historical"}
            labels[_kit_key(row)].append({**times, "family": who != "Patient"})
    for row in chain(read_negex(data_dir, "dev"), read_negex(data_dir, "test")):
        span = row["spans"][0] | labels[_kit_key(row)].pop(0)
        if int(row["report"]) in reports:
            yield {**row, "id": row["id"].replace("negex", "context"), "spans": [span]}


def _kit_key(row: Row) -> str:
    return f"{row['text']} {row['spans']}"


def read_maccrobat(
    data_dir: str | Path, split: str, labels: Container[str] = _MACCROBAT_LABELS
) -> Iterator[Row]:
    """MACCROBAT's symptoms and diseases, one case report a row: `train`, `dev` or `test`."""
    positions = _split_range(_MACCROBAT_POSITIONS, split, "maccrobat")
    with open_folder(_located(data_dir, "maccrobat")) as folder:
        for position, name in enumerate(name for name in folder.names() if name.endswith(".ann")):
            if position % 10 not in positions:
                continue
            document = read_standoff(folder, name)
            spans = [
                span_of(entity, ("POLARITY", "NEG") in document.attributes[key])
                for key, entity in document.in_order()
                if entity.label in labels
                and ("POLARITY", "MAYBE_NEG") not in document.attributes[key]
            ]
            yield {"id": Path(name).stem, "text": document.text, "spans": spans}


def read_chia(data_dir: str | Path, *, keep_exemptions: bool = False) -> Iterator[Row]:
    """Chia, one criteria list a row, without the mentions that "except" and its like negate."""
    with open_folder(_located(data_dir, "chia/chia_with_scope.zip")) as folder:
        for name in (name for name in folder.names() if name.endswith(".ann")):
            # One Visit annotation, which is not used here, misquotes its text.
            document = read_standoff(folder, name, ignore={"Visit"})
            cues, spans = document.negation_cues(), []
            for key, entity in document.in_order():
                cue = cues.get(key)
                exempt = cue and _CHIA_EXEMPTION.search(document.text[cue.start : cue.end])
                if entity.label in _CHIA_LABELS and (keep_exemptions or not exempt):
                    spans.append(span_of(entity, cue is not None, cue))
            yield {"id": Path(name).stem, "text": document.text, "spans": spans}


def chia_trials(rows: Iterable[Row], digits: Container[int]) -> list[Row]:
    """Chia has no split, so we part it by the last digit of a trial's number."""
    return [row for row in rows if int(row["id"][3:11]) % 10 in digits]


def split_chia(data_dir: str | Path) -> tuple[list[Row], list[Row]]:
    """Its trials for training, and a tenth for development."""
    rows = list(read_chia(data_dir))
    return chia_trials(rows, range(1, 10)), chia_trials(rows, [0])


def read_e3c(data_dir: str | Path, language: str, *, findings: bool = False) -> Iterator[Row]:
    """E3C's case reports in `es`, `fr` or `it`, with their events. They are not for training.

    An event is a head word. With `findings`, the mentions are the clinical entities that hold
    events of one polarity.
    """
    if language not in E3C_LANGUAGES:
        raise NegnapError(f"E3C has no {language!r}. Choose from {', '.join(E3C_LANGUAGES)}.")
    for path in sorted(_located(data_dir, f"e3c/{language}").glob("*.xml")):
        root = read_xml(path)
        text = root.find("{*}Sofa").get("sofaString")
        # UIMA counts UTF-16 units.
        units = accumulate((1 + (character > "\uffff") for character in text), initial=0)
        offsets = {str(unit): offset for offset, unit in enumerate(units)}
        marked = {
            tag: sorted(
                (offsets[e.get("begin")], offsets[e.get("end")], e.get("polarity") == "NEG")
                for e in root.iter("{*}" + tag)
            )
            for tag in ("EVENT", "CLINENTITY")
        }
        tag, spans = "CLINENTITY" if findings else "EVENT", []
        for start, end, own in dict.fromkeys(marked[tag]):
            inside = {negated for a, b, negated in marked["EVENT"] if start <= a and b <= end}
            if start < end and len(polarity := inside if findings else {own}) == 1:
                spans.append({"start": start, "end": end, "label": tag, "negated": polarity.pop()})
        yield {"id": path.stem, "text": text, "spans": spans}


def read_nubes(data_dir: str | Path) -> Iterator[Row]:
    """NUBes, one file of sentences a row. Its only mentions are those in a cue's scope.

    So it measures recall and not precision. Scopes that are no disorder, procedure or substance,
    and hold none, are left out. It is not for training.
    """
    with open_folder(_located(data_dir, "nubes")) as folder:
        for name in (name for name in folder.names() if name.endswith(".ann")):
            document = read_standoff(folder, name)
            scopes = [
                (document.entities[cue], document.entities[scope])
                for relation, cue, scope in document.relations
                if relation in ("Scope", "DiscScope")
            ]
            spans = []
            for _, entity in document.in_order():
                cues = [c for c, s in scopes if s.start <= entity.start and entity.end <= s.end]
                negation = next((cue for cue in cues if cue.label.startswith("Neg")), None)
                if cues and entity.label in _NUBES_LABELS:
                    uncertain = any(cue.label.startswith("Uncert") for cue in cues)
                    spans.append(
                        span_of(entity, bool(negation), negation) | {"uncertain": uncertain}
                    )
            yield {"id": Path(name).stem, "text": document.text, "spans": spans}


def read_ct_ebm_sp(data_dir: str | Path) -> Iterator[Row]:
    """CT-EBM-SP's disorders, one Spanish trial report a row. It is not for training."""
    with open_folder(_located(data_dir, "ct-ebm-sp")) as folder:
        for name in (name for name in folder.names() if name.endswith(".ann")):
            document = read_standoff(folder, name)
            spans = []
            for key, entity in document.in_order():
                if entity.label == "DISO":
                    negated = ("Assertion", "Negated") in document.attributes[key]
                    uncertain = ("Assertion", "Speculated") in document.attributes[key]
                    spans.append(span_of(entity, negated) | {"uncertain": uncertain})
            yield {"id": Path(name).stem, "text": document.text, "spans": spans}


def read_openi(data_dir: str | Path) -> Iterator[Row]:
    """Open-I's reports, reserved ones too, each with its index terms in `problems`.

    A report with no finding has ["normal"], and one that was not indexed has ["No Indexing"].
    """
    for row in _joined_notes(data_dir, "openi", keep=["Problems"]):
        problems = (problem.strip() for problem in row.pop("kept")["Problems"].split(";"))
        yield {**row, "problems": list(dict.fromkeys(filter(None, problems)))}


def _joined_notes(data_dir: str | Path, name: str, keep: Sequence[str] = ()) -> Iterator[Row]:
    relative, columns = _NOTE_FILES[name]
    # As they are, since labels and the reserved notes go by the text's hash.
    rows = read_rows(_located(data_dir, relative), text_column=columns, keep=keep, as_is=True)
    for parts in zip(*[rows] * len(columns), strict=True):
        if text := "\n".join(part["text"] for part in parts if part["text"].strip()):
            kept = {"kept": parts[0]["kept"]} if keep else {}
            yield {"id": f"{name}-{parts[0]['id']}", "text": text, **kept}


def is_reserved(text: str) -> bool:
    """Whether a note is among the eighth that is kept for evaluation, and never trained on."""
    return hashlib.sha1(text.encode()).hexdigest()[0] in "01"


def read_notes(data_dir: str | Path, name: str, *, with_reserved: bool = False) -> Iterator[Row]:
    """Unlabelled notes: `mtsamples`, without repeats, `aci-bench` or `openi`."""
    if name not in _NOTE_FILES:
        raise NegnapError(f"There are no notes {name!r}. Choose from {', '.join(_NOTE_FILES)}.")
    seen = set()
    for row in _joined_notes(data_dir, name):
        if row["text"] not in seen and (with_reserved or not is_reserved(row["text"])):
            yield row
        if name == "mtsamples":
            seen.add(row["text"])
