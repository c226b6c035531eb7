"""Getting the public data that a manifest lists, from its addresses or a local folder."""

import hashlib
import http.client
import re
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ..errors import InputError, NegnapError
from ..formats.sources import read_text
from ..formats.whole_files import replacing

_TIMEOUT_SECONDS = 60


class Asset(NamedTuple):
    """One file. Where it has no address, `manual` says how to get it."""

    path: str
    sha256: str
    url: str = ""
    manual: str = ""

    @property
    def folder(self) -> str:
        return self.path.split("/")[0]


def read_manifest(path: str | Path, only: Sequence[str] = ()) -> list[Asset]:
    """The assets of a TSV of path, sha256, url and manual; with `only`, those in these folders."""
    assets = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if not any(cells) or [cell.lower() for cell in cells[:2]] == ["path", "sha256"]:
            continue
        if len(cells) < 2 or not re.fullmatch("[0-9a-fA-F]{64}", cells[1]):
            fix = "Give a path, its SHA-256 and its address, with tabs between them."
            raise InputError(path, f"line {number}", "this is not an asset", fix)
        asset = Asset(cells[0], cells[1].lower(), *cells[2:4])
        # Windows' rules are the stricter: they split at both slashes and know drives.
        relative = PureWindowsPath(asset.path)
        if relative.anchor or ".." in relative.parts or not relative.parts:
            problem = "the path leads out of the data folder"
            raise InputError(path, f"line {number}", problem, "Give a relative path.")
        if asset.url and not asset.url.startswith(("https://", "http://")):
            problem = "the address is not HTTP or HTTPS"
            raise InputError(path, f"line {number}", problem, "Use --from for a local folder.")
        assets.append(asset)
    folders = sorted({asset.folder for asset in assets})
    if unknown := [name for name in only if name not in folders]:
        problem = f"it lists no folder {unknown[0]!r}"
        raise InputError(path, None, problem, f"Choose from {', '.join(folders)}.")
    return [asset for asset in assets if not only or asset.folder in only]


def fetch(
    assets: Sequence[Asset], output: Path, local: Path | None = None
) -> Iterator[tuple[Asset, str]]:
    """Put each asset under `output`, and say how: present, copied, downloaded or missing.

    Only a file with no address can be missing. It is also the only kind that may differ from its
    checksum, which adds "unchecked": its publisher offers no fixed version.
    """
    if local and not local.is_dir():
        raise InputError(local, None, "there is no such folder", "Check the path after --from.")
    for asset in assets:
        target = output / asset.path
        source = target if target.exists() else local / asset.path if local else None
        if source and source.exists():
            content, outcome = source.read_bytes(), "present" if source == target else "copied"
        elif not asset.url:
            yield asset, "missing"
            continue
        elif source:
            fix = "Add it, or choose the folders that you have with --only."
            raise InputError(source, None, "there is no such file", fix)
        else:
            content, outcome = _download(asset.url), "downloaded"
        found = hashlib.sha256(content).hexdigest()
        if found != asset.sha256 and asset.url:
            problem = f"wrong checksum: its SHA-256 is {found} and the manifest has {asset.sha256}"
            fix = "Delete it and run again." if source == target else "Get the listed version."
            raise InputError(source or asset.url, None, problem, fix)
        if source != target:
            with replacing(target, private=False, raw=True) as file:
                file.write(content)
        yield asset, outcome if found == asset.sha256 else f"{outcome}, unchecked"


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())
    except (OSError, http.client.HTTPException) as error:
        fix = "Try again, or use --from with a local copy."
        raise NegnapError(f"Could not download {url} ({error}). {fix}") from None
