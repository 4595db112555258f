"""The one record type between the sources and the corpus. It has no author fields on purpose."""

import pyarrow as pa

TIME = pa.timestamp("us", tz="UTC")
POST = pa.schema(
    [
        ("text", pa.string()),
        ("time", TIME),  # null for an undated post
        ("lang", pa.string()),
        ("source", pa.string()),  # a service's or database's name, or a file's path, which has a slash
        ("source_id", pa.string()),
        ("is_repost", pa.bool_()),
    ]
)

# In an upgraded workspace, posts arrive with these columns too: how format 1 would have read them.
FORMAT1_TEXT, FORMAT1_TIME = "format1_text", "format1_time"
