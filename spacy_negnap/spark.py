"""The command's table as a Spark DataFrame. Needs the `spark` extra.

The driver checks the options and plans the query. Each executor reads and labels its partitions
with the command's own steps. Spark itself groups the statuses, and numbers the rows of NOTE_NLP.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from .batch.batches import OnBadRow, make_batches
from .batch.label_settings import LabelSettings
from .batch.labelling import label_batches
from .batch.notes import Note
from .batch.plan import Plan, TermsOption, make_plan
from .batch.reading import checked_notes
from .batch.summary import JobSummary
from .batch.tables import omop
from .batch.tables.base import TEXTS_MISSING, ColumnTypes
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

_FRAME_NAME = "the DataFrame"
# By Arrow's names for them. PySpark's own conversion from Arrow's types is not public.
_SPARK_TYPES = {
    "string": "string",
    "int64": "long",
    "bool": "boolean",
    "double": "double",
    "date32": "date",
    "timestamp[us]": "timestamp_ntz",
}
# What an executor gives of each label in each note, before the note's kept cells.
_STATUS_FIELDS = ("label", "priority", "group", "key")
_IDS_PER_NOTE = 1000
_LARGEST = {"int": 2**31 - 1, "bigint": 2**63 - 1}
_GIVE_FIRST_ID = "Give first_id, which is 1 more than the highest note_nlp_id of your table."


class _NoteFrame(NamedTuple):
    """The columns that are read, and the user's names for them, which the frame no longer has."""

    frame: "DataFrame"
    names: list[str]


def annotate(
    df: "DataFrame",
    *,
    terms: TermsOption | None = None,
    first_id: int | None = None,
    **options: Any,
) -> "DataFrame":
    """The table that `negnap annotate` gives, for a DataFrame of notes.

    df: The notes, with a column of ids. Mentions come from a `spans` column, from `terms` or from
        the `ner` pipeline.
    terms: A term list's file on the driver, or the terms themselves.
    first_id: With `omop=True`, the first `note_nlp_id`. With None, each is made from its note's id.
    **options: Those of `spacy_negnap.annotate`. `model` and `ner` must be installed on the
        executors, or be folders that the executors can read.
    """
    plan = make_plan(terms=terms, **options)
    if first_id is not None and not isinstance(plan.table, omop.NoteNlpTable):
        raise NegnapError("first_id numbers the rows of NOTE_NLP. Give omop=True, or leave it out.")
    found = Columns.find(df.columns, plan.reading, _FRAME_NAME)
    _check_columns(df, found, plan)
    plan = _with_own_attributes(df, plan)

    all_columns = df.toDF(*map(_name_at, range(len(df.columns))))
    frame = all_columns.select(*map(_name_at, found.used))
    if isinstance(plan.table, StatusTable) and plan.table.latest:
        dates = _distinct_cells(frame, _name_at(found.kept[plan.table.latest]))
        plan = replace(plan, table=plan.table.with_dates(dates))
    assert found.id is not None
    note_ids = frame.select(_name_at(found.id)).toDF("id")
    if found.line is not None:
        # The rows of a split note must meet in one partition to be joined.
        frame = frame.repartition(_name_at(found.id))
    notes = _NoteFrame(frame, [df.columns[position] for position in found.used])

    if isinstance(plan.table, StatusTable):
        return _status_table(notes, plan, plan.table, has_spans=found.spans is not None)
    columns, _ = plan.table.build([])
    table = _labelled(notes, plan, list(columns.values())).toDF(*columns)
    if isinstance(plan.table, omop.NoteNlpTable):
        return _as_note_nlp(table, note_ids, first_id)
    return table


def _name_at(position: int) -> str:
    """Columns go by position, since Spark reads a name with a dot as a path into a struct."""
    return f"c{position}"


