"""One negation system in its own process and environment. Reads a job on standard input.

This file imports only spaCy and the system under test, so that every environment can run it.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

from wasabi import MarkdownRenderer

ROOT = Path(__file__).parent.parent
OURS, ASSERTION, SCOPE = "negation_classifier", "assertion_classifier", "negation_scope"
COMMAND, TOKENIZER = "negnap annotate --terms", "tokenizer and terms alone"
NEGSPACY, MEDSPACY, EDSNLP = "negspacy", "medspaCy, sentencizer", "EDS-NLP"
MEDSPACY_LOAD, MEDSPACY_SECTIONS = "medspacy.load()", "medspaCy, sections"
CLINLP, TRANSFORMER = "clinlp", "roberta-base with markers"
WARM_UP_NOTES = 10
ATTRIBUTES = ("negated", "uncertain", "hypothetical", "historical", "family")


def ask(system: str, **job: Any) -> Any:
    """A job has `rows` to label at their own spans, or `texts` and `terms` to be timed on.

    Ours are timed in the environment that has no PyTorch.
    """
    python = Path(sys.executable)
    if rival := re.search("negspacy|medspacy|edsnlp|clinlp", system.lower().replace("-", "")):
        python = ROOT / f".venv-{rival[0]}/bin/python"
    elif "texts" in job and system != TRANSFORMER:
        python = ROOT / ".venv-inference/bin/python"
    if not python.exists():
        sys.exit(f"{python} is missing. Run `make {python.parts[-3]}/.ready`.")
    result = subprocess.run(
        [python, __file__, system], input=json.dumps(job), capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(f"{system} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def build(system: str, language: str = "en") -> Any:
    """The pipeline, less its mention finder. Each sets medspaCy's `is_negated`, and its like."""
    import spacy

    if system in (MEDSPACY_LOAD, MEDSPACY_SECTIONS):
        import medspacy
        from loguru import logger

        logger.remove()  # Its sentence splitter logs every token.
        nlp = medspacy.load(medspacy_enable=["medspacy_pyrush", "medspacy_context"])
        if system == MEDSPACY_SECTIONS:
            nlp.add_pipe("medspacy_sectionizer")
        return nlp
    if system in (EDSNLP, CLINLP):
        return _edsnlp() if system == EDSNLP else _clinlp()
    nlp = spacy.blank(language)
    if system == NEGSPACY:
        import negspacy.negation  # noqa: F401 (registers the factory)
        from negspacy.termsets import termset

        nlp.add_pipe("sentencizer")
        cues = {"neg_termset": termset(f"{language}_clinical").get_patterns()}
        nlp.add_pipe("negex", config={"extension_name": "is_negated", **cues})
    elif system == MEDSPACY:
        import medspacy  # noqa: F811 (registers the factory)

        nlp.add_pipe("sentencizer")
        nlp.add_pipe("medspacy_context")
    elif system == TRANSFORMER:
        # Its head is untrained, which changes no time. With no cues, each mention takes one pass.
        model = {
            "@architectures": "spacy_negnap.MarkerClassifier.v1",
            "encoder": "FacebookAI/roberta-base",
        }
        every_mention = {"gate": False, "default_cues": False, "extension_name": "is_negated"}
        nlp.add_pipe(OURS, config={"model": model, **every_mention})
    elif system != TOKENIZER:
        names = {OURS: {"extension_name": "is_negated"}, ASSERTION: {"extension_prefix": "is_"}}
        nlp.add_pipe(system, config=names.get(system, {}))
    return nlp


def _edsnlp() -> Any:
    """Its one qualifier for doubts and conditions is taken as `uncertain`."""
    import spacy

    nlp = spacy.blank("eds")
    for name in ("normalizer", "sentences", "sections", "negation", "hypothesis"):
        nlp.add_pipe(f"eds.{name}")
    for name in ("family", "history"):
        nlp.add_pipe(f"eds.{name}", config={"use_sections": True})
    names = {"negated": "negation", "uncertain": "hypothesis", "historical": "history"}
    for ours, theirs in (names | {"family": "family"}).items():
        spacy.tokens.Span.set_extension(f"is_{ours}", getter=attrgetter(f"_.{theirs}"))
    return nlp


def _clinlp() -> Any:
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


def label_rows(
    system: str, rows: list[dict[str, Any]], language: str = "en"
) -> list[list[dict[str, bool]]]:
    """Each mention is widened to whole tokens. Those that then overlap take turns."""
    nlp = build(system, language)
    if system in (OURS, ASSERTION):
        items = [(row["text"], [(s["start"], s["end"]) for s in row["spans"]]) for row in rows]
        return [
            [{name: made.holds for name, made in mention.decisions.items()} for mention in found]
            for found in nlp.get_pipe(system).decide(items)
        ]
    results = []
    for row in rows:
        labels: dict[int, dict[str, bool]] = {}
        while len(labels) < len(row["spans"]):
            doc, taken, chosen = nlp.make_doc(row["text"]), set(), {}
            for index, given in enumerate(row["spans"]):
                span = doc.char_span(given["start"], given["end"], "X", alignment_mode="expand")
                if index not in labels and taken.isdisjoint(tokens := range(span.start, span.end)):
                    taken.update(tokens)
                    chosen[span.start] = index, span
            doc.ents = [span for _, span in chosen.values()]
            if system == CLINLP:  # It reads a span group.
                doc.spans["ents"] = doc.ents
            for entity in nlp(doc).ents:
                found = {a: bool(getattr(entity._, f"is_{a}", False)) for a in ATTRIBUTES}
                labels[chosen[entity.start][0]] = found
        results.append([labels[index] for index in range(len(labels))])
    return results


def _runner(system: str, terms: list[str], folder: Path) -> Callable[[list[str]], Any]:
    """A function from texts to results, as a user would get them."""
    if system == COMMAND:
        from spacy_negnap.cli import main

        (folder / "terms.txt").write_text("\n".join(terms))

        def annotate(texts: list[str]) -> None:
            notes, output = folder / "notes.jsonl", folder / f"{len(texts)}.csv"
            notes.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
            assert not main(["annotate", str(notes), f"--terms={folder}/terms.txt", f"-o{output}"])

        return annotate
    nlp = build(system)
    ruler = nlp.add_pipe("entity_ruler", first=True, config={"phrase_matcher_attr": "LOWER"})
    with nlp.select_pipes(enable="entity_ruler"):
        ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])
    if system in (SCOPE, TOKENIZER):
        return lambda texts: [getattr(doc._, "negations", None) and 1 for doc in nlp.pipe(texts)]
    return lambda texts: [entity._.is_negated for doc in nlp.pipe(texts) for entity in doc.ents]


def time_texts(system: str, texts: list[str], terms: list[str], cores: int) -> dict[str, float]:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    import spacy  # noqa: F401 (the clock starts after this import)

    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = _runner(system, terms, Path(folder))
        run(["No fever."])
        first_result = time.perf_counter() - started
        # These are not timed: what is built at first use is no part of a long run's speed.
        run(texts[:WARM_UP_NOTES])
        started, cpu_started = time.perf_counter(), time.process_time()
        run(texts[WARM_UP_NOTES:])
    return {
        "first_result": first_result,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu_started,
        "peak_mb": peak_megabytes(),
    }


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would count the parent's memory before the exec.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def table(header: list[str], rows: list[list[Any]]) -> str:
    return MarkdownRenderer().table([list(map(str, row)) for row in rows], header) + "\n"


if __name__ == "__main__":
    job = json.load(sys.stdin)
    print(json.dumps((label_rows if "rows" in job else time_texts)(sys.argv[1], **job)))
