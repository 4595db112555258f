"""A release's `manifest.json`: all that went into it, and how it measured. Fields with defaults may be absent."""

from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from emolex_tasks.common import storage
from emolex_tasks.config.settings import validated
from emolex_tasks.methods.base import LabelCheck, Recovery

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"

EvaluationKind = Literal["test", "held_out_labels", "held_out_posts", "training_posts", "none"]


class Record(BaseModel, defer_build=True):
    pass


class FileRecord(Record):
    name: str  # never a path, since a release is made to be shared
    sha256: str


class WordLists(Record):
    """How many words of each kind shaped the lexicon."""

    shipped_seeds: int
    own_seeds: int
    cues: int  # model-written, beside the seeds
    pins: int
    bans: int


class ReleaseInputs(Record):
    corpus_revision: int
    first_post: datetime | None
    last_post: datetime | None
    timezone: str | None = None
    first_day: date | None = None  # of the posts, in that zone
    last_day: date | None = None
    starter: str | None
    starter_sources: dict[str, Any] = {}  # a copy, since a later emolex ships another starter
    labelled_sentences: int
    word_lists: WordLists | None = None
    files: dict[str, list[FileRecord]]


class Funnel(Record):
    """`pieces` is `used` plus all that were `dropped`."""

    posts: int
    pieces: int
    dropped: dict[str, int]
    used: int


class LearningRecord(Record):
    posts: int  # distinct texts
    known_words: int
    recovery: Recovery | None  # None if the corpus is too small to teach any word
    new: int
    changed: int


class ReleaseManifest(Record):
    format_version: int = FORMAT_VERSION
    emolex: str
    version: str
    lang: str
    method: str
    emotions: list[str]
    planned: datetime
    created: datetime
    inputs: ReleaseInputs
    settings: dict[str, Any]
    parameters: dict[str, Any] = {}  # the method's
    converged: bool | None = None  # the method's optimiser
    funnel: Funnel
    walk: dict[str, Any]  # its weights and convergence; for `soa`, the seed hashtags' posts
    learning: LearningRecord | None = None
    label_check: LabelCheck | None = None
    entries: int
    entries_per_emotion: dict[str, int]
    evaluation: EvaluationKind | None = None
    metrics: dict[str, Any]
    baselines: dict[str, dict[str, Any]]
    notes: list[str]
    seconds: dict[str, float]


def read_release_manifest(folder: Path) -> ReleaseManifest:
    values = storage.read_json(folder / MANIFEST_FILE)
    storage.check_format(values.get("format_version"), FORMAT_VERSION, folder)
    return validated(ReleaseManifest, values, folder / MANIFEST_FILE)
