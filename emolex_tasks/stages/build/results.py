"""What each stage of a build reports. `wording.py` puts it into sentences."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from emolex_tasks.methods.base import LabelCheck, Recovery
from emolex_tasks.releases.manifest import EvaluationKind, Funnel
from emolex_tasks.stages.cache import StageResult


class NotNeeded(StageResult):
    method: str


class Aggregated(StageResult):
    funnel: Funnel
    candidates: int
    first_post: datetime | None
    last_post: datetime | None
    unreached: list[str]  # the emotions that no signal in these posts shows
    is_held_out: bool = False
    native_seeds: bool = False  # whether the language's own hashtags were seeds
    class_posts: dict[str, int] | None = None  # the posts with a seed hashtag of each emotion


class PairsCounted(StageResult):
    pairs: int


class EmoticonsInferred(StageResult):
    emoticons: int
    unlabelled: int


class Walked(StageResult):
    """The weights as they were used, after any tuning. `changes` is empty if only baselines walked."""

    b1: float
    b2: float
    tau: float
    converged: bool = True
    changes: tuple[float, ...] = ()


class WordsLearned(StageResult):
    posts: int
    known_words: int
    recovery: Recovery | None


class Fitted(StageResult):
    new: dict[str, str]  # each word's emotion, the best supported first
    changed: dict[str, str]
    label_check: LabelCheck | None = None
    entries: int
    terms: int
    pins: int
    bans: int
    converged: bool | None
    parameters: dict[str, Any]


class Evaluated(StageResult):
    kind: EvaluationKind
    test_name: str | None
    metrics: dict[str, Any]
    baselines: dict[str, dict[str, Any]]


class Published(StageResult):
    """`unchanged` is a release that was built before and then rolled back from."""

    lang: str
    version: str
    path: Path
    status: Literal["current", "held", "waiting", "rejected", "window", "unchanged"]
    reason: str | None  # why it is held
    entries: int
    notes: list[str]
