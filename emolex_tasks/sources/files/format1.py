"""Rows as emolex read them for workspace format 1, whose stored and forgotten posts are known by that reading."""

import json
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.corpus.schema import FORMAT1_TEXT, FORMAT1_TIME, TIME
from emolex_tasks.sources.files import dates, layouts
from emolex_tasks.sources.files.rows import RecordRows, column_strings
from emolex_tasks.sources.files.tables import PostRows

# It knew UTC, GMT, CET, CEST, EST, EDT, PST and PDT, and passed over other abbreviations.
_IGNORED_ZONE = (
    r"(\d|[AaPp][Mm]) (?:[ABHIJKMNSW][A-Z]{1,2}T|MSK|ME[SZ]{1,2}|C[ADS]T|EAT|EES?T|PKT|WIB)( \d{4})?$"
)


def reading(batch: PostRows, zone: str) -> dict[str, pa.Array]:
    """It left titles out, kept a styled text as JSON, and used no column of clocks or zones."""
    rows, layout = batch.rows, replace(batch.layout, title=())
    if isinstance(rows, RecordRows) and (name := rows.name_of(layout.text[0])):
        records = [
            record | {name: json.dumps(record[name], ensure_ascii=False)}
            if isinstance(record.get(name), list)
            else record
            for record in rows.records
        ]
        rows = RecordRows(records, rows.lines)
    times = pa.nulls(len(rows), TIME)
    for path in ["date"] if layout.name == "telegram" else layout.time:
        if times.null_count and (column := rows.column(path)) is not None:
            if not pa.types.is_timestamp(column.type):
                column = pc.replace_substring_regex(column_strings(column), _IGNORED_ZONE, r"\1\2")
            own_zone = layouts.WEIBO_ZONE if layout.weibo else zone
            times = pc.coalesce(times, dates.parse_times(column, own_zone, batch.day_order))
    return {FORMAT1_TEXT: layouts.as_stored(layouts.texts_of(rows, layout)), FORMAT1_TIME: times}
