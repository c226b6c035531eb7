"""Cut a multilingual encoder down to a size that can be bundled: fewer layers and fewer pieces.

The new tokenizer folds its text, which means that it drops case and accents. Pieces that fold to
the same text become one piece, and of those only the most useful are kept.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from ..errors import NegnapError
from ..lang import DEFAULT_LANGUAGE
from ..ml.encoder.backbone import Encoder
from ..ml.encoder.onnx_graph import WORDS
from ..ml.encoder.wordpieces import Wordpieces
from ..ml.mention.one_pass import OnePassNetwork
from ..types import Row

_WORD_START = "▁"
# These open the new vocabulary, so a special piece's index here is its id.
_SPECIAL = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
# Notes are typed in capitals and without accents, so the model is shown neither case nor accents.
_FOLD = normalizers.Sequence(
    [
        normalizers.NFKD(),
        normalizers.BertNormalizer(handle_chinese_chars=False, strip_accents=True),
        normalizers.Replace("œ", "oe"),
        normalizers.Replace("ß", "ss"),
    ]
)
# A Unicode name such as "LATIN SMALL LETTER K WITH HOOK", whose plain letter is K.
_LATIN_LETTER_NAME = re.compile(
    r"LATIN (?:SMALL |CAPITAL )?LETTER(?:(?: \w\w+)* (?P<plain>[A-Z])\b)?"
)
# Unicode's first two planes, which hold all its Latin letters.
_CODE_POINTS = range(0x20000)
# Latin letters, the Greek ones of drugs and units, and punctuation.
_KEPT_PIECE = re.compile(r"▁?(?:[!-~¡-ʯ]*|[α-ω‐-⁞←-↓≤≥])")
# Added to a piece's score, when choosing, if every trigram of the piece is in the corpus.
_FAMILIAR_BONUS = 4.0
_SCORE_OF_ADDED_LETTER = -25.0


class _Piece(NamedTuple):
    """A piece of the new vocabulary.

    text: The piece, folded.
    score: Its log-probability in the unigram model.
    source_id: The id of the source's piece whose embedding it takes over.
    """

    text: str
    score: float
    source_id: int


class _Spelling(NamedTuple):
    """One of the source's pieces that fold to the same text. The greatest tuple is the likeliest.

    uses: How often the corpus has the piece.
    has_corpus_letters: Whether the corpus has each of its letters. Without this test, Vietnamese
        words would stand for Spanish ones.
    score: Its log-probability in the source.
    source_id: Its id in the source.
    """

    uses: int
    has_corpus_letters: bool
    score: float
    source_id: int


def cut_network(name: str, rows: Sequence[Row], *, layers: int, pieces: int) -> OnePassNetwork:
    """Make an untrained network on a cut-down copy of a multilingual encoder.

    name: The Hugging Face name or folder of the source, an encoder with XLM-R's tokenizer.
    rows: The corpus that the network is for. Its texts help to choose the pieces, and the network
        records each row's `language`.
    layers: How many of the source's first layers are kept.
    pieces: How many pieces are kept, besides the special ones and any letters that are added.
    """
    source = OnePassNetwork.from_pretrained(name)
    wordpieces = source.encoder.wordpieces
    tokenizer_model = json.loads(wordpieces.tokenizer_json)["model"]
    if tokenizer_model["type"] != "Unigram":
        raise NegnapError(f"{name} has no unigram tokenizer. Give an encoder with XLM-R's.")

    texts = sorted({row["text"] for row in rows})
    uses: Counter[int] = Counter()
    for text in texts:
        uses.update(wordpieces(text).ids.tolist())
    folded = list(_folded_pieces(tokenizer_model["vocab"], uses))
    kept = _most_useful(folded, texts, pieces)
    special = [_Piece(text, 0.0, wordpieces.token_id(text)) for text in _SPECIAL]
    unknown = special[_SPECIAL.index("<unk>")]
    vocabulary = [*special, *kept, *_missing_letters(kept, unknown)]

    source.encoder.keep_first_layers(layers)
    encoder = _with_vocabulary(source.encoder, vocabulary)
    languages = sorted({row.get("language", DEFAULT_LANGUAGE) for row in rows})
    settings = source.settings | {"languages": languages, "stand_ins": DEFAULT_LANGUAGE}
    return OnePassNetwork(settings, encoder)


def _with_vocabulary(source: Encoder, vocabulary: list[_Piece]) -> Encoder:
    """An encoder with the source's layers, and with a tokenizer and embeddings for new pieces."""
    tensors = source.tensors
    word_table = f"backbone.{WORDS}"
    tensors[word_table] = tensors[word_table][[piece.source_id for piece in vocabulary]]

    config = source.settings["config"] | {"vocab_size": len(vocabulary)}
    # On a CPU, dropout in attention costs more than it helps.
    config["attention_probs_dropout_prob"] = 0.0
    pad_id = _SPECIAL.index("<pad>")
    mask_id = _SPECIAL.index("<mask>")
    settings = source.settings | {"pad_id": pad_id, "mask_id": mask_id, "config": config}
    wordpieces = Wordpieces(_build_tokenizer(vocabulary).to_str(), pad_id, mask_id)
    return Encoder(settings, wordpieces, tensors)


