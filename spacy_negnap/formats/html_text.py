"""The text that a person would see in HTML: with its lines, and without what is struck out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from typing import Any

_BLOCKS = "html|body|p|div|table|tr|td|ul|ol|li|h[1-6]|pre"
_BLOCK = re.compile(rf"</(?:{_BLOCKS})>|<(?:html|p|div|li)>", re.IGNORECASE)
_INLINE = re.compile(
    r"<br ?/?>|</(?:a|b|i|u|em|strong|span|font|su[bp]|label|s|strike|del|ins)>", re.IGNORECASE
)
_TAG = re.compile(r"<(?:[!?]|/?([a-zA-Z][\w:-]{0,30})(?=[\s/>])([^<>]*)>)?")
_NEWER_TAGS = "article aside details figure footer header main mark nav section summary template"
_BARE_ATTRIBUTES = re.compile(r"\b(hidden|selected|disabled|nowrap|open|border|noshade)\b|[\s/]")
_UNREAD_TAGS = ("s", "strike", "del", "template")
# The values of each CSS property that hide an element or strike it out.
_UNREAD_STYLES = {
    "display": "none",
    "visibility": "hidden|collapse",
    "mso-hide": "all",
    "opacity": r"0(\.0*)?%?",
    "text-decoration": r".*\bline-through\b.*",
    "text-decoration-line": r".*\bline-through\b.*",
}
# Comments, and the rules for other media than the screen.
_UNUSED_CSS = re.compile(
    r"/\*.*?\*/|<!--|-->|@[^{};]*;|@media(?!\s+(?:screen|all)\s*\{)[^{}]*\{(?:[^{}]*\{[^{}]*\})*\s*\}",
    re.DOTALL,
)
_LINE_TAGS = ("p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


def from_html(text: str) -> str:
    """The text of a note that may hold HTML. One that holds none comes back the same."""
    if "<" in text and (_BLOCK.search(text) or _INLINE.search(text)):
        return laid_out(visible_tree(text))
    if not re.search(r"&#?\w{1,24};", text):
        return text
    import ftfy

    return ftfy.fixes.unescape_html(text)


def visible_tree(text: str) -> Any:
    """The parsed HTML, less what is struck out, deleted or hidden."""
    import lxml.html

    html = _TAG.sub(_tag_or_text, text)
    if not _BLOCK.search(text):
        # This is plain text with a few tags in it, so its own line breaks count.
        html = "<pre>" + re.sub(r"(?i)<br ?/?>(\r?\n)?", "\n", html) + "</pre>"
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    tree = lxml.html.document_fromstring(f"<html>{html}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise ValueError("the parser gave up, and the rest of the note would be lost")
    for element in list(_unread_elements(tree)):
        # The element stays, so that a struck cell keeps its place and a struck line its end.
        element.clear(keep_tail=True)
        if element.tag == "li":
            element.tag = "span"
    return tree


def laid_out(tree: Any) -> str:
    """The text of an HTML element, with a line for each paragraph, item and row."""
    from inscriptis.html_engine import Inscriptis

    for row in reversed(list(tree.iter("tr"))):  # inner tables first
        _lay_out_row(row)
    for part in list(tree.iter("table", "tr", "td", "th", "caption")):
        part.tag = "div"
    return str(Inscriptis(tree, _layout()).get_text()).replace("\u00a0", " ")


def _lay_out_row(row: Any) -> None:
    """Put bars between a row's cells. With spaces alone, "no rash" would reach into the next."""
    cells = row.xpath("td | th")
    # Side by side, the lines of two cells would be mixed, so these go one below another.
    if not cells or any(map(_has_several_lines, cells)):
        return
    filled = [cell for cell in cells if "".join(cell.itertext()).strip()]
    is_header = len(filled) > 1 and all(cell.tag == "th" for cell in filled)
    for cell in cells:
        for inner in list(cell.iter("td", "th", "table", "ul", "ol", "br", *_LINE_TAGS)):
            inner.tag = "span"
    for cell in cells[: cells.index(filled[-1])] if filled else ():
        cell.tail = " | " + (cell.tail or "")
    # A column's name, such as "Diagnosis", must not pass for the heading of a new section.
    if is_header:
        row.text, filled[-1].tail = "(", ")"


