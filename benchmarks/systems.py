"""What the benchmarks share: the systems that they compare, and their tables and arguments.

`ask` runs this file as a script, so that a system has its own process and environment. The script
reads a job on standard input and prints the result as JSON. It imports only spaCy and the system
under test, so that every environment can run it.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wasabi import MarkdownRenderer

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

ROOT = Path(__file__).parent.parent
CASES = ROOT / "assets/cases"

# The systems, by the names that the tables show. A component's name is that of its factory.
OURS = "negation_classifier"
ASSERTION = "assertion_classifier"
SCOPE = "negation_scope"
COMMAND = "negnap annotate --terms"
TOKENIZER = "tokenizer and terms alone"
TRANSFORMER = "roberta-base with markers"
NEGSPACY = "negspacy"
MEDSPACY = "medspaCy, sentencizer"
MEDSPACY_LOAD = "medspacy.load()"
MEDSPACY_SECTIONS = "medspaCy, sections"
EDSNLP = "EDS-NLP"
CLINLP = "clinlp"

# The Makefile makes these.
_ENVIRONMENTS = {
    NEGSPACY: ".venv-negspacy",
    MEDSPACY: ".venv-medspacy",
    MEDSPACY_LOAD: ".venv-medspacy",
    MEDSPACY_SECTIONS: ".venv-medspacy",
    EDSNLP: ".venv-edsnlp",
    CLINLP: ".venv-clinlp",
}
_WITHOUT_PYTORCH = ".venv-inference"

WARM_UP_NOTES = 10
# As in spacy_negnap.types, which the other systems' environments cannot import.
ATTRIBUTES = ("negated", "uncertain", "hypothetical", "historical", "family")

#: What a system says of one mention, by attribute.
Labels = dict[str, bool]


def new_parser(docstring: str) -> argparse.ArgumentParser:
    """Make a parser whose `--help` shows a script's docstring as it is laid out.

    docstring: The script's `__doc__`.
    """
    return argparse.ArgumentParser(
        description=docstring, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def table(header: list[str], rows: list[list[Any]]) -> str:
    """Format a Markdown table, with a blank line after it.

    header: The title of each column.
    rows: The cells of each row. A cell is shown as `str` gives it.
    """
    cells = [[str(cell) for cell in row] for row in rows]
    return MarkdownRenderer().table(cells, header) + "\n"


def peak_megabytes() -> float:
    """The most memory that this process has held so far."""
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would count the parent's memory before the exec.
        kilobytes = status.read_text().partition("VmHWM:")[2].split()[0]
        return int(kilobytes) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def ask(system: str, **job: Any) -> Any:
    """Run a job in a new process, in the system's own environment. Exits if that fails.

    system: One of the names at the top of this file.
    **job: The arguments of `label_rows` if `rows` is among them, or else those of `time_texts`.
    RETURNS: What that function returns.
    """
    python = _python_for(system, is_timed="texts" in job)
    result = subprocess.run(
        [python, __file__, system], input=json.dumps(job), capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(f"{system} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def _python_for(system: str, *, is_timed: bool) -> Path:
    """Our systems are timed in the environment that has no PyTorch, unless they need it."""
    if system in _ENVIRONMENTS:
        environment = _ENVIRONMENTS[system]
    elif is_timed and system != TRANSFORMER:
        environment = _WITHOUT_PYTORCH
    else:
        return Path(sys.executable)
    python = ROOT / environment / "bin/python"
    if not python.exists():
        sys.exit(f"{python} is missing. Run `make {environment}/.ready`.")
    return python


def build(system: str, language: str = "en") -> "Language":
    """Make a system's pipeline in this process, with nothing in it that finds mentions.

    system: One of the names at the top of this file, but not `COMMAND`.
    language: spaCy's code for the language. EDS-NLP, clinlp and `medspacy.load` have their own.
    RETURNS: A pipeline that gives its labels under medspaCy's names, such as `is_negated`.
    """
    import spacy

    if system in (MEDSPACY_LOAD, MEDSPACY_SECTIONS):
        return _load_medspacy(with_sections=system == MEDSPACY_SECTIONS)
    if system == EDSNLP:
        return _build_edsnlp()
    if system == CLINLP:
        return _build_clinlp()
    nlp = spacy.blank(language)
    if system == NEGSPACY:
        import negspacy.negation  # noqa: F401 (registers the factory)
        from negspacy.termsets import termset

        nlp.add_pipe("sentencizer")
        cues = termset(f"{language}_clinical").get_patterns()
        nlp.add_pipe("negex", config={"extension_name": "is_negated", "neg_termset": cues})
    elif system == MEDSPACY:
        import medspacy  # noqa: F401 (registers the factory)

        nlp.add_pipe("sentencizer")
        nlp.add_pipe("medspacy_context")
    elif system == TRANSFORMER:
        # The head is untrained, which changes no time. With no cues, each mention takes one pass.
        config = {
            "model": {
                "@architectures": "spacy_negnap.MarkerClassifier.v1",
                "encoder": "FacebookAI/roberta-base",
            },
            "gate": False,
            "default_cues": False,
            "extension_name": "is_negated",
        }
        nlp.add_pipe(OURS, config=config)
    elif system == OURS:
        nlp.add_pipe(OURS, config={"extension_name": "is_negated"})
    elif system == ASSERTION:
        nlp.add_pipe(ASSERTION, config={"extension_prefix": "is_"})
    elif system != TOKENIZER:
        nlp.add_pipe(system)
    return nlp


def _load_medspacy(*, with_sections: bool) -> "Language":
    import medspacy
    from loguru import logger

    logger.remove()  # medspaCy's sentence splitter logs every token.
    nlp = medspacy.load(medspacy_enable=["medspacy_pyrush", "medspacy_context"])
    if with_sections:
        nlp.add_pipe("medspacy_sectionizer")
    return nlp


def _build_edsnlp() -> "Language":
    """EDS-NLP has one qualifier for both doubts and conditions, which is taken as `uncertain`."""
    import spacy

    nlp = spacy.blank("eds")
    for name in ("normalizer", "sentences", "sections", "negation", "hypothesis"):
        nlp.add_pipe(f"eds.{name}")
    for name in ("family", "history"):
        nlp.add_pipe(f"eds.{name}", config={"use_sections": True})
    qualifiers = {
        "negated": "negation",
        "uncertain": "hypothesis",
        "historical": "history",
        "family": "family",
    }
    for ours, theirs in qualifiers.items():
        spacy.tokens.Span.set_extension(f"is_{ours}", getter=attrgetter(f"_.{theirs}"))
    return nlp


def _build_clinlp() -> "Language":
    import clinlp.ie  # noqa: F401 (registers the factories)
    import spacy

    nlp = spacy.blank("clinlp")
    for name in ("normalizer", "sentencizer"):
        nlp.add_pipe(f"clinlp_{name}")
    nlp.add_pipe("clinlp_context_algorithm", config={"phrase_matcher_attr": "NORM"})
    qualifiers = {
        "negated": {"Presence.Absent"},
        "uncertain": {"Presence.Uncertain"},
        "hypothetical": {"Temporality.Future"},
        "historical": {"Temporality.Historical"},
        "family": {"Experiencer.Family", "Experiencer.Other"},
    }
    for ours, theirs in qualifiers.items():
        spacy.tokens.Span.set_extension(
            f"is_{ours}", getter=lambda span, theirs=theirs: theirs & span._.qualifiers_str
        )
    return nlp


def label_rows(system: str, rows: list[dict[str, Any]], language: str = "en") -> list[list[Labels]]:
    """Label given mentions in this process.

    system: A system that labels mentions, and that this environment has.
    rows: Rows of mention JSONL. Only their texts and offsets are read.
    language: spaCy's code for the rows' language.
    RETURNS: For each row, the labels of each of its spans.
    """
    nlp = build(system, language)
    if system not in (OURS, ASSERTION):
        return [_label_as_entities(system, nlp, row) for row in rows]
    notes = [(row["text"], [(span["start"], span["end"]) for span in row["spans"]]) for row in rows]
    return [
        [_labels_of_decisions(mention.decisions) for mention in mentions]
        for mentions in nlp.get_pipe(system).decide(notes)
    ]


def _labels_of_decisions(decisions: dict[str, Any]) -> Labels:
    return {attribute: decision.holds for attribute, decision in decisions.items()}


def _label_as_entities(system: str, nlp: "Language", row: dict[str, Any]) -> list[Labels]:
    """Entities may not overlap, so the note is read again until each mention has had a turn."""
    waiting = dict(enumerate(row["spans"]))
    labels = {}
    while waiting:
        doc = nlp.make_doc(row["text"])
        entities = _entities_that_fit(doc, waiting)
        doc.ents = list(entities.values())
        if system == CLINLP:  # clinlp reads a span group.
            doc.spans["ents"] = doc.ents
        index_by_token = {entity.start: index for index, entity in entities.items()}
        for entity in nlp(doc).ents:
            index = index_by_token[entity.start]
            labels[index] = {
                name: bool(getattr(entity._, f"is_{name}", False)) for name in ATTRIBUTES
            }
            del waiting[index]
    return [labels[index] for index in range(len(labels))]


def _entities_that_fit(doc: "Doc", mentions: dict[int, dict[str, Any]]) -> dict[int, "Span"]:
    """Each mention widened to whole tokens, less those that then overlap an earlier one."""
    entities = {}
    taken: set[int] = set()
    for index, mention in mentions.items():
        entity = doc.char_span(mention["start"], mention["end"], "X", alignment_mode="expand")
        tokens = range(entity.start, entity.end)
        if taken.isdisjoint(tokens):
            taken.update(tokens)
            entities[index] = entity
    return entities


def time_texts(system: str, texts: list[str], terms: list[str], cores: int) -> dict[str, float]:
    """Time a system from text to results. The process stays limited to `cores` afterwards.

    system: One of the names at the top of this file.
    texts: The notes. The first `WARM_UP_NOTES` are run, but not timed.
    terms: The term list that finds the mentions.
    cores: How many cores the process may use.
    RETURNS: The seconds to the `first_result`, the timed notes' `seconds` and `cpu_seconds`, and
        the process's `peak_mb`.
    """
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    import spacy  # noqa: F401 (the clock starts after this import)

    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        if system == COMMAND:
            run = _command_runner(terms, Path(folder))
        else:
            run = _pipeline_runner(system, terms)
        run(["No fever."])
        first_result = time.perf_counter() - started
        # These are not timed: what is built at first use is no part of a long run's speed.
        run(texts[:WARM_UP_NOTES])
        started = time.perf_counter()
        cpu_started = time.process_time()
        run(texts[WARM_UP_NOTES:])
    return {
        "first_result": first_result,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu_started,
        "peak_mb": peak_megabytes(),
    }


def _command_runner(terms: list[str], folder: Path) -> Callable[[list[str]], None]:
    """A function that saves texts in `folder` and runs `negnap annotate` on them."""
    from spacy_negnap.cli import main

    (folder / "terms.txt").write_text("\n".join(terms))

    def run(texts: list[str]) -> None:
        notes = folder / "notes.jsonl"
        notes.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        output = folder / f"{len(texts)}.csv"
        status = main(["annotate", str(notes), f"--terms={folder}/terms.txt", f"-o{output}"])
        assert status == 0

    return run


def _pipeline_runner(system: str, terms: list[str]) -> Callable[[list[str]], None]:
    """A function that runs texts through a pipeline, and reads the results as a user would."""
    nlp = build(system)
    ruler = nlp.add_pipe("entity_ruler", first=True, config={"phrase_matcher_attr": "LOWER"})
    with nlp.select_pipes(enable="entity_ruler"):
        ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])

    def run(texts: list[str]) -> None:
        for doc in nlp.pipe(texts):
            # Reading a result can run a getter, whose time must count.
            if system == SCOPE:
                _ = doc._.negations
            elif system != TOKENIZER:
                _ = [entity._.is_negated for entity in doc.ents]

    return run


def _main() -> None:
    system = sys.argv[1]
    job = json.load(sys.stdin)
    run_job = label_rows if "rows" in job else time_texts
    print(json.dumps(run_job(system, **job)))


if __name__ == "__main__":
    _main()