def _folded_pieces(vocabulary: list[tuple[str, float]], uses: Counter[int]) -> Iterator[_Piece]:
    """One piece for all that differ in case or accents, with the embedding of the likeliest."""
    corpus_letters: set[str] = set()
    for source_id in uses:
        text, _ = vocabulary[source_id]
        corpus_letters.update(text.lower())

    spellings_by_folded_text = defaultdict(list)
    for source_id, (text, score) in enumerate(vocabulary):
        folded = _FOLD.normalize_str(text)
        if folded and text not in _SPECIAL and _KEPT_PIECE.fullmatch(folded):
            has_corpus_letters = corpus_letters.issuperset(text.lower())
            spelling = _Spelling(uses[source_id], has_corpus_letters, score, source_id)
            spellings_by_folded_text[folded].append(spelling)

    for folded, spellings in spellings_by_folded_text.items():
        likeliest = max(spellings)
        scores = [
            spelling.score
            for spelling in spellings
            if spelling.has_corpus_letters == likeliest.has_corpus_letters
        ]
        # The new piece is as probable as those spellings together.
        yield _Piece(folded, round(float(np.logaddexp.reduce(scores)), 2), likeliest.source_id)


def _most_useful(pieces: list[_Piece], texts: list[str], count: int) -> list[_Piece]:
    """Choose single letters and the pieces of the texts, and then frequent pieces like them."""
    special = [_Piece(text, 0.0, 0) for text in _SPECIAL]
    tokenizer = _build_tokenizer([*special, *pieces])
    words = {word for text in texts for word in _FOLD.normalize_str(text).split()}
    in_texts = set(tokenizer.encode(" ".join(words)).tokens)
    known_trigrams = {trigram for word in words for trigram in _trigrams(_WORD_START + word)}

    def usefulness(piece: _Piece) -> tuple[bool, float]:
        is_needed = piece.text in in_texts or len(piece.text.lstrip(_WORD_START)) <= 1
        if known_trigrams.issuperset(_trigrams(piece.text)):
            return is_needed, piece.score + _FAMILIAR_BONUS
        return is_needed, piece.score

    return sorted(pieces, key=usefulness, reverse=True)[:count]


def _trigrams(text: str) -> Iterable[str]:
    return (text[start : start + 3] for start in range(len(text) - 2))


def _missing_letters(pieces: list[_Piece], unknown: _Piece) -> Iterator[_Piece]:
    """A piece for each Latin letter that has none, with the embedding of its plain letter."""
    pieces_by_text = {piece.text: piece for piece in pieces}
    for letter in _folded_latin_letters():
        if letter not in pieces_by_text:
            similar = pieces_by_text.get(_plain_letter(letter), unknown)
            pieces_by_text[letter] = _Piece(letter, _SCORE_OF_ADDED_LETTER, similar.source_id)
            yield pieces_by_text[letter]


def _folded_latin_letters() -> Iterator[str]:
    for code_point in _CODE_POINTS:
        character = chr(code_point)
        if _LATIN_LETTER_NAME.match(unicodedata.name(character, "")):
            # A ligature folds to several letters.
            yield from _FOLD.normalize_str(character)


def _plain_letter(letter: str) -> str:
    """The letter from a to z that is in a letter's Unicode name, or "" if there is none."""
    name = _LATIN_LETTER_NAME.match(unicodedata.name(letter, ""))
    if name and name["plain"]:
        return name["plain"].lower()
    return ""


def _build_tokenizer(pieces: list[_Piece]) -> Tokenizer:
    vocabulary = [(piece.text, piece.score) for piece in pieces]
    model = models.Unigram(vocabulary, unk_id=_SPECIAL.index("<unk>"), byte_fallback=False)
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = _FOLD
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.WhitespaceSplit(),
            pre_tokenizers.Metaspace(),
            # With ">" split off, no text in a note can be read as a special piece such as "<s>".
            pre_tokenizers.Split(">", "isolated"),
        ]
    )
    ends = [(text, _SPECIAL.index(text)) for text in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return tokenizer
