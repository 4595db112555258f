"""The gate that keeps a clearly worse build from becoming the current release."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from emolex_tasks.common.errors import UserError
from emolex_tasks.evaluation import measure, metrics
from emolex_tasks.evaluation.probes import probe_texts
from emolex_tasks.lexicon.lexicon import STARTERS, Lexicon
from emolex_tasks.releases.manifest import read_release_manifest
from emolex_tasks.releases.training_keys import is_training_text, lacks_training_keys
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evaluate import test_set

LARGEST_TEST_DROP = 0.02  # in macro-F1
SMALLEST_PROBE_SHARE = 0.8  # of the other lexicon's macro-F1
SMALLEST_ENTRY_SHARE = 0.5
FEWEST_LABELS, CHANCE_KAPPA = 50, 0.1


def objection(build: Build, release: Path, current: Path | None) -> str | None:
    """Why this release should not become current, if there is a reason."""
    new, rival = Lexicon(release), _rival(build, current)
    if (kappa := _label_kappa(build, new)) is not None and kappa < CHANCE_KAPPA:
        return (
            f"its labels cannot be predicted from their texts (kappa {kappa:.2f}); "
            "check that the label column was not sorted apart from the texts"
        )
    if not rival:
        return None
    old, name = rival
    overrides = build.inputs.overrides
    if len(new) + len(overrides.bans) < SMALLEST_ENTRY_SHARE * len(old) and current:
        return f"it has {len(new):,} entries, and {name} {len(old):,}"
    if new.emotions != old.emotions:
        return None
    overridden = {*overrides.pins, *overrides.bans}
    if sentences := _unseen_test(build, new, old):
        ours, theirs, is_sure = _compared(sentences, overridden, new, old)
        if is_sure and ours < theirs - LARGEST_TEST_DROP:
            return f"its macro-F1 is {ours:.3f}, and {name}'s {theirs:.3f} on the same sentences"
        if ours > theirs and _compared(sentences, overridden, old, new).is_significant:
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


def _label_kappa(build: Build, new: Lexicon) -> float | None:
    """How far labels that it was not fitted on agree with the release, if there are enough to tell."""
    if check := read_release_manifest(new.folder).label_check:
        return check.kappa if check.sentences >= FEWEST_LABELS else None
    if (
        build.plan.settings.test
        or not build.method.needs.posts
        or not (held_out := test_set(build, new.scorer))
    ):
        return None
    counted = held_out.counted()
    return metrics.kappa(counted.gold, counted.answers(new.scorer)[0].argmax(axis=1))


def _rival(build: Build, current: Path | None) -> tuple[Lexicon, str] | None:
    """The lexicon that the release would replace, and its name."""
    with suppress(UserError, FileNotFoundError):  # a damaged release is as good as none
        if current and read_release_manifest(current).entries == len(lexicon := Lexicon(current)):
            return lexicon, "the current release"
    return (build.inputs.starter, "the starter") if build.inputs.starter else None


def _unseen_test(build: Build, new: Lexicon, old: Lexicon) -> measure.EvaluationSet | None:
    """The test sentences that `old` was not trained on, since it would beat any later release on the others."""
    if not build.plan.settings.test or not (sentences := test_set(build, new.scorer)):
        return None
    labels = [file["sha256"] for file in old.manifest["inputs"]["files"].get("labels", [])]
    if lacks_training_keys(old) and build.plan.digests[str(build.plan.settings.test)] in labels:
        return None
    return _rows(sentences, ~is_training_text(old, sentences.tokens))


def _rows(sentences: measure.EvaluationSet, is_kept: np.ndarray) -> measure.EvaluationSet | None:
    """None if no emotional sentence is left."""
    if not len(rows := np.flatnonzero(is_kept & sentences.is_emotional)):
        return None
    return measure.EvaluationSet(
        sentences.scheme, sentences.tokens.take(rows), sentences.gold[rows], sentences.gold2[rows]
    )


def _compared(
    sentences: measure.EvaluationSet, skipped: set[str], new: Lexicon, old: Lexicon
) -> measure.PairedDrop:
    """On the sentences with none of the `skipped` words, since the user has the last word on those."""
    tokens = sentences.tokens
    texts = ["".join(row) if not new.scorer.tokenizer.pack.spaced else row for row in tokens.to_lists()]
    kept = _rows(sentences, np.array([not any(word in text for word in skipped) for text in texts]))
    return measure.paired_drop(kept, new.scorer, old.scorer) if kept else measure.PairedDrop(0, 0, False)
