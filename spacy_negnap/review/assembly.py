"""Joins a template, its style, its scripts and its data into one HTML file."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import IO, Any

# A page opened from a file cannot import modules, so scripts are joined. Each uses only earlier
# ones. These come first in every page.
_SHARED_SCRIPTS = (
    "words attributes wording mentions decisions context row mention_row list keys help"
).split()


def write_page(
    file: IO[bytes],
    template: str,
    *,
    scripts: Iterable[str],
    data: Mapping[str, Any],
    style: str = "",
    is_served: bool = False,
) -> None:
    """Write a page that runs and loads nothing but what it holds.

    Args:
        file: Where the page goes.
        template: Jinja source that extends `layout.html`.
        scripts: The page's own JavaScript, which follows the shared parts.
        data: JSON values by name, which a script reads with `embedded(name)`.
        style: The page's own CSS, which follows the shared style.
        is_served: Whether the page may call the server that it came from, and frame its pages.
    """
    import jinja2

    style = asset("layout.css") + style
    script = "\n".join([*review_scripts(_SHARED_SCRIPTS), *scripts])
    server = "'self'" if is_served else "'none'"
    policy = [
        "default-src 'none'",
        f"style-src {_allowed(style)}",
        f"script-src {_allowed(script)}",
        f"connect-src {server}",
        f"frame-src {server}",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    templates = jinja2.Environment(loader=jinja2.FunctionLoader(asset), keep_trailing_newline=True)
    parts = templates.from_string(template).stream(
        policy="; ".join(policy),
        style=style,
        script=script,
        data={name: _embedded(value) for name, value in data.items()},
    )
    parts.dump(file, "utf-8")


def asset(name: str, package: str = __package__) -> str:
    """The text of the file `name` in a `package`."""
    return (resources.files(package) / name).read_text("utf-8")


def review_scripts(names: Iterable[str]) -> list[str]:
    """The sources of the named scripts of this package."""
    return [asset(f"scripts/{name}.js") for name in names]


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _embedded(value: Any) -> str:
    # With no "<", nothing in a note can close the element that holds it.
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
