"""The project's written examples, which training rehearses so that less is forgotten."""

from functools import cache

from ..lang import DEFAULT_LANGUAGE
from ..project import project_template
from ..training.written import read_written
from ..types import Row


@cache
def written_rows(language: str) -> tuple[list[Row], list[Row]]:
    """The examples to rehearse, and the check set. A language may have neither."""
    names = ["written", "assertion"]
    if language != DEFAULT_LANGUAGE:
        names = [f"languages/{language}/{name}.txt" for name in ("negation", "assertion")]
    paths = [project_template() / "assets" / name for name in names]
    splits = [read_written(path) for path in paths if path.exists()]
    return [row for kept, _ in splits for row in kept], [row for _, held in splits for row in held]


def check_rows() -> list[Row]:
    """The held-out examples of negation alone."""
    return read_written(project_template() / "assets" / "written")[1]