def _check_columns(df: "DataFrame", found: Columns, plan: Plan) -> None:
    if found.id is None:
        fix = "Add one, or name it with id_column, so that mentions can be joined to their notes."
        raise InputError(_FRAME_NAME, None, "found no column of ids", fix)
    for position in found.texts.values():
        name, column_type = df.dtypes[position]
        if not column_type.startswith(("string", "varchar", "char", "void")):
            fix = "Name the column of notes with text_column."
            raise InputError(_FRAME_NAME, None, f"column {name!r} does not hold strings", fix)
    has_spans = found.spans is not None or found.mention
    if not (has_spans or plan.labelling.finds_mentions or plan.labelling.model):
        raise NegnapError("There is no `spans` column. Name the mentions with `terms` or `ner`.")


def _with_own_attributes(df: "DataFrame", plan: Plan) -> Plan:
    """A taught model adds columns. It may be on the executors alone, so one of them is asked."""
    table = plan.table
    if not plan.labelling.model or not isinstance(table, MentionTable) or table.own_attributes:
        return plan
    ask = partial(_own_attributes_on_executor, replace(plan.labelling, terms=()))
    answer = df.sparkSession.range(1, numPartitions=1).mapInArrow(ask, "name string").collect()
    own = [name for (name,) in answer]
    # As in the command's table, they follow the built-in attributes.
    built_in = [name for name in table.added if name in ASSERTION_COLUMNS]
    added = list(dict.fromkeys([*built_in, *own, *table.added]))
    return replace(plan, table=replace(table, added=added, own_attributes=own))


def _own_attributes_on_executor(labelling: LabelSettings, _: object) -> Iterator["RecordBatch"]:
    yield arrow_batch({"name": "string"}, ([name] for name in labelling.own_attributes()))


def _distinct_cells(df: "DataFrame", name: str) -> Iterator[str]:
    for (cell,) in df.select(name).distinct().toLocalIterator():
        yield cell_text(cell)


def _labelled(notes: _NoteFrame, plan: Plan, types: Sequence[str]) -> "DataFrame":
    """What `_label_partition` gives, in columns of these Arrow types."""
    columns = {_name_at(position): kind for position, kind in enumerate(types)}
    schema = ", ".join(f"{name} {_SPARK_TYPES[kind]}" for name, kind in columns.items())
    return notes.frame.mapInArrow(partial(_label_partition, plan, notes.names, columns), schema)


def _label_partition(
    plan: Plan, names: list[str], columns: ColumnTypes, partition: Iterable["RecordBatch"]
) -> Iterator["RecordBatch"]:
    """Read, label and write on an executor. `names` are the input's, and `columns` the output's."""
    from pyspark import TaskContext

    from .ml.threads import set_threads

    task = TaskContext.get()
    set_threads(max(1, int(task.cpus())) if task else 1)
    source = f"partition {task.partitionId() if task else 0}"

    rows = read_cells(names, _cells_by_row(partition), plan.reading, source)
    batches = make_batches(checked_notes(rows, plan, source), OnBadRow.STOP)
    table = plan.table
    note_count = 0
    for batch in label_batches(batches, plan.labelling, JobSummary(plan)):
        if isinstance(table, StatusTable):
            status_rows = []
            for note in batch.notes:
                status_rows.extend(_status_rows(table, note, f"{source}, note {note_count}"))
                note_count += 1
            yield arrow_batch(columns, status_rows)
        else:
            if table.needs_texts and batch.tally["totals"]["converted"]:
                warnings.warn(TEXTS_MISSING, NegnapWarning, stacklevel=1)
            _, table_rows = table.build(table.items_of_all(batch.notes))
            yield arrow_batch(columns, table_rows)


def _cells_by_row(partition: Iterable["RecordBatch"]) -> Iterator[tuple[Any, ...]]:
    for record_batch in partition:
        by_column = [column.to_pylist() for column in record_batch.columns]
        yield from zip(*by_column, strict=True)


def _status_rows(table: StatusTable, note: Note, unique_name: str) -> list[list[str | None]]:
    """A row of `_STATUS_FIELDS` and kept cells for each of a note's labels, and at least one."""
    key = table.key(note)
    # Two notes with one id stay two rows.
    group = unique_name if table.by == BY_NOTE else key
    kept = [cell or None for cell in table.kept_cells(note)]
    (item,) = table.items(note)
    priorities = table.priorities(item)
    if not priorities:
        return [[None, None, group, key, *kept]]
    return [[label, priority.sortable, group, key, *kept] for label, priority in priorities.items()]


