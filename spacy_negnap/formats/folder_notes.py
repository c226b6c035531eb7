"""Choosing which files of a folder or a zip archive to read as notes."""

import re
import warnings
from collections import Counter

from ..errors import InputError, NegnapWarning
from .brat import is_brat
from .catalogue import FORMAT_BY_SUFFIX
from .detection import unmistakable_format
from .folders import Folder
from .rows import ReadOptions
from .sources import format_suffix
from .unsupported_formats import binary_format

#: The extensions that have a reader.
KNOWN_SUFFIXES = (*FORMAT_BY_SUFFIX, ".ann")
# These have no reader, but probably hold notes. So each is a bad row, and is not passed over.
_DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsb", ".ods", ".eml", ".msg")
# brat's settings (annotation.conf), the markers that Spark and Hadoop leave beside their output
# (_SUCCESS, _started_42), and files that describe a folder (README).
_NOT_NOTES = re.compile(r".*\.conf|(.*/)?(_SUCCESS|_(started|committed)_\d+|README|LICEN[CS]E)")
# The cover files of an IHE XDM package of C-CDA documents.
_XDM_COVER = ("INDEX.HTM", "README.TXT")
# A real extension, such as ".mp4". The ends of the names "2024.03.05" and "Dr. Li" are not.
_EXTENSION = re.compile(r"\.(?=.*[a-z])[a-z\d_~-]{1,12}")


def files_to_read(folder: Folder, options: ReadOptions) -> list[str]:
    """List a folder's files that may hold notes, and warn of the files of other kinds.

    folder: The folder or zip archive.
    options: The user's reading options. With a `format`, files of every extension are read.
    RETURNS: The files' relative paths, sorted.
    """
    members = []
    unread_suffixes: Counter[str] = Counter()
    for member in _without_companions(folder.names()):
        if _may_hold_notes(folder, member, options):
            members.append(member)
        else:
            unread_suffixes[format_suffix(member)] += 1
    if unread_suffixes:
        counts = sorted(unread_suffixes.items())
        kinds = ", ".join(f"{count} with {suffix}" for suffix, count in counts)
        message = f"{folder.path}: files of other kinds are not read ({kinds})."
        warnings.warn(message, NegnapWarning, stacklevel=2)
    return members


def _without_companions(members: list[str]) -> list[str]:
    """Leave out the files that only accompany other files."""
    brat_stems = {member[: -len(".ann")] for member in members if is_brat(member)}
    text_stems = {member[: -len(".txt")] for member in members if format_suffix(member) == ".txt"}
    is_xdm_package = any(member.upper().startswith("IHE_XDM/") for member in members)

    def is_companion(member: str) -> bool:
        suffix = format_suffix(member)
        if suffix == ".txt" and member[: -len(".txt")] in brat_stems:
            return True  # it is read together with its .ann file
        if suffix in _DOCUMENT_SUFFIXES and member.rpartition(".")[0] in text_stems:
            return True  # a .txt file beside it has its text
        if is_xdm_package and member.upper() in _XDM_COVER:
            return True
        return bool(_NOT_NOTES.fullmatch(member))

    return [member for member in members if not is_companion(member)]


def _may_hold_notes(folder: Folder, member: str, options: ReadOptions) -> bool:
    suffix = format_suffix(member)
    if options.format or suffix in KNOWN_SUFFIXES or not _EXTENSION.fullmatch(suffix):
        return True
    try:
        with folder.open(member) as source:
            if suffix in _DOCUMENT_SUFFIXES and source.head:
                return True
            if binary_format(source.head):
                return False
            return unmistakable_format(source, suffix, options) is not None
    except InputError:
        return False
