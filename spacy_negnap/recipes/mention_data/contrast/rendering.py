"""Turn an expanded template into plain markup.

Templates add four things to the markup of `spacy_negnap.formats.markup`:

    {?x}          negated in the first row of a pair and affirmed in the second; `{!x}` the reverse
    {NH:x}        `{NH|x}`, since a bar separates a template's choices
    {-a‹ or ›b}   text in `‹›` is left out of the mention, so this is `{-a} or {-b}`
    %is           a verb that agrees with the mention before it: %is %was %has %does
"""

import re

_MENTION = re.compile(r"\{(?P<sign>[-+?!]|[PNUIHF]+[:|])(?P<words>[^{}]*?)(?P<cue_follows>>?)\}")
_VERB = re.compile(r"%(?P<singular>is|was|has|does)")
_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have", "does": "do"}
_PLURAL_NOUN = re.compile(r"(?<![sui])(?<!diabete)(?<!ascite)(?<!herpe)(?<!shingle)s$|ae$")
# Each of these two matches as far as the first letter, past any marks.
_SENTENCE_START = re.compile(r"(?:^|[a-z}»]{3}\. )(?:\{[-+]|\{[A-Z]+\||«)*[a-z]")
_LINE_START = re.compile(r"\n(?:\{[A-Z]+\||[^a-zA-Z\n])*[a-z](?=[a-z])")


def render(expanded: str, *, first: bool) -> str:
    """Turn one text of a pair into markup that `parse_markup` reads.

    expanded: One of the two texts that `Expansion` gave.
    first: Whether it is the first of the two.
    """
    markup = _MENTION.sub(lambda mention: _render_mention(mention, first=first), expanded)
    return _VERB.sub(_agreeing_verb, markup)


def _render_mention(mention: re.Match[str], *, first: bool) -> str:
    sign = _markup_sign(mention["sign"], first=first)
    is_negated = sign.startswith(("-", "N"))
    closing = ">}" if mention["cue_follows"] and is_negated else "}"
    rendered = ""
    # The parts are inside the mention and outside it by turns.
    for index, part in enumerate(re.split("[‹›]", mention["words"])):
        if part and index % 2 == 0:
            rendered += "{" + sign + part + closing
        else:
            rendered += part
    return rendered


def _markup_sign(sign: str, *, first: bool) -> str:
    if sign == "?":
        return "-" if first else "+"
    if sign == "!":
        return "+" if first else "-"
    return sign.replace(":", "|")


def _agreeing_verb(verb: re.Match[str]) -> str:
    mentions_before = list(_MENTION.finditer(verb.string[: verb.start()]))
    if mentions_before:
        head, _, _ = mentions_before[-1]["words"].partition(" of ")
        if _PLURAL_NOUN.search(head):
            return _PLURAL_VERBS[verb["singular"]]
    return verb["singular"]


def capitalise(markup: str, *, lines: bool) -> str:
    """Start each sentence with a capital letter.

    markup: What `render` gave.
    lines: Whether each line gets a capital too.
    """
    markup = _SENTENCE_START.sub(_with_last_letter_capital, markup)
    if lines:
        markup = _LINE_START.sub(_with_last_letter_capital, markup)
    return markup


def _with_last_letter_capital(match: re.Match[str]) -> str:
    text = match.group()
    return text[:-1] + text[-1].upper()
