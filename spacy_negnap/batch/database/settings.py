"""What a user chose for a table, in a form that outlives a reinstall, a move or an upgrade.

Ledgers store these digests, so the name of each setting and the form of its value must stay.
"""

import hashlib
from dataclasses import fields, is_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...digests import digest_of
from ...lang import DEFAULT_LANGUAGE
from ..plan import Plan

#: The name of each setting that is not at its default, with a digest of its value.
SettingDigests = dict[str, str]
# These follow from the other settings, from the release or from the rows so far.
_DERIVED = ("labels", "system", "first_id", "hidden", "own_attributes")
_UNSET: tuple[Any, ...] = (None, [], ())
_CHUNK_BYTES = 1 << 20


def setting_digests(plan: Plan) -> SettingDigests:
    """The digests by which a ledger tells whether two runs had the same settings.

    plan: The run's plan. The models and lexicons that it names are read whole.
    """
    return {
        name: digest_of(_comparable(value))
        for name, value in _settings(plan).items()
        if name not in _DERIVED and value not in _UNSET
    }


def changed_settings(earlier: SettingDigests, later: SettingDigests) -> list[str]:
    """The names of the settings that differ between two runs, in alphabetical order.

    earlier: The settings that a table was made with.
    later: The settings of this run.
    """
    return sorted(name for name in earlier | later if earlier.get(name) != later.get(name))


def _settings(plan: Plan) -> dict[str, Any]:
    """The value of each setting, under the name that ledgers and messages give it."""
    labelling = plan.labelling
    settings = _changed_fields(labelling) | _changed_fields(plan.table)
    settings.update(labelling.overrides)
    del settings["overrides"]
    settings["columns"] = settings.pop("added", None)

    # The order of the terms makes no difference, and nor does the path of a model.
    settings["terms"] = sorted(digest_of(_comparable(term)) for term in labelling.terms)
    if labelling.language == DEFAULT_LANGUAGE:
        del settings["language"]
    if labelling.model:
        settings["model"] = _digest_of_contents(labelling.model)
    if labelling.ner:
        settings["ner"] = _digest_of_contents(labelling.ner)

    reading = plan.reading
    if len(reading.text_columns) > 1:
        settings["text_column"] = reading.text_columns
    settings["id_column"] = reading.id_column
    if reading.as_is:
        settings["as_is"] = reading.as_is

    if lexicon_files := labelling.lexicon_files():
        settings["lexicon"] = [_digest_of_contents(file) for file in lexicon_files]
    return settings


def _changed_fields(instance: Any) -> dict[str, Any]:
    """A dataclass's fields without those at their defaults, so that a release may add a field."""
    changed = {}
    for field in fields(instance):
        value = getattr(instance, field.name)
        # A table's items do not depend on a field that the table keeps out of its `repr`.
        if field.repr and value != field.default:
            changed[field.name] = value
    return changed


def _comparable(value: Any) -> Any:
    """A value in a form whose JSON is the same on every run."""
    if is_dataclass(value):
        return {name: _comparable(inner) for name, inner in _changed_fields(value).items()}
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value


def _digest_of_contents(name: str | Path) -> str:
    """A digest of a file, a folder or an installed pipeline. Any other name stands for itself."""
    path = _package_folder(str(name)) or Path(name)
    if not path.exists():
        return str(name)
    digest = hashlib.sha256()
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    for file in files:
        if file.is_file() and file.suffix != ".pyc":
            with file.open("rb") as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    digest.update(chunk)
    return digest.hexdigest()


def _package_folder(name: str) -> Path | None:
    spec = find_spec(name) if name.isidentifier() else None
    if spec and spec.origin:
        return Path(spec.origin).parent
    return None
