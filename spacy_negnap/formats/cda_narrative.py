"""The narrative of a CDA document's sections, which is what its author signed."""

from collections.abc import Iterator
from typing import Any

from .html_text import laid_out

# The narrative's elements, by the HTML that shows them. Any other is a plain run of text.
_AS_HTML = {
    "text": "div",
    "paragraph": "p",
    "caption": "p",
    "footnote": "p",
    "list": "ul",
    "item": "li",
    **{name: name for name in "br table thead tbody tfoot tr th td".split()},
}


def parsed_xml(text: str) -> Any:
    """The root element. Nothing is fetched, and no entity is expanded."""
    from lxml import etree

    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,  # for attachments
        remove_comments=True,
        remove_pis=True,
    )
    return etree.fromstring(text.lstrip().encode(), parser)


def has_entities(element: Any) -> bool:
    """Whether some of its text is left to an entity, and so would be missing."""
    from lxml import etree

    return next(element.iter(etree.Entity), None) is not None


def narrative_text(document: Any) -> str:
    """Each section's narrative under its title. Coded entries are not text."""
    body = document.find("{*}component/{*}structuredBody")
    return "" if body is None else "\n\n".join(_sections(body, is_nested=False))


def _sections(parent: Any, *, is_nested: bool) -> Iterator[str]:
    for section in parent.iterfind("{*}component/{*}section"):
        block = section.find("{*}text")
        text = "" if block is None else _block_text(block)
        parts = [part for part in (text, *_sections(section, is_nested=True)) if part.strip()]
        # Without some heading, a section would seem to be the rest of the one before it.
        heading = _title(section) or ("" if is_nested else "Other")
        if parts:
            yield (f"{heading}:\n" if heading else "") + "\n".join(parts)


def _title(section: Any) -> str:
    title = section.xpath("normalize-space(*[local-name() = 'title'])")
    title = title or section.xpath("normalize-space(*[local-name() = 'code']/@displayName)")
    return str(title).rstrip(": ")


def _block_text(block: Any) -> str:
    for element in list(block.iter()):
        name = element.tag.rpartition("}")[2]
        if element.get("revised") == "delete":
            element.clear(keep_tail=True)
        element.attrib.clear()
        element.tag = _AS_HTML.get(name, "span")
    for caption in block.xpath(".//ul/p[not(preceding-sibling::li)]"):
        caption.getparent().addprevious(caption)
    # Dictated notes are often put in as they are, and their line breaks are all their layout.
    if not len(block):
        return "\n".join(line.strip() for line in (block.text or "").strip().split("\n"))
    block.tail = None
    return laid_out(block).lstrip("\n").rstrip()
