"""The gate that keeps a clearly worse build from becoming the current release."""

from typing import Any

from emolex_tasks.common.errors import UserError
from emolex_tasks.evaluation import measure
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.build.evaluate import (
    HELD_OUT_LABELS,
    HELD_OUT_POSTS,
    exam_of,
    measured_on,
    posts_exam,
)
from emolex_tasks.stages.build.inputs import Build

LARGEST_DROP = 0.02  # in macro-F1
SMALLEST_SHARE = 0.5  # of the current release's entries


def objection(build: Build, store: Releases, name: str) -> str | None:
    """Why this release should not replace the current one, if there is a reason."""
    path = store.current()
    if path is None or path.name == name:
        return None
    if store.pointer().is_later_than(build.plan.created):
        return f"release {path.name} was started later"
    try:
        current = Lexicon(path)
        size, manifest = len(current), current.manifest
    except (UserError, FileNotFoundError):
        return None  # anything is better than a damaged release
    new = Lexicon(store.folder / name)
    if len(new) < SMALLEST_SHARE * size:
        return f"it has {len(new):,} entries, and the current release {size:,}"
    if new.emotions != current.emotions:
        return None
    # A release that learned from the exam would beat every later one, so both then sit one that both have seen.
    if exam := posts_exam(build, "own") if _saw_the_exam(manifest, build) else exam_of(build, new.scorer):
        ours, theirs, is_sure = measure.paired_drop(exam, new.scorer, current.scorer)
        if is_sure and ours < theirs - LARGEST_DROP:
            return f"its macro-F1 is {ours:.3f}, and the current release's {theirs:.3f} on the same sentences"
    return None


def _saw_the_exam(manifest: dict[str, Any], build: Build) -> bool:
    """Whether a release may have learned from the sentences that this build is measured on."""
    labels = [file["sha256"] for file in manifest["inputs"]["files"].get("labels", [])]
    if build.settings.test:
        return build.plan.digests[str(build.settings.test)] in labels
    exam = measured_on(build)
    is_among_its_inputs = exam == HELD_OUT_POSTS or (exam == HELD_OUT_LABELS and bool(labels))
    return is_among_its_inputs and manifest["metrics"]["measured_on"] != exam
