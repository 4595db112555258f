"""The gate that keeps a clearly worse build from becoming the current release."""

from pathlib import Path

import numpy as np

from emolex_tasks.common.errors import UserError
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.probes import probe_texts
from emolex_tasks.lexicon.lexicon import STARTERS, Lexicon
from emolex_tasks.releases.manifest import read_release_manifest
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evaluate import test_set

LARGEST_TEST_DROP = 0.02  # in macro-F1
SMALLEST_PROBE_SHARE = 0.8  # of the other lexicon's macro-F1
SMALLEST_ENTRY_SHARE = 0.5


def objection(build: Build, release: Path, current: Path | None) -> str | None:
    """Why this release should not become current, if there is a reason."""
    new, rival = Lexicon(release), _rival(build, current)
    if not rival:
        return None
    old, name, saw_the_test = rival
    overrides = build.inputs.overrides
    if len(new) + len(overrides.bans) < SMALLEST_ENTRY_SHARE * len(old) and current:
        return f"it has {len(new):,} entries, and {name} {len(old):,}"
    if new.emotions != old.emotions:
        return None
    overridden = {*overrides.pins, *overrides.bans}
    if build.plan.settings.test and not saw_the_test and (sentences := test_set(build, new.scorer)):
        ours, theirs, is_sure = _compared(sentences, overridden, new, old)
        if is_sure and ours < theirs - LARGEST_TEST_DROP:
            return f"its macro-F1 is {ours:.3f}, and {name}'s {theirs:.3f} on the same sentences"
        if ours > theirs and _compared(sentences, overridden, old, new)[2]:
            return None  # surely better on the user's own test
    if (STARTERS / new.lang).is_dir():
        probes = measure.EvaluationSet.of(
            probe_texts(build.inputs.starter or Lexicon.load(new.lang)), new.scorer
        )
        ours, theirs, is_sure = _compared(probes, overridden | set(build.inputs.own_seeds), new, old)
        if is_sure and ours < SMALLEST_PROBE_SHARE * theirs:
            return (
                f"on texts of well-known emotion words its macro-F1 is {ours:.3f}, and {name}'s {theirs:.3f}; "
                "check the labels and seeds"
            )
    return None


def _rival(build: Build, current: Path | None) -> tuple[Lexicon, str, bool] | None:
    """The lexicon that the release would replace, its name, and whether it was trained on the test file."""
    try:
        if current:
            labels = [file.sha256 for file in read_release_manifest(current).inputs.files.get("labels", [])]
            lexicon = Lexicon(current)
            len(lexicon)  # reads its entries
            return (
                lexicon,
                "the current release",
                build.plan.digests.get(str(build.plan.settings.test)) in labels,
            )
    except (UserError, FileNotFoundError):
        pass  # a damaged release is as good as none
    return (build.inputs.starter, "the starter", False) if build.inputs.starter else None


def _compared(
    sentences: measure.EvaluationSet, skipped: set[str], new: Lexicon, old: Lexicon
) -> tuple[float, float, bool]:
    """On the sentences with none of the `skipped` words, since the user has the last word on those."""
    tokens = sentences.tokens
    texts = ["".join(row) if not new.scorer.tokenizer.pack.spaced else row for row in tokens.to_lists()]
    is_kept = np.array([not any(word in text for word in skipped) for text in texts]) & sentences.is_emotional
    if not len(rows := np.flatnonzero(is_kept)):
        return 0, 0, False
    kept = measure.EvaluationSet(
        sentences.scheme, tokens.take(rows), sentences.gold[rows], sentences.gold2[rows]
    )
    return measure.paired_drop(kept, new.scorer, old.scorer)
