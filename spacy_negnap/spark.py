"""The command's table as a Spark DataFrame. Needs the `spark` extra."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from .batch.batches import Note
from .batch.labeller import LabelSettings
from .batch.plan import Plan, Terms, make_plan
from .batch.run import TEXTS_MISSING, Run, checked_notes
from .batch.tables import omop
from .batch.tables.base import ColumnTypes
from .batch.tables.mentions import ASSERTION_COLUMNS, MentionTable
from .batch.tables.statuses import BY_NOTE, StatusTable
from .errors import InputError, NegnapError, NegnapWarning
from .formats.columns import Columns
from .formats.parquet import arrow_batch
from .formats.tables import cell_text, read_cells

if TYPE_CHECKING:
    from pyarrow import RecordBatch
    from pyspark.sql import Column, DataFrame

__all__ = ["annotate"]

_SOURCE = "the DataFrame"
# PySpark's own conversion from Arrow's types is not public.
_SPARK_TYPES = {
    "string": "string",
    "int64": "long",
    "bool": "boolean",
    "double": "double",
    "date32": "date",
    "timestamp[us]": "timestamp_ntz",
}
_IDS_PER_NOTE = 1000
_LARGEST = {"int": 2**31 - 1, "bigint": 2**63 - 1}
_GIVE_FIRST_ID = "Give first_id, which is 1 more than the highest note_nlp_id of your table."


def annotate(
    df: "DataFrame", *, terms: Terms | None = None, first_id: int | None = None, **options: Any
) -> "DataFrame":
    """The table that `negnap annotate` gives, for a DataFrame of notes.

    Mentions come from a `spans` column, from `terms` (a file on the driver, or the terms
    themselves) or from the `ner` pipeline. `model` and `ner` must be installed on the executors,
    or be folders that they can read. `options` are those of `spacy_negnap.annotate`.
    With `omop=True`, `note_nlp_id` counts on from `first_id`, or else is made from the note's id.
    """
    plan = make_plan(terms=terms, **options)
    if first_id is not None and not isinstance(plan.table, omop.NoteNlpTable):
        raise NegnapError("first_id numbers the rows of NOTE_NLP. Give omop=True, or leave it out.")
    found = Columns.find(df.columns, plan.reading, _SOURCE)
    _check(df, found, plan)
    plan = _with_own_attributes(df, plan)
    # By position, since a name with a dot in it would be read as a path into a struct.
    notes = df.toDF(*_numbered(len(df.columns))).select(*(f"c{place}" for place in found.used))
    if isinstance(plan.table, StatusTable) and plan.table.latest:
        dates = _distinct_cells(notes, f"c{found.kept[plan.table.latest]}")
        plan = replace(plan, table=plan.table.with_dates(dates))
    ids = notes.select(f"c{found.id}").toDF("id")
    if found.line is not None:
        notes = notes.repartition(f"c{found.id}")
    names = [df.columns[place] for place in found.used]

    def labelled(types: Sequence[str]) -> "DataFrame":
        columns = dict(zip(_numbered(len(types)), types, strict=True))
        schema = ", ".join(f"{name} {_SPARK_TYPES[kind]}" for name, kind in columns.items())
        return notes.mapInArrow(partial(_label_partition, plan, names, columns), schema)

    if isinstance(plan.table, StatusTable):
        has_known_labels = plan.labelling.ner_labels or not plan.labelling.ner
        is_closed = bool(plan.table.labels and has_known_labels and found.spans is None)
        return _statuses(labelled, plan.table, is_closed)
    columns, _ = plan.table.build([])
    table = labelled(list(columns.values())).toDF(*columns)
    if isinstance(plan.table, omop.NoteNlpTable):
        return _as_note_nlp(table, ids, first_id)
    return table


def _check(df: "DataFrame", found: Columns, plan: Plan) -> None:
    if found.id is None:
        fix = "Add one, or name it with id_column, so that mentions can be joined to their notes."
        raise InputError(_SOURCE, None, "found no column of ids", fix)
    for place in found.texts.values():
        if not df.dtypes[place][1].startswith(("string", "varchar", "char", "void")):
            problem = f"column {df.columns[place]!r} does not hold strings"
            raise InputError(_SOURCE, None, problem, "Name the column of notes with text_column.")
    has_spans = found.spans is not None or found.mention
    if not (has_spans or plan.labelling.finds_mentions or plan.labelling.model):
        raise NegnapError("There is no `spans` column. Name the mentions with `terms` or `ner`.")


def _with_own_attributes(df: "DataFrame", plan: Plan) -> Plan:
    """A taught model adds columns. It may be on the executors alone, so one of them is asked."""
    table = plan.table
    if not (plan.labelling.model and isinstance(table, MentionTable)) or table.own_attributes:
        return plan
    ask = partial(_own_attributes, replace(plan.labelling, terms=()))
    answer = df.sparkSession.range(1, numPartitions=1).mapInArrow(ask, "name string").collect()
    own = [row[0] for row in answer]
    first = [name for name in table.added if name in ASSERTION_COLUMNS]
    added = list(dict.fromkeys([*first, *own, *table.added]))
    return replace(plan, table=replace(table, added=added, own_attributes=own))


def _own_attributes(labelling: LabelSettings, _: object) -> Iterator["RecordBatch"]:
    yield arrow_batch({"name": "string"}, ([name] for name in labelling.own_attributes()))


def _distinct_cells(df: "DataFrame", name: str) -> Iterator[str]:
    for row in df.select(name).distinct().toLocalIterator():
        yield cell_text(row[0])


def _numbered(number: int) -> list[str]:
    return [f"c{place}" for place in range(number)]


def _label_partition(
    plan: Plan, names: list[str], columns: ColumnTypes, batches: Iterable["RecordBatch"]
) -> Iterator["RecordBatch"]:
    from pyspark import TaskContext

    from .ml.threads import set_threads

    task = TaskContext.get()
    set_threads(max(1, int(task.cpus())) if task else 1)
    source = f"partition {task.partitionId() if task else 0}"
    by_column = ([column.to_pylist() for column in batch.columns] for batch in batches)
    cells = (record for part in by_column for record in zip(*part, strict=True))
    notes = checked_notes(read_cells(names, cells, plan.reading, source), plan, source)
    run, table = Run(plan), plan.table
    if isinstance(table, StatusTable):
        note_names = (f"{source}, note {number}" for number in count())
        for entry in run.entries(notes, partial(_status_records, table, note_names)):
            yield arrow_batch(columns, entry["kept"])
        return
    for entry in run.entries(notes, table.items):
        if entry["texts"]:
            warnings.warn(TEXTS_MISSING, NegnapWarning, stacklevel=1)
        yield arrow_batch(columns, table.build(entry["kept"])[1])


def _status_records(table: StatusTable, note_names: Iterator[str], note: Note) -> list[Any]:
    """For each of a note's labels: the label, its status, the group, the key and the kept cells."""
    (item,) = table.items(note)
    key, kept = item[:2]
    group = next(note_names) if table.by == BY_NOTE else key
    cells = [next(iter(values), None) for values in kept]
    found: list[Any] = [(label, claim.sortable) for label, claim in table.standings(item).items()]
    return [[*pair, group, key, *cells] for pair in found or [(None, None)]]


