"""The one record type between the sources and the corpus. It has no author fields on purpose."""

import pyarrow as pa

POST = pa.schema(
    [
        ("text", pa.string()),
        ("time", pa.timestamp("us", tz="UTC")),  # null for an undated post
        ("lang", pa.string()),
        ("source", pa.string()),  # the file's or the service's name
        ("source_id", pa.string()),
        ("is_repost", pa.bool_()),
    ]
)