def _status_table(
    notes: _NoteFrame, plan: Plan, table: StatusTable, *, has_spans: bool
) -> "DataFrame":
    """`StatusTable.build`, done by Spark."""
    from pyspark.sql import functions as sql

    status_rows = _labelled(notes, plan, ["string"] * (len(_STATUS_FIELDS) + len(table.keep)))
    label, priority, group, key, *kept = map(sql.col, status_rows.columns)

    # Spark needs the columns before it runs. If the notes can bring labels of their own, they are
    # labelled once more just to find those.
    takes_any_entity = plan.labelling.ner and not plan.labelling.ner_labels
    found_labels = []
    if has_spans or takes_any_entity or not table.labels:
        distinct = status_rows.select(label).dropna().distinct()
        found_labels = [name for (name,) in distinct.collect()]
    labels = table.labels_including(found_labels)

    cells = [sql.min(key)]
    for column in kept:
        # A kept cell is left empty where the notes of a group differ.
        cells.append(sql.when(sql.min(column) == sql.max(column), sql.min(column)))
    for name in labels:
        winner = sql.min(sql.when(label == name, priority))
        cells.append(sql.substring_index(winner, ":", -1))
    named = [cell.alias(f"cell{position}") for position, cell in enumerate(cells)]
    group_column = _name_at(_STATUS_FIELDS.index("group"))
    return status_rows.groupBy(group).agg(*named).drop(group_column).toDF(*table.columns(labels))


def _as_note_nlp(table: "DataFrame", note_ids: "DataFrame", first_id: int | None) -> "DataFrame":
    """The table with unique ids, and with the types of OHDSI's DDL for Spark."""
    from pyspark.sql import functions as sql

    (answer,) = note_ids.selectExpr("max(abs(try_cast(id AS bigint))) AS largest").collect()
    largest_note_id = answer.largest or 0
    largest_key = (largest_note_id + 1) * _IDS_PER_NOTE if first_id is None else first_id
    if largest_key > _LARGEST["bigint"]:
        raise NegnapError(f"The notes' ids are too long to make others from. {_GIVE_FIRST_ID}")

    types = {name: "int" for name, kind in omop.COLUMNS.items() if kind == "int64"}
    for name, largest in (("note_id", largest_note_id), (omop.KEY, largest_key)):
        if largest > _LARGEST["int"]:
            types[name] = "bigint"
            message = f"{name} is a bigint, as its values outgrow the integer of OHDSI's table."
            if name == omop.KEY and first_id is None:
                message += f" {_GIVE_FIRST_ID}"
            warnings.warn(message, NegnapWarning, stacklevel=3)

    table = table.withColumn(omop.KEY, _note_nlp_id(first_id, _LARGEST[types[omop.KEY]]))
    typed = {name: sql.col(name).cast(kind) for name, kind in types.items()}
    now = {"nlp_date": sql.current_date(), "nlp_datetime": sql.current_timestamp()}
    return table.withColumns(typed | now)


def _note_nlp_id(first_id: int | None, largest: int) -> "Column":
    """With no `first_id`, each note has its own range of ids, which no other note can repeat."""
    from pyspark.sql import Window
    from pyspark.sql import functions as sql

    # Two mentions can start at one place, and must be numbered alike on every run.
    order = [
        sql.col("offset").cast("long"),
        sql.col("note_nlp_concept_id"),
        sql.col("term_modifiers"),
    ]
    if first_id is None:
        number_in_note = sql.row_number().over(Window.partitionBy("note_id").orderBy(*order))
        key = sql.col("note_id") * _IDS_PER_NOTE + number_in_note
        fits = number_in_note <= _IDS_PER_NOTE
        problem = f"A note has over {_IDS_PER_NOTE:,} mentions. {_GIVE_FIRST_ID}"
    else:
        number = sql.row_number().over(Window.orderBy("note_id", *order)).cast("long")
        key = number + (first_id - 1)
        fits = key <= largest
        problem = "The values of note_nlp_id have run out. Give a lower first_id."
    return sql.when(fits, key).otherwise(sql.raise_error(sql.lit(problem)))
