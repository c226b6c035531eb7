"""Parquet, a few rows at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from .columns import Columns
from .limits import MAX_ROW_CHARS, over_limit
from .rows import ReadOptions, RowStream, TableRecord
from .sources import Source, as_input_error
from .tables import read_table

if TYPE_CHECKING:
    from pyarrow import RecordBatch
    from pyarrow.parquet import FileMetaData

_ROWS_READ_AT_ONCE = 64
_ROWS_WRITTEN_AT_ONCE = 20_000


def read_parquet(source: Source, options: ReadOptions) -> RowStream:
    """Read the notes of a Parquet file. Only the columns that are needed are unpacked.

    source: The open file.
    options: The user's reading options.
    """
    import pyarrow.parquet

    errors = (pyarrow.ArrowException, OSError, UnicodeError)
    problem = "this is not a Parquet file, or it is damaged"
    with (
        source.seekable() as stream,
        as_input_error(errors, source.name, problem, "Copy or export it again."),
    ):
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names = file.schema_arrow.names
        columns = Columns.find(names, options, source.name)
        used_names = [names[column] for column in columns.used]
        _check_size(file.metadata, used_names, source.name)
        batches = file.iter_batches(_ROWS_READ_AT_ONCE, columns=used_names, use_threads=False)
        yield from read_table(columns, _records(batches, names), source.name)


def _records(batches: Iterable["RecordBatch"], names: list[str]) -> Iterator[TableRecord]:
    """Yield a cell for each of the `names`, with None in the columns that were not unpacked."""
    number = 0
    for batch in batches:
        for cells_by_name in batch.to_pylist():
            number += 1
            yield f"row {number}", list(map(cells_by_name.get, names))


def _check_size(metadata: "FileMetaData", used_names: list[str], source: str) -> None:
    """Refuse oversized rows from the sizes in the file's footer, before anything is unpacked."""
    for index in range(metadata.num_row_groups):
        row_group = metadata.row_group(index)
        size = 0
        for column in range(row_group.num_columns):
            chunk = row_group.column(column)
            if chunk.path_in_schema in used_names:
                size += chunk.total_uncompressed_size
        if size > max(row_group.num_rows, 1) * MAX_ROW_CHARS:
            place = f"row group {index + 1}"
            fix = "Split the long notes."
            raise over_limit(source, place, MAX_ROW_CHARS, "characters a row", fix)


def arrow_batch(columns: dict[str, str], records: Iterable[list[Any]]) -> "RecordBatch":
    """Make an Arrow batch from a table's records.

    columns: Each column's type by its name. Types have Arrow's names, such as "int64".
    records: The cells of each record, in the order of `columns`.
    """
    import pyarrow

    rows = [dict(zip(columns, record, strict=True)) for record in records]
    return pyarrow.RecordBatch.from_pylist(rows, schema=pyarrow.schema(columns))


def write(columns: dict[str, str], records: Iterable[list[Any]], file: IO[bytes]) -> None:
    """Write a table, one row group at a time.

    columns: Each column's type by its name. Types have Arrow's names, such as "int64".
    records: The cells of each record, in the order of `columns`.
    file: An open binary file.
    """
    import pyarrow.parquet

    schema = arrow_batch(columns, []).schema
    remaining = iter(records)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while row_group := list(islice(remaining, _ROWS_WRITTEN_AT_ONCE)):
            writer.write_batch(arrow_batch(columns, row_group))