def _has_several_lines(cell: Any) -> bool:
    lines = sum(1 for _ in cell.iter(*_LINE_TAGS))
    has_break = any((br.tail or "").strip() or br.getnext() is not None for br in cell.iter("br"))
    has_break |= any("\n" in "".join(pre.itertext()) for pre in cell.iter("pre"))
    return has_break or lines + bool((cell.text or "").strip()) > 1


def _unread_elements(tree: Any) -> Iterator[Any]:
    yield from tree.iter(*_UNREAD_TAGS)
    yield from tree.xpath("//*[@hidden] | //select[.//option[@selected]]//option[not(@selected)]")
    styles: dict[Any, dict[str, str]] = defaultdict(dict)
    for selected, declarations in _style_rules(tree):
        for element in selected:
            styles[element] |= declarations
    for element in tree.xpath("//*[@style]"):
        styles[element] |= _declarations(element.get("style"))
    for element, style in styles.items():
        is_unread = any(re.fullmatch(_UNREAD_STYLES[name], style[name]) for name in style)
        # A page that hides itself whole is shown by a script.
        if is_unread and element.tag not in ("html", "body"):
            yield element


def _style_rules(tree: Any) -> list[tuple[list[Any], dict[str, str]]]:
    """The elements that each rule of the style sheets selects, with the strongest rule last."""
    import cssselect

    sheets = (s for s in tree.iter("style") if s.get("media", "").lower() != "print")
    css = _UNUSED_CSS.sub("", "\n".join(sheet.text or "" for sheet in sheets))
    rules = []
    for rule in css.split("}"):
        selectors, _, body = rule.rpartition("{")
        if not (declarations := _declarations(body)):
            continue
        try:
            for selector in cssselect.parse(selectors.rpartition("{")[2]):
                if not selector.pseudo_element:
                    path = cssselect.HTMLTranslator().selector_to_xpath(selector)
                    rules.append((selector.specificity(), tree.xpath(path), declarations))
        except cssselect.SelectorError:
            continue  # as a browser does
    return [rule[1:] for rule in sorted(rules, key=lambda rule: rule[0])]


def _declarations(style: str) -> dict[str, str]:
    """Those that bear on whether an element is read."""
    pairs = (part.partition(":") for part in style.lower().replace("!important", "").split(";"))
    return {
        name.strip(): value.strip() for name, _, value in pairs if name.strip() in _UNREAD_STYLES
    }


def _tag_or_text(found: re.Match[str]) -> str:
    """Keep what a browser would drop though a reader needs it: `BP <goal`, and a box's tick."""
    from lxml.html.defs import tags

    name, attributes = (found[1] or "").lower(), (found[2] or "").lower()
    if name == "input" and re.search("checkbox|radio", attributes):
        return " ☒ " if re.search(r"\schecked", attributes) else " ☐ "
    if name in ("html", "body") and found[0].startswith("</"):
        return ""  # or else an addendum after the end would be dropped
    is_element = name in tags or name in _NEWER_TAGS.split()
    is_known = is_element and not _BARE_ATTRIBUTES.sub("", attributes)
    is_tag = found[0] in ("<!", "<?") or is_known or "=" in attributes or ":" in name[:-1]
    return found[0] if is_tag else "&lt;" + found[0][1:]


@cache
def _layout() -> Any:
    """Editors make a paragraph of each line, so no blank line may part a heading from its list."""
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    styles = deepcopy(CSS_PROFILES["strict"])
    for style in styles.values():
        style.margin_before = style.margin_after = 0
    return ParserConfig(css=styles)
