"""Finding the elements of HTML that are hidden or struck out, by their tags or by CSS."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_HIDING_TAGS = ("s", "strike", "del", "template")
# Elements with the `hidden` attribute, and the options that were not chosen in a drop-down list.
_HIDDEN_BY_ATTRIBUTE = "//*[@hidden] | //select[.//option[@selected]]//option[not(@selected)]"
# For each CSS property, a pattern for the values that hide an element or strike it out.
_HIDING_STYLES = {
    "display": "none",
    "visibility": "hidden|collapse",
    "mso-hide": "all",
    "opacity": r"0(\.0*)?%?",
    "text-decoration": r".*\bline-through\b.*",
    "text-decoration-line": r".*\bline-through\b.*",
}
# The parts of a style sheet that have no effect on a screen.
_IGNORED_CSS = re.compile(
    r"/\*.*?\*/|<!--|-->"  # comments
    r"|@[^{};]*;"  # @import "a.css";
    r"|@media(?!\s+(?:screen|all)\s*\{)[^{}]*\{(?:[^{}]*\{[^{}]*\})*\s*\}",  # @media print {p {}}
    re.DOTALL,
)


class _StyleRule(NamedTuple):
    specificity: tuple[int, int, int]
    elements: list["HtmlElement"]
    declarations: dict[str, str]


def hidden_elements(tree: "HtmlElement") -> Iterator["HtmlElement"]:
    """Yield the elements that a browser would hide or strike out. One may come more than once.

    tree: The root of a parsed page, whose own style sheets are applied.
    """
    yield from tree.iter(*_HIDING_TAGS)
    yield from tree.xpath(_HIDDEN_BY_ATTRIBUTE)
    styles: dict[HtmlElement, dict[str, str]] = defaultdict(dict)
    # Later values override earlier ones: the more specific rules, and then an element's own style.
    for rule in sorted(_style_rules(tree), key=lambda rule: rule.specificity):
        for element in rule.elements:
            styles[element].update(rule.declarations)
    for element in tree.xpath("//*[@style]"):
        styles[element].update(_relevant_declarations(element.get("style")))
    for element, style in styles.items():
        is_hidden = any(re.fullmatch(_HIDING_STYLES[name], value) for name, value in style.items())
        # A page that hides all of itself is shown by a script.
        if is_hidden and element.tag not in ("html", "body"):
            yield element


def _style_rules(tree: "HtmlElement") -> list[_StyleRule]:
    """The rules of the page's style sheets that could hide something, in the page's order."""
    import cssselect

    sheets = [sheet for sheet in tree.iter("style") if sheet.get("media", "").lower() != "print"]
    css = _IGNORED_CSS.sub("", "\n".join(sheet.text or "" for sheet in sheets))
    rules = []
    for rule_text in css.split("}"):
        before_body, _, body = rule_text.rpartition("{")
        declarations = _relevant_declarations(body)
        if not declarations:
            continue
        selectors = before_body.split("{")[-1]  # without any "@media screen {" before them
        try:
            for selector in cssselect.parse(selectors):
                if not selector.pseudo_element:
                    path = cssselect.HTMLTranslator().selector_to_xpath(selector)
                    rules.append(_StyleRule(selector.specificity(), tree.xpath(path), declarations))
        except cssselect.SelectorError:
            continue  # a browser skips a bad rule too
    return rules


def _relevant_declarations(style: str) -> dict[str, str]:
    """Parse a style such as "color: red; display: none", keeping the properties that can hide."""
    declarations = {}
    for declaration in style.lower().replace("!important", "").split(";"):
        name, _, value = declaration.partition(":")
        if name.strip() in _HIDING_STYLES:
            declarations[name.strip()] = value.strip()
    return declarations
