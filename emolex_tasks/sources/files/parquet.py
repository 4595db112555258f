"""Parquet, in batches of bounded size."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from emolex_tasks.sources.files.opening import BadFile, Member
from emolex_tasks.sources.files.rows import BATCH_ROWS, Rows, TableRows

BATCH_BYTES = 256 * 2**20
# A file may expand to this size or this multiple of its own, whichever is more.
MAX_EXPANDED_BYTES = 2**30
MAX_EXPANDED_RATIO = 1000


def read(member: Member) -> Iterator[Rows]:
    try:
        with member.on_disk() as path, path.open("rb") as stream:
            file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            yield TableRows(file.schema_arrow.empty_table(), [])
            line = 1
            for batch in file.iter_batches(_batch_rows(member.name, stream, file.metadata)):
                batch.validate(full=True)
                yield TableRows(pa.table(batch), range(line, line + len(batch)))
                line += len(batch)
    except (pa.ArrowException, UnicodeError) as error:
        raise OSError(" ".join(str(error).split())) from error


def _batch_rows(name: str, stream: IO[bytes], metadata: pq.FileMetaData) -> int:
    """How many rows fit a batch. Refuses a file that expands past the limit, without expanding it."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    file_bytes = stream.seek(0, 2)
    most = max(MAX_EXPANDED_BYTES, MAX_EXPANDED_RATIO * file_bytes)
    size = sum(chunk.total_uncompressed_size + 4 * chunk.num_values for chunk in chunks)
    # The footer counts a repeated text once, so such columns are measured.
    repeated = {chunk.path_in_schema for chunk in chunks if _repeats_texts(chunk)}
    lengths = (length for path in repeated for length in _lengths(stream, metadata, path))
    # Texts that are stored as differences cannot be measured, but none is longer than its chunk.
    deltas = [chunk for chunk in chunks if "DELTA_BYTE_ARRAY" in chunk.encodings and file_bytes < 2**20]
    longest = max((chunk.total_uncompressed_size for chunk in deltas), default=0) or 1
    while size <= most and (batch := next(lengths, None)) is not None:
        size, longest = size + (pc.sum(batch).as_py() or 0), max(longest, pc.max(batch).as_py() or 0)
    if size > most:
        raise BadFile(f"{name} expands to over {most >> 20:,} MB, the limit for its size; save it as CSV")
    return max(1, min(BATCH_ROWS, BATCH_BYTES // longest))


def _repeats_texts(chunk: pq.ColumnChunkMetaData) -> bool:
    """Whether its data pages hold little more than references to its dictionary."""
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page:
        return False
    data_bytes = chunk.total_compressed_size - (chunk.data_page_offset - chunk.dictionary_page_offset)
    return data_bytes < 4 * chunk.num_values + 2**14


def _lengths(stream: IO[bytes], metadata: pq.FileMetaData, path: str) -> Iterator[pa.Array]:
    file = pq.ParquetFile(stream, metadata=metadata, read_dictionary=[path], pre_buffer=False)
    for batch in file.iter_batches(BATCH_ROWS, columns=[path]):
        values = batch.column(0)
        while isinstance(values, pa.StructArray | pa.ListArray | pa.LargeListArray):
            values = values.field(0) if isinstance(values, pa.StructArray) else values.values
        if isinstance(values, pa.DictionaryArray):
            yield pc.binary_length(values.dictionary).take(values.indices)
