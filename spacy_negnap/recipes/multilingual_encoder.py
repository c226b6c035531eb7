"""Cut a multilingual encoder down to a size that can be bundled: fewer layers and fewer pieces."""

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

_WORD_START = "▁"
_SPECIAL = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
# Notes are typed in capitals and without accents, so the model is never shown either.
_FOLD = normalizers.Sequence(
    [
        normalizers.NFKD(),
        normalizers.BertNormalizer(handle_chinese_chars=False, strip_accents=True),
        normalizers.Replace("œ", "oe"),
        normalizers.Replace("ß", "ss"),
    ]
)
_LATIN_LETTER = re.compile(r"LATIN (?:SMALL |CAPITAL )?LETTER(?:(?: \w\w+)* ([A-Z])\b)?")
# Latin letters, the Greek ones of drugs and units, and punctuation.
_KEPT_PIECE = re.compile(r"▁?(?:[!-~¡-ʯ]*|[α-ω‐-⁞←-↓≤≥])")
# In log-probability, for a piece that looks like the languages of the texts.
_FAMILIAR_BONUS = 4.0
_RAREST = -25.0
# On a CPU it costs more than it helps.
_NO_ATTENTION_DROPOUT = {"attention_probs_dropout_prob": 0.0}


class _Piece(NamedTuple):
    """`row` is that of the embedding which it takes over."""

    text: str
    score: float
    row: int


def cut_network(
    name: str, rows: Sequence[dict[str, str]], *, layers: int, pieces: int
) -> OnePassNetwork:
    """An untrained network for the languages of `rows`, whose texts help to choose the pieces."""
    whole = OnePassNetwork.from_pretrained(name)
    source = json.loads(whole.encoder.wordpieces.tokenizer_json)["model"]
    if source["type"] != "Unigram":
        raise NegnapError(f"{name} has no unigram tokenizer. Give an encoder with XLM-R's.")
    texts = sorted({row["text"] for row in rows})
    used = Counter(i for text in texts for i in whole.encoder.wordpieces(text).ids.tolist())
    kept = _chosen(list(_folded(source["vocab"], used)), texts, pieces)
    special = [_Piece(text, 0.0, whole.encoder.wordpieces.token_id(text)) for text in _SPECIAL]
    vocabulary = [*special, *kept, *_missing_letters(kept, special[_SPECIAL.index("<unk>")])]

    whole.encoder.keep_first_layers(layers)
    tensors = whole.encoder.tensors
    tensors[f"backbone.{WORDS}"] = tensors[f"backbone.{WORDS}"][[p.row for p in vocabulary]]
    ids = {"pad_id": _SPECIAL.index("<pad>"), "mask_id": _SPECIAL.index("<mask>")}
    shape = {"vocab_size": len(vocabulary)} | _NO_ATTENTION_DROPOUT
    settings = whole.encoder.settings | ids | {"config": whole.encoder.settings["config"] | shape}
    encoder = Encoder(settings, Wordpieces(_tokenizer(vocabulary).to_str(), **ids), tensors)
    known = sorted({row.get("language", DEFAULT_LANGUAGE) for row in rows})
    return OnePassNetwork(
        whole.settings | {"languages": known, "stand_ins": DEFAULT_LANGUAGE}, encoder
    )


def _folded(vocabulary: list[tuple[str, float]], used: Counter[int]) -> Iterator[_Piece]:
    """One piece for all that differ in case or accents, with the embedding of the likeliest."""
    letters = {letter for row in used for letter in vocabulary[row][0].lower()}
    variants = defaultdict(list)
    for row, (text, score) in enumerate(vocabulary):
        folded = _FOLD.normalize_str(text)
        if folded and text not in _SPECIAL and _KEPT_PIECE.fullmatch(folded):
            # Without the second test, Vietnamese words would stand for Spanish ones.
            variants[folded].append((used[row], letters.issuperset(text.lower()), score, row))
    for text, found in variants.items():
        likeliest = max(found)
        scores = [score for _, is_ours, score, _ in found if is_ours == likeliest[1]]
        yield _Piece(text, round(float(np.logaddexp.reduce(scores)), 2), likeliest[-1])


def _chosen(pieces: list[_Piece], texts: list[str], count: int) -> list[_Piece]:
    """Single letters and what the texts need, and then the frequent ones that look like them."""
    tokenizer = _tokenizer([*(_Piece(text, 0.0, 0) for text in _SPECIAL), *pieces])
    words = {word for text in texts for word in _FOLD.normalize_str(text).split()}
    needed = set(tokenizer.encode(" ".join(words)).tokens)
    seen = {trigram for word in words for trigram in _trigrams(_WORD_START + word)}

    def worth(piece: _Piece) -> tuple[bool, float]:
        is_needed = piece.text in needed or len(piece.text.lstrip(_WORD_START)) <= 1
        return is_needed, piece.score + _FAMILIAR_BONUS * seen.issuperset(_trigrams(piece.text))

    return sorted(pieces, key=worth, reverse=True)[:count]


def _trigrams(text: str) -> Iterable[str]:
    return (text[start : start + 3] for start in range(len(text) - 2))


def _missing_letters(pieces: list[_Piece], unknown: _Piece) -> Iterator[_Piece]:
    """Latin letters that the source lacks, each read as the plain letter in its Unicode name."""
    known = {piece.text: piece for piece in pieces}
    for code in range(0x20000):
        if _LATIN_LETTER.match(unicodedata.name(chr(code), "")):
            for letter in _FOLD.normalize_str(chr(code)):
                if letter not in known:
                    name = _LATIN_LETTER.match(unicodedata.name(letter, ""))
                    like = known.get(name[1].lower() if name and name[1] else "", unknown)
                    known[letter] = _Piece(letter, _RAREST, like.row)
                    yield known[letter]


def _tokenizer(pieces: list[_Piece]) -> Tokenizer:
    vocabulary = [(piece.text, piece.score) for piece in pieces]
    tokenizer = Tokenizer(models.Unigram(vocabulary, _SPECIAL.index("<unk>"), False))
    tokenizer.normalizer = _FOLD
    # Apart from its neighbours, ">" can never be the end of a special piece such as "<s>".
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.WhitespaceSplit(),
            pre_tokenizers.Metaspace(),
            pre_tokenizers.Split(">", "isolated"),
        ]
    )
    ends = [(text, _SPECIAL.index(text)) for text in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return tokenizer