def _statuses(
    labelled: Callable[[Sequence[str]], "DataFrame"], table: StatusTable, is_closed: bool
) -> "DataFrame":
    """`StatusTable.build`, done by Spark. Unless the labels are all known, it must look first."""
    from pyspark.sql import functions as f

    records = labelled(["string"] * (4 + len(table.keep)))
    label, status, group, key, *kept = map(f.col, records.columns)
    found = [] if is_closed else records.select(label).dropna().distinct().collect()
    labels = table.with_found(row[0] for row in found)
    agreed = [f.when(f.min(cell) == f.max(cell), f.min(cell)) for cell in kept]
    standings = [f.min(f.when(label == name, status)) for name in labels]
    statuses = [f.substring_index(standing, ":", -1) for standing in standings]
    cells = [f.min(key), *agreed, *statuses]
    named = [cell.alias(f"cell{place}") for place, cell in enumerate(cells)]
    return records.groupBy(group).agg(*named).drop("c2").toDF(*table.columns(labels))


def _as_note_nlp(table: "DataFrame", ids: "DataFrame", first_id: int | None) -> "DataFrame":
    """With unique ids, and the types of OHDSI's DDL for Spark. `ids` has those of the notes."""
    from pyspark.sql import functions as f

    (largest,) = ids.selectExpr("max(abs(try_cast(id AS bigint)))").collect()[0]
    largest = largest or 0
    highest_key = (largest + 1) * _IDS_PER_NOTE if first_id is None else first_id
    if highest_key > _LARGEST["bigint"]:
        raise NegnapError(f"The notes' ids are too long to make others from. {_GIVE_FIRST_ID}")
    types = {name: "int" for name, kind in omop.COLUMNS.items() if kind == "int64"}
    for name, highest in (("note_id", largest), (omop.KEY, highest_key)):
        if highest > _LARGEST["int"]:
            types[name] = "bigint"
            message = f"{name} is a bigint, as its values outgrow the integer of OHDSI's table."
            fix = f" {_GIVE_FIRST_ID}" if name == omop.KEY and first_id is None else ""
            warnings.warn(message + fix, NegnapWarning, stacklevel=3)
    table = table.withColumn(omop.KEY, _note_nlp_id(first_id, _LARGEST[types[omop.KEY]]))
    typed = {name: f.col(name).cast(kind) for name, kind in types.items()}
    now = {"nlp_date": f.current_date(), "nlp_datetime": f.current_timestamp()}
    return table.withColumns(typed | now)


def _note_nlp_id(first_id: int | None, largest: int) -> "Column":
    """Each note has a range of its own, so that appending other notes repeats no id."""
    from pyspark.sql import Window
    from pyspark.sql import functions as f

    # Two mentions can start at one place, and must be numbered alike on every run.
    order = [f.col("offset").cast("long"), f.col("note_nlp_concept_id"), f.col("term_modifiers")]
    if first_id is None:
        place = f.row_number().over(Window.partitionBy("note_id").orderBy(*order))
        key, fits = f.col("note_id") * _IDS_PER_NOTE + place, place <= _IDS_PER_NOTE
        problem = f"A note has over {_IDS_PER_NOTE:,} mentions. {_GIVE_FIRST_ID}"
    else:
        key = f.row_number().over(Window.orderBy("note_id", *order)).cast("long") + (first_id - 1)
        fits = key <= largest
        problem = "The values of note_nlp_id have run out. Give a lower first_id."
    return f.when(fits, key).otherwise(f.raise_error(f.lit(problem)))
