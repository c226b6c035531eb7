"""The text that a person would see in HTML: with its lines, and without what is struck out."""

import re
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING

from .hidden_html import hidden_elements

if TYPE_CHECKING:
    from inscriptis.model.config import ParserConfig
    from lxml.html import HtmlElement

# A tag that shows that a text is laid out by HTML: "</p>", "</table>" or "<div>".
_BLOCK_TAG = re.compile(
    r"</(?:html|body|p|div|table|tr|td|ul|ol|li|h[1-6]|pre)>|<(?:html|p|div|li)>", re.IGNORECASE
)
# A tag that otherwise plain text may have: "<br>" or "</b>".
_INLINE_TAG = re.compile(
    r"<br ?/?>|</(?:a|b|i|u|em|strong|span|font|su[bp]|label|s|strike|del|ins)>", re.IGNORECASE
)
# "<br>" or "<br/>", with the line end after it if there is one.
_BREAK_TAG = re.compile(r"<br ?/?>(\r?\n)?", re.IGNORECASE)
# "&nbsp;" or "&#39;"
_ENTITY = re.compile(r"&#?\w{1,24};")
# Every "<", with what follows if that looks like a tag: '<p class="a">', "</p>", "<!" or "<?".
_POSSIBLE_TAG = re.compile(
    r"<(?:[!?]|/?(?P<name>[a-zA-Z][\w:-]{0,30})(?=[\s/>])(?P<attributes>[^<>]*)>)?"
)
# The elements of HTML5 that lxml's list lacks.
_NEWER_TAGS = set(
    "article aside details figure footer header main mark nav section summary template".split()
)
# What a real tag may hold after its name without any "=": " hidden" or " /".
_BARE_ATTRIBUTES = re.compile(r"\b(hidden|selected|disabled|nowrap|open|border|noshade)\b|[\s/]")
_CHECKED_ATTRIBUTE = re.compile(r"\schecked")
# The elements that start a line of their own.
_LINE_TAGS = ("p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")


def html_to_text(text: str) -> str:
    """Turn a note's HTML tags and entities into plain text.

    text: The note. One that has no HTML comes back the same.
    """
    if "<" in text and (_BLOCK_TAG.search(text) or _INLINE_TAG.search(text)):
        return element_text(visible_tree(text))
    if not _ENTITY.search(text):
        return text
    import ftfy

    return ftfy.fixes.unescape_html(text)


def visible_tree(text: str) -> "HtmlElement":
    """Parse HTML, and empty the elements that are struck out, deleted or hidden.

    text: A page or a fragment. If the parser cannot get to its end, `ValueError` is raised.
    RETURNS: The root element.
    """
    import lxml.html

    html = _POSSIBLE_TAG.sub(_tag_or_text, text)
    if not _BLOCK_TAG.search(text):
        # This is plain text with a few tags in it, so its own line breaks count.
        html = "<pre>" + _BREAK_TAG.sub("\n", html) + "</pre>"
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    tree = lxml.html.document_fromstring(f"<html>{html}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise ValueError("the parser gave up, and the rest of the note would be lost")
    for element in list(hidden_elements(tree)):
        # The element stays, so that a struck cell keeps its place and a struck line its end.
        element.clear(keep_tail=True)
        if element.tag == "li":
            element.tag = "span"  # an empty item would still get a bullet
    return tree


def _tag_or_text(found: re.Match[str]) -> str:
    """Keep what a parser would drop though a reader needs it: `BP <goal`, and a box's tick."""
    from lxml.html.defs import tags as html_tags

    tag = found.group()
    name = (found["name"] or "").lower()
    attributes = (found["attributes"] or "").lower()
    if name == "input" and ("checkbox" in attributes or "radio" in attributes):
        return " ☒ " if _CHECKED_ATTRIBUTE.search(attributes) else " ☐ "
    if name in ("html", "body") and tag.startswith("</"):
        return ""  # or else an addendum after the end would be dropped
    is_element = name in html_tags or name in _NEWER_TAGS
    if is_element and not _BARE_ATTRIBUTES.sub("", attributes):
        return tag
    has_prefix = ":" in name[:-1]  # as in Word's <o:p>
    if tag in ("<!", "<?") or "=" in attributes or has_prefix:
        return tag
    return "&lt;" + tag[1:]


def element_text(tree: "HtmlElement") -> str:
    """Lay out an element as text, with a line for each paragraph, list item and table row.

    tree: The element. Its tables are changed in place.
    """
    from inscriptis.html_engine import Inscriptis

    for row in reversed(list(tree.iter("tr"))):  # inner tables first
        _put_row_on_one_line(row)
    for part in list(tree.iter("table", "tr", "td", "th", "caption")):
        part.tag = "div"
    return str(Inscriptis(tree, _layout_config()).get_text()).replace("\u00a0", " ")


def _put_row_on_one_line(row: "HtmlElement") -> None:
    """Put bars between a row's cells. With spaces alone, "no rash" would negate the next cell."""
    cells = row.xpath("td | th")
    # Side by side, the lines of two cells would be mixed, so such cells go one below another.
    if not cells or any(map(_has_several_lines, cells)):
        return
    filled = [cell for cell in cells if "".join(cell.itertext()).strip()]
    is_header = len(filled) > 1 and all(cell.tag == "th" for cell in filled)
    for cell in cells:
        for block in list(cell.iter("td", "th", "table", "ul", "ol", "br", *_LINE_TAGS)):
            block.tag = "span"
    if not filled:
        return
    last_filled = filled[-1]
    for cell in cells[: cells.index(last_filled)]:
        cell.tail = " | " + (cell.tail or "")
    # A column's name, such as "Diagnosis", must not pass for the heading of a new section.
    if is_header:
        row.text = "("
        last_filled.tail = ")"


def _has_several_lines(cell: "HtmlElement") -> bool:
    for line_break in cell.iter("br"):
        if (line_break.tail or "").strip() or line_break.getnext() is not None:
            return True
    if any("\n" in "".join(pre.itertext()) for pre in cell.iter("pre")):
        return True
    line_count = len(list(cell.iter(*_LINE_TAGS)))
    if (cell.text or "").strip():
        line_count += 1
    return line_count > 1


@cache
def _layout_config() -> "ParserConfig":
    """Lay out paragraphs with no margins.

    Editors make a paragraph of each line, so margins would part a heading from its list.
    """
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    styles = deepcopy(CSS_PROFILES["strict"])
    for style in styles.values():
        style.margin_before = 0
        style.margin_after = 0
    return ParserConfig(css=styles)
