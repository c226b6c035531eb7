"""The narrative of a CDA document's sections, which is the text that its author signed.

In the paths here, `{*}` stands for any XML namespace.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .html_text import element_text

if TYPE_CHECKING:
    from lxml.etree import _Element as XmlElement

#: The path from a document to the element that holds its sections.
STRUCTURED_BODY = "{*}component/{*}structuredBody"
# The HTML element that shows each element of a narrative. Any other is a plain run of text.
_HTML_TAGS = {
    "text": "div",
    "paragraph": "p",
    "caption": "p",
    "footnote": "p",
    "list": "ul",
    "item": "li",
    **{name: name for name in "br table thead tbody tfoot tr th td".split()},
}


def parse_xml(text: str) -> "XmlElement":
    """Parse XML without fetching anything or expanding any entity.

    text: The whole document. If it is not well-formed, a `SyntaxError` is raised.
    RETURNS: The root element.
    """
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


def has_entities(element: "XmlElement") -> bool:
    """Whether an element refers to an entity, whose text would be missing from the note.

    element: An element from `parse_xml`. All that is inside it is searched.
    """
    from lxml import etree

    return next(element.iter(etree.Entity), None) is not None


def narrative_text(document: "XmlElement") -> str:
    """Get each section's narrative under its title. Coded entries are left out.

    document: A `ClinicalDocument` element. Its narrative is changed to HTML in place.
    """
    body = document.find(STRUCTURED_BODY)
    if body is None:
        return ""
    return "\n\n".join(_section_texts(body, is_nested=False))


def _section_texts(parent: "XmlElement", *, is_nested: bool) -> Iterator[str]:
    for section in parent.iterfind("{*}component/{*}section"):
        block = section.find("{*}text")
        own_text = "" if block is None else _block_text(block)
        texts = [own_text, *_section_texts(section, is_nested=True)]
        body = "\n".join(text for text in texts if text.strip())
        if not body:
            continue
        heading = _title(section)
        if not heading and not is_nested:
            # With no heading, the section would seem to be the rest of the one before it.
            heading = "Other"
        yield f"{heading}:\n{body}" if heading else body


def _title(section: "XmlElement") -> str:
    title = section.xpath("normalize-space(*[local-name() = 'title'])")
    if not title:
        title = section.xpath("normalize-space(*[local-name() = 'code']/@displayName)")
    return str(title).rstrip(": ")


def _block_text(block: "XmlElement") -> str:
    """Turn a section's `text` element into HTML, and lay that out."""
    for element in list(block.iter()):
        name = element.tag.split("}")[-1]  # without its namespace
        if element.get("revised") == "delete":
            element.clear(keep_tail=True)
        element.attrib.clear()
        element.tag = _HTML_TAGS.get(name, "span")
    # A list's caption moves out of the list, to stand above it.
    for caption in block.xpath(".//ul/p[not(preceding-sibling::li)]"):
        caption.getparent().addprevious(caption)
    # Dictated notes often have no elements inside, and their line breaks are all their layout.
    if len(block) == 0:
        lines = (block.text or "").strip().split("\n")
        return "\n".join(line.strip() for line in lines)
    block.tail = None
    return element_text(block).lstrip("\n").rstrip()
