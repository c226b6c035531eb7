"""Penn Treebank tags as Universal Dependencies tags."""

_PENN_TAGS_BY_UNIVERSAL = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "DET": "DT PDT WDT PRP$ WP$",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS TO",
    "PRON": "EX PRP WP",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' -LRB- -RRB- HYPH NFP",
    "SCONJ": "",
    "SYM": "SYM $ #",
    "VERB": "VB VBD VBG VBN VBP VBZ",
}
_UNIVERSAL_BY_TAG = {
    tag: universal
    for universal, penn_tags in _PENN_TAGS_BY_UNIVERSAL.items()
    for tag in [universal, *penn_tags.split()]
}


def universal_tag(tag: str) -> str:
    """Give the universal tag for a part of speech, or "X" if it is unknown.

    tag: A Penn Treebank tag. One that is universal already stays as it is.
    """
    return _UNIVERSAL_BY_TAG.get(tag, "X")
