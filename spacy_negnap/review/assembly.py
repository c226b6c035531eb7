"""Joins a template, its style, its scripts and its data into one HTML file.

A page that is opened from a file cannot import modules, so its scripts are joined into one module
and share their top-level names. At the top of each script, comments of the form
`/* global byId, element -- from words.js */` say where the names that it uses are defined.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import IO, Any

# These come first in every page. A script must follow any script whose class it extends, or whose
# constants it reads while it loads.
_SHARED_SCRIPTS = (
    "words",
    "attributes",
    "wording",
    "mentions",
    "decisions",
    "context",
    "row",
    "mention_row",
    "list",
    "keys",
    "help",
)


def write_page(
    file: IO[bytes],
    template: str,
    *,
    scripts: Iterable[str],
    data: Mapping[str, Any],
    style: str = "",
    is_served: bool = False,
) -> None:
    """Write a page that the browser allows to run only its own script and style.

    file: Where the page goes.
    template: Jinja source that extends `layout.html`.
    scripts: The sources of the page's own scripts, which follow the shared scripts.
    data: JSON values by name, which a script reads with `embedded(name)`.
    style: The page's own CSS, which follows `layout.css`.
    is_served: Whether the page may call the server that it came from, and frame that server's
        pages. Otherwise the page may load nothing.
    """
    import jinja2

    style = asset("layout.css") + style
    script = "\n".join([*review_scripts(_SHARED_SCRIPTS), *scripts])
    templates = jinja2.Environment(loader=jinja2.FunctionLoader(asset), keep_trailing_newline=True)
    page = templates.from_string(template).stream(
        policy=_content_security_policy(style, script, is_served=is_served),
        style=style,
        script=script,
        data={name: _json_for_script_element(value) for name, value in data.items()},
    )
    page.dump(file, "utf-8")


def asset(name: str, package: str = __package__) -> str:
    """Read a text file that is installed with a package.

    name: The file's path inside the package, such as "page.css".
    package: The package's dotted name. The default is the review package.
    """
    return (resources.files(package) / name).read_text("utf-8")


def review_scripts(names: Iterable[str]) -> list[str]:
    """Read scripts from the review package's `scripts` folder.

    names: The scripts' file names, without ".js".
    RETURNS: The source of each script, in the same order.
    """
    return [asset(f"scripts/{name}.js") for name in names]


def _content_security_policy(style: str, script: str, *, is_served: bool) -> str:
    server = "'self'" if is_served else "'none'"
    directives = [
        "default-src 'none'",
        f"style-src {_hash_source(style)}",
        f"script-src {_hash_source(script)}",
        f"connect-src {server}",
        f"frame-src {server}",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    return "; ".join(directives)


def _hash_source(code: str) -> str:
    """The policy's expression that allows an inline script or style with exactly this text."""
    digest = hashlib.sha256(code.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _json_for_script_element(value: Any) -> str:
    # With every "<" escaped, no text of a note can close the script element that holds the JSON.
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
