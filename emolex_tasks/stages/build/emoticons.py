"""The stage that gives each emoticon a distribution over the emotions."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.methods.inputs import as_matrix
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import EMOTICONS_FILE, load_evidence
from emolex_tasks.stages.build.results import EmoticonsInferred


def infer_emoticons(build: Build, folder: Path) -> EmoticonsInferred:
    inputs = build.inputs
    found = build.method.infer_emoticons(inputs, load_evidence(build, posts=build.method.needs.posts))
    table = pa.table(
        {
            "emoticon": pa.array(found.names, pa.string()),
            **dict(zip(inputs.scheme.names, found.distributions.T, strict=True)),
            "labelled": as_matrix(inputs.emoticon_counts, found.names, len(inputs.scheme)).sum(
                axis=1, dtype=float
            ),
            "posts": found.posts,
        }
    ).filter(found.distributions.any(axis=1))
    pq.write_table(
        table.sort_by([("posts", "descending"), ("emoticon", "ascending")]), folder / EMOTICONS_FILE
    )
    return EmoticonsInferred(emoticons=len(table), unlabelled=int(np.sum(table["labelled"].to_numpy() == 0)))
