"""What a user chose for a table, in a form that outlives a reinstall, a move or an upgrade."""

import hashlib
from dataclasses import fields, is_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...digests import digest_of
from ...lang import DEFAULT_LANGUAGE
from ..plan import Plan

#: Each setting that is not at its default, with a digest of its value.
Settings = dict[str, str]
# These follow from the other settings, from the release or from the rows so far.
_DERIVED = ("labels", "system", "first_id", "hidden", "own_attributes")
_CHUNK = 1 << 20


def settings_of(plan: Plan) -> Settings:
    labelling, reading = plan.labelling, plan.reading
    chosen = {
        **_chosen_fields(labelling),
        **_chosen_fields(plan.table),
        **labelling.overrides,
        "overrides": None,
        "added": None,
        "columns": _chosen_fields(plan.table).get("added"),
        "terms": sorted(map(digest_of, map(_plain, labelling.terms))),
        "language": None if labelling.language == DEFAULT_LANGUAGE else labelling.language,
        "model": labelling.model and _contents(labelling.model),
        "ner": labelling.ner and _contents(labelling.ner),
        "text_column": reading.text_columns if reading.text_columns[1:] else None,
        "id_column": reading.id_column,
        "as_is": reading.as_is or None,
    }
    if files := labelling.lexicon_files():
        chosen["lexicon"] = list(map(_contents, files))
    return {
        name: digest_of(_plain(value))
        for name, value in chosen.items()
        if name not in _DERIVED and value not in (None, [], ())
    }


def differences(earlier: Settings, later: Settings) -> list[str]:
    return sorted(name for name in earlier | later if earlier.get(name) != later.get(name))


def _chosen_fields(instance: Any) -> dict[str, Any]:
    """Defaults are left out, so that a field which a later release adds changes nothing."""
    # The table's items do not depend on a field that it keeps out of its `repr`.
    values = ((field, getattr(instance, field.name)) for field in fields(instance) if field.repr)
    return {field.name: value for field, value in values if value != field.default}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {name: _plain(inner) for name, inner in _chosen_fields(value).items()}
    return sorted(value) if isinstance(value, set | frozenset) else value


def _contents(name: str | Path) -> str:
    """A digest of a file, a folder or an installed pipeline, wherever it lies."""
    path = Path(name)
    spec = find_spec(str(name)) if str(name).isidentifier() else None
    if spec and spec.origin:
        path = Path(spec.origin).parent
    if not path.exists():
        return str(name)
    digest = hashlib.sha256()
    for file in sorted(path.rglob("*")) or [path]:
        if file.is_file() and file.suffix != ".pyc":
            with file.open("rb") as stream:
                while chunk := stream.read(_CHUNK):
                    digest.update(chunk)
    return digest.hexdigest()
