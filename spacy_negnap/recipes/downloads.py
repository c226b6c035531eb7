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
_SHA256 = re.compile("[0-9a-fA-F]{64}")


class Asset(NamedTuple):
    """One file of a corpus, as a line of the manifest describes it.

    path: Where the file goes, relative to the data folder and with forward slashes.
    sha256: Its checksum, in lower case.
    url: Its address, or "" if it has no public one.
    manual: For a file with no address, a sentence that says how to get it.
    """

    path: str
    sha256: str
    url: str = ""
    manual: str = ""

    @property
    def folder(self) -> str:
        """The first part of the path, which names the corpus."""
        return self.path.split("/")[0]


def read_manifest(path: str | Path, only: Sequence[str] = ()) -> list[Asset]:
    """Read and check a manifest.

    path: A TSV file whose columns are the fields of `Asset`, with or without a header.
    only: The folders whose assets are wanted. With none, all the assets are.
    """
    assets = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        is_header = [cell.lower() for cell in cells[:2]] == ["path", "sha256"]
        if any(cells) and not is_header:
            assets.append(_parse_asset(cells, path, f"line {number}"))

    folders = sorted({asset.folder for asset in assets})
    for name in only:
        if name not in folders:
            fix = f"Choose from {', '.join(folders)}."
            raise InputError(path, None, f"it lists no folder {name!r}", fix)
    return [asset for asset in assets if not only or asset.folder in only]


def _parse_asset(cells: list[str], manifest: str | Path, place: str) -> Asset:
    # The last two cells may be left out.
    path, sha256, url, manual, *_ = [*cells, "", "", ""]
    if not _SHA256.fullmatch(sha256):
        fix = "Give a path, its SHA-256 and its address, with tabs between them."
        raise InputError(manifest, place, "this is not an asset", fix)
    # Windows' rules are the stricter: they split at both slashes and know drives.
    relative = PureWindowsPath(path)
    if relative.anchor or ".." in relative.parts or not relative.parts:
        problem = "the path leads out of the data folder"
        raise InputError(manifest, place, problem, "Give a relative path.")
    if url and not url.startswith(("https://", "http://")):
        problem = "the address is not HTTP or HTTPS"
        raise InputError(manifest, place, problem, "Use --from for a local folder.")
    return Asset(path, sha256.lower(), url, manual)


def fetch(
    assets: Sequence[Asset], output: Path, local: Path | None = None
) -> Iterator[tuple[Asset, str]]:
    """Put each asset into the data folder, unless it is there already, and verify its checksum.

    Only a file with no address can be missing. Such a file may also differ from its checksum,
    since its publisher offers no fixed version.

    assets: The files to get.
    output: The data folder.
    local: A folder of the same layout to copy from. None means that the files are downloaded.
    YIELDS: Each asset with its outcome: "present", "copied", "downloaded" or "missing". The outcome
        of a file that differs from its checksum ends in ", unchecked".
    """
    if local and not local.is_dir():
        raise InputError(local, None, "there is no such folder", "Check the path after --from.")
    for asset in assets:
        yield asset, _fetch_asset(asset, output / asset.path, local)


def _fetch_asset(asset: Asset, target: Path, local: Path | None) -> str:
    if target.exists():
        is_verified = _verify(asset, target.read_bytes(), target, "Delete it and run again.")
        return "present" if is_verified else "present, unchecked"

    local_copy = local / asset.path if local else None
    if local_copy and local_copy.exists():
        content = local_copy.read_bytes()
        outcome = "copied"
    elif not asset.url:
        return "missing"
    elif local_copy:
        fix = "Add it, or choose the folders that you have with --only."
        raise InputError(local_copy, None, "there is no such file", fix)
    else:
        content = _download(asset.url)
        outcome = "downloaded"

    is_verified = _verify(asset, content, local_copy or asset.url, "Get the listed version.")
    with replacing(target, private=False, raw=True) as file:
        file.write(content)
    return outcome if is_verified else f"{outcome}, unchecked"


def _verify(asset: Asset, content: bytes, origin: str | Path, fix: str) -> bool:
    """Whether content has an asset's checksum. For an asset with an address, a mismatch raises."""
    found = hashlib.sha256(content).hexdigest()
    if found != asset.sha256 and asset.url:
        problem = f"wrong checksum: its SHA-256 is {found} and the manifest has {asset.sha256}"
        raise InputError(origin, None, problem, fix)
    return found == asset.sha256


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())
    except (OSError, http.client.HTTPException) as error:
        fix = "Try again, or use --from with a local copy."
        raise NegnapError(f"Could not download {url} ({error}). {fix}") from None
