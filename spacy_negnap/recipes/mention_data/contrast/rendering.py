"""Turn an expanded template into plain markup.

Templates add four things to the markup of `spacy_negnap.formats.markup`:

    {?x}          negated in the first row of a pair and affirmed in the second; `{!x}` the reverse
    {NH:x}        `{NH|x}`, since a bar parts a template's choices
    {-a‹ or ›b}   text in `‹›` is left out of the mention, so this is `{-a} or {-b}`
    %is           a verb that agrees with the mention before it: %is %was %has %does
"""

import re

_MENTION = re.compile(r"\{([-+?!]|[PNUIHF]+[:|])([^{}]*?)(>?)\}")
_VERB = re.compile(r"%(is|was|has|does)")
_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have", "does": "do"}
_PLURAL_NOUN = re.compile(r"(?<![sui])(?<!diabete)(?<!ascite)(?<!herpe)(?<!shingle)s$|ae$")
_SENTENCE_START = re.compile(r"(?:^|[a-z}»]{3}\. )(?:\{[-+]|\{[A-Z]+\||«)*[a-z]")
_LINE_START = re.compile(r"\n(?:\{[A-Z]+\||[^a-zA-Z\n])*[a-z](?=[a-z])")


def render(expanded: str, *, first: bool) -> str:
    signs = {"?": "-" if first else "+", "!": "+" if first else "-"}

    def mentions(match: re.Match[str]) -> str:
        sign = signs.get(match[1], match[1].replace(":", "|"))
        close = ">}" if match[3] and sign[0] in "-N" else "}"
        pieces = re.split("[‹›]", match[2])
        pieces[::2] = [piece and f"{{{sign}{piece}{close}" for piece in pieces[::2]]
        return "".join(pieces)

    return _VERB.sub(_agree, _MENTION.sub(mentions, expanded))


def _agree(verb: re.Match[str]) -> str:
    subjects = _MENTION.findall(verb.string[: verb.start()])
    plural = subjects and _PLURAL_NOUN.search(subjects[-1][1].partition(" of ")[0])
    return _PLURAL_VERBS[verb[1]] if plural else verb[1]


def capitalise(markup: str, *, lines: bool) -> str:
    for start in (_SENTENCE_START, _LINE_START) if lines else (_SENTENCE_START,):
        markup = start.sub(lambda match: match[0][:-1] + match[0][-1].upper(), markup)
    return markup
