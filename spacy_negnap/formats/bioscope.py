"""BioScope XML, in which each scope is an `xcope` element round its words and its `cue`.

<sentence>It is <xcope id="a"><cue type="negation" ref="a">not</cue> bound</xcope>.</sentence>
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..lang import DEFAULT_LANGUAGE
from ..types import Cells, NegationCells, Range, Sentence
from .sources import read_text

if TYPE_CHECKING:
    from lxml.etree import _Element as XmlElement
    from spacy.language import Language


def read_xml(path: str | Path) -> "XmlElement":
    """Parse an XML file with lxml, which keeps line numbers. Nothing outside the file is read.

    path: The file. If its XML is broken, `InputError` is raised.
    RETURNS: The root element.
    """
    from lxml import etree

    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
    try:
        return etree.fromstring(read_text(path).encode(), parser)
    except etree.XMLSyntaxError as error:
        place = f"line {error.lineno}"
        raise InputError(path, place, "the XML is broken", "Repair it there.") from None


def read_bioscope(path: str | Path) -> list[Sentence]:
    """Read the negations, and not the speculations. As in *SEM, a scope does not include its cue.

    path: A BioScope XML file.
    RETURNS: The sentences. Their words are those of spaCy's tokenizer, split again where a cue or
        a scope starts or ends inside one.
    """
    import spacy

    nlp = spacy.blank(DEFAULT_LANGUAGE)
    sentences = []
    document_number = 0
    sentence_number = 0
    for element in read_xml(path).iter("Document", "sentence"):
        if element.tag == "Document":
            document_number += 1
            sentence_number = 0
        elif "".join(element.itertext()).strip():
            words, negations = _words_and_negations(element, nlp, path)
            document = f"document{document_number}"
            number = str(sentence_number)
            sentences.append(Sentence(words, negations, document=document, number=number))
            sentence_number += 1
    if not sentences:
        raise InputError(path, None, "there is no <sentence> element", "Give a BioScope file.")
    return sentences


def split_by_document(sentences: Sequence[Sentence]) -> dict[str, list[Sentence]]:
    """Split a corpus into "train", "dev" and "test", keeping each document's sentences together.

    sentences: The corpus in its file's order. Of every ten documents, the first goes to dev, the
        next two to test, and the other seven to train.
    """
    splits: dict[str, list[Sentence]] = {"train": [], "dev": [], "test": []}
    positions: dict[str, int] = {}
    for sentence in sentences:
        position = positions.setdefault(sentence.document, len(positions))
        if position % 10 == 0:
            splits["dev"].append(sentence)
        elif position % 10 in (1, 2):
            splits["test"].append(sentence)
        else:
            splits["train"].append(sentence)
    return splits


def _words_and_negations(
    sentence: "XmlElement", nlp: "Language", path: str | Path
) -> tuple[list[str], list[NegationCells]]:
    text = "".join(sentence.itertext())
    elements = list(_elements_with_ranges(sentence))
    scopes = {element.get("id"): extent for element, extent in elements if element.tag == "xcope"}
    cues = _cues_by_scope(elements, scopes, text, path)

    edges: set[int] = set()
    for token in nlp.tokenizer(text):
        edges.update((token.idx, token.idx + len(token)))
    for scope_id, cue_ranges in cues.items():
        edges.update(scopes[scope_id], *cue_ranges)
    words = []
    word_starts = []
    for start, end in pairwise(sorted(edges)):
        if word := text[start:end].strip():
            words.append(word)
            word_starts.append(start)

    def words_inside(ranges: list[Range]) -> Cells:
        return {
            index: words[index]
            for index, word_start in enumerate(word_starts)
            if any(start <= word_start < end for start, end in ranges)
        }

    negations = []
    for scope_id, cue_ranges in cues.items():
        cue = words_inside(cue_ranges)
        scope_with_cue = words_inside([scopes[scope_id]])
        scope = {index: word for index, word in scope_with_cue.items() if index not in cue}
        negations.append(NegationCells(cue, scope))
    return words, negations


def _elements_with_ranges(
    parent: "XmlElement", start: int = 0
) -> Iterator[tuple["XmlElement", Range]]:
    """Yield each element below `parent`, with the characters that it covers."""
    start += len(parent.text or "")
    for element in parent:
        end = start + len("".join(element.itertext()))
        yield from _elements_with_ranges(element, start)
        yield element, (start, end)
        start = end + len(element.tail or "")


def _cues_by_scope(
    elements: list[tuple["XmlElement", Range]],
    scopes: dict[str, Range],
    text: str,
    path: str | Path,
) -> dict[str, list[Range]]:
    """Check a sentence's negation cues, and list the parts of each under the id of its scope."""
    cues: dict[str, list[Range]] = {}
    for element, (start, end) in elements:
        place = f"line {element.sourceline}"
        if element.tag == "sentence":
            raise InputError(path, place, "a sentence starts inside another", "Close the first.")
        if element.tag != "cue" or element.get("type") != "negation":
            continue
        if not text[start:end].strip():
            raise InputError(path, place, "a cue is empty", "Put its words inside the element.")
        if element.get("ref", "") not in scopes:
            problem = "a cue's ref is not the id of an xcope in its sentence"
            raise InputError(path, place, problem, "Correct the ref.")
        cues.setdefault(element.get("ref"), []).append((start, end))
    return cues
