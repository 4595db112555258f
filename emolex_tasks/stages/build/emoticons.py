"""The stage that gives each emoticon a distribution over the emotions."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.corpus.counts import posts_holding, vertex_counts
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.methods import emoticon_inference
from emolex_tasks.stages.build.aggregate import Aggregate
from emolex_tasks.stages.build.inputs import Build, Vectors, as_matrix
from emolex_tasks.stages.cache import Summary
from emolex_tasks.text import clauses
from emolex_tasks.text.tokens import Kind, Tokens

EMOTICONS_FILE = "emoticons.parquet"


def infer_emoticons(build: Build) -> Summary:
    return build.run("infer_emoticons", _infer)


def emoticon_vectors(build: Build) -> Vectors:
    infer_emoticons(build)
    table = pq.ParquetFile(build.folder("infer_emoticons") / EMOTICONS_FILE).read()
    return dict(zip(table["emoticon"].to_pylist(), distributions_of(table, build.scheme), strict=True))


def _infer(build: Build, folder: Path) -> Summary:
    if build.is_soa:
        numbers = dict.fromkeys([*build.scheme.names, "labelled", "posts"], np.zeros(0))
        pq.write_table(pa.table({"emoticon": pa.array([], pa.string()), **numbers}), folder / EMOTICONS_FILE)
        return {"emoticons": 0, "lines": ["The method soa uses no emoticons."]}
    graph = Aggregate.of(build)
    if build.is_refined:
        tokens = graph.pieces().tokens
        seen = {tokens.vocabulary[i] for i in np.flatnonzero(tokens.kinds == Kind.EMOTICON)}
        names = sorted(seen.union(build.emoticon_counts).difference(build.cues))
    else:
        names = graph.emoticons
    counts = as_matrix(build.emoticon_counts, names, len(build.scheme)).astype(float)
    if build.is_refined:
        distributions, posts = _with_corpus(build, tokens, names, counts)
    else:
        distributions, posts = (
            emoticon_inference.bayes(counts),
            posts_holding(graph.matrix("signals"))[: len(names)],
        )
    table = pa.table(
        {
            "emoticon": pa.array(names, pa.string()),
            **dict(zip(build.scheme.names, distributions.T, strict=True)),
            "labelled": counts.sum(axis=1),
            "posts": posts,
        }
    ).filter(distributions.any(axis=1))
    pq.write_table(
        table.sort_by([("posts", "descending"), ("emoticon", "ascending")]), folder / EMOTICONS_FILE
    )
    labelled = int(np.count_nonzero(table["labelled"].to_numpy()))
    line = f"{len(table):,} emoticons have a distribution; {len(table) - labelled:,} of them from the corpus alone."
    return {
        "emoticons": len(table),
        "lines": [f"In: {counts.sum():,.0f} labelled uses of an emoticon.", line],
    }


def _with_corpus(
    build: Build, tokens: Tokens, names: list[str], counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    holds = vertex_counts(tokens, names).sign()
    shares = normalise_rows(counts.sum(axis=0, keepdims=True) + 1)
    estimate = np.zeros_like(counts)
    if build.uses("new-emoticons"):
        labelled = emoticon_inference.shrunk(counts, estimate, shares)
        is_cue = tokens.among(set(build.cues))
        plain = tokens.per_block(lambda x: x.where(is_cue.take(x.ids) & ~clauses.negated(x, build.pack)))
        cues = vertex_counts(Tokens.concatenate(plain), list(build.cues)).sign()
        evidence = holds @ labelled + cues @ np.array(list(build.cues.values())).reshape(
            -1, len(build.scheme)
        )
        estimate = emoticon_inference.from_company(holds, evidence, labelled, shares)
    return emoticon_inference.shrunk(counts, estimate, shares), posts_holding(holds)
