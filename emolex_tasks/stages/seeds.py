"""The automatic half of the paper's seed selection. A person then keeps the best few per emotion."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.counts import posts_holding, vertex_counts
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.plan import Plan

STRONG = 5 / 9  # of the reference's highest intensity: DUTIR's levels 5, 7 and 9


def propose_seeds(
    workspace: Workspace,
    lang: str,
    reference: Path,
    emotions: str | None,
    top: int,
    min_intensity: float | None,
) -> pa.Table:
    """A row per word, with its intensity for each emotion; `--seeds` reads this table as it is."""
    build = Build(
        workspace, Plan.make(workspace, lang, {"reference": reference.resolve(), "emotions": emotions})
    )
    if not build.plan.slices or not build.inputs.reference:
        raise UserError(
            f"the corpus has no {lang} posts to count words in; add some with `emolex ingest FILE`"
        )
    words, strengths = build.inputs.reference.words, build.inputs.reference.strengths
    build.inputs.segmentation.prepare(build.plan.slices)
    slices = map(
        build.inputs.segmentation.vocabulary(build.plan.slices, []).tokens, range(len(build.plan.slices))
    )
    counts = np.sum([posts_holding(vertex_counts(tokens, words)) for tokens in slices], axis=0)
    intensity, major = strengths.max(axis=1), strengths.argmax(axis=1)
    # A word with several senses adds up past the scale's top, so a quantile stands for the top.
    least = STRONG * np.quantile(intensity, 0.95, method="lower") if min_intensity is None else min_intensity
    ranked = [i for i in np.argsort(-counts, kind="stable") if intensity[i] >= least - 1e-9]
    rows = [
        i
        for emotion in range(len(build.inputs.scheme))
        for i in [i for i in ranked if major[i] == emotion and counts[i]][:top]
    ]
    return pa.table(
        {
            "word": pa.array([words[i] for i in rows], pa.string()),
            "emotion": pa.array([build.inputs.scheme.names[major[i]] for i in rows], pa.string()),
            "posts": counts[rows],
            **dict(zip(build.inputs.scheme.names, strengths[rows].T, strict=True)),
        }
    )
