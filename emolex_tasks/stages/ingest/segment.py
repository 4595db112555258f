"""The stages that work slice by slice: `segment` and `filter`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Self

from pyarrow import feather

from emolex_tasks.common import parallel, storage
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import marks
from emolex_tasks.corpus.manifest import Slice, read_manifest
from emolex_tasks.corpus.segmented import Pieces, SharedVocabulary
from emolex_tasks.corpus.store import read_slice
from emolex_tasks.sources.files.word_lists import read_words
from emolex_tasks.stages.cache import StageResult, cached, is_done, result_in
from emolex_tasks.stages.languages import languages_to_build
from emolex_tasks.text import tokenizer
from emolex_tasks.text.packs import load_pack

POSTS_WORTH_PROCESSES = 60_000
POSTS_PER_SHARD = 2_000_000
MOST_SHARDS = 32

_tokenizer = lru_cache(maxsize=8)(tokenizer.Tokenizer)


class Segmented(StageResult):
    slices: int = 0
    posts: int = 0
    pieces: int = 0
    tokens: int = 0


class Filtered(StageResult):
    slices: int = 0
    pieces: int = 0
    is_empty: int = 0
    has_negation: int = 0
    has_adversative: int = 0


@dataclass(frozen=True)
class Segmentation:
    """One way of cutting a language's posts, and where its results are kept."""

    workspace: Workspace
    lang: str
    dictionary: tuple[str, ...]
    engine: str

    @classmethod
    def of(cls, workspace: Workspace, lang: str, settings: LexiconSettings) -> Self:
        words = read_words(settings.dictionary) if settings.dictionary else []
        return cls(workspace, lang, tuple(sorted(set(words))), settings.engine)

    @property
    def tokenizer(self) -> tokenizer.Tokenizer:
        return _tokenizer(self.lang, self.dictionary, self.engine)

    @cached_property
    def fingerprint(self) -> str:
        return storage.fingerprint(
            tokenizer.VERSION, load_pack(self.lang).cutting, self.dictionary, self.engine
        )

    def tokens_folder(self, slice_name: str) -> Path:
        return self.workspace.work / "tokens" / f"{slice_name}-{self.fingerprint}"

    def marks_folder(self, slice_name: str) -> Path:
        return self.workspace.work / "marks" / f"{slice_name}-{self.fingerprint}"

    def segment(self, part: Slice) -> Segmented:
        def make(folder: Path) -> Segmented:
            # A slice that compaction made begins with the slices that were cut on earlier nights.
            earlier = list(takewhile(is_done, map(self.tokens_folder, part.parts)))
            already_cut = sum(result_in(path, Segmented).posts for path in earlier)
            posts = read_slice(self.workspace, part, ["text", "time", "key"])
            pieces = Pieces.of(posts[already_cut:], self.tokenizer)
            if earlier:
                pieces = Pieces.concatenate([*map(Pieces.load, earlier), pieces])
            pieces.save(folder)
            return Segmented(
                slices=1, posts=part.posts, pieces=len(pieces.tokens), tokens=len(pieces.tokens.ids)
            )

        return cached(self.tokens_folder(part.name), Segmented, make)

    def filter(self, part: Slice) -> Filtered:
        def make(folder: Path) -> Filtered:
            table = marks.mark(self.pieces(part), load_pack(self.lang))
            feather.write_feather(table, folder / "marks.arrow")
            flags = ("is_empty", "has_negation", "has_adversative")
            return Filtered(
                slices=1, pieces=len(table), **{flag: int(table[flag].to_numpy().sum()) for flag in flags}
            )

        if not is_done(self.marks_folder(part.name)):
            self.segment(part)  # first, so that its time is not counted as the filter's
        return cached(self.marks_folder(part.name), Filtered, make)

    def pieces(self, part: Slice) -> Pieces:
        self.segment(part)
        return Pieces.load(self.tokens_folder(part.name))

    def vocabulary(self, parts: Sequence[Slice], more_words: list[str]) -> SharedVocabulary:
        """Of slices that have been prepared."""
        return SharedVocabulary([self.tokens_folder(part.name) for part in parts], more_words)

    def prepare(self, parts: Sequence[Slice]) -> None:
        """Segment and filter whichever of these slices still need it."""
        jobs = [(self, part) for part in parts]
        _run(Segmentation.filter, _unfiltered(jobs))
        _run(Segmentation.segment, _unsegmented(jobs))  # any that has lost only its tokens


Job = tuple[Segmentation, Slice]


def _run(step: Callable[[Segmentation, Slice], StageResult], jobs: list[Job]) -> Counter[str]:
    is_large = len(jobs) > 1 and sum(part.posts for _, part in jobs) >= POSTS_WORTH_PROCESSES
    workers = jobs[0][0].workspace.settings.workers if is_large else 1
    totals: Counter[str] = Counter()
    for result in parallel.starmap(step, sorted(jobs, key=lambda job: -job[1].posts), workers):
        totals.update(result.model_dump())
    return totals


def _all_jobs(workspace: Workspace) -> list[Job]:
    manifest, wanted = read_manifest(workspace), languages_to_build(workspace)
    ways = [Segmentation.of(workspace, lang, workspace.lexicon_settings(lang)) for lang in wanted]
    return [(way, part) for way in ways for part in manifest.of(way.lang)]


def _unsegmented(jobs: list[Job]) -> list[Job]:
    return [(way, part) for way, part in jobs if not is_done(way.tokens_folder(part.name))]


def _unfiltered(jobs: list[Job]) -> list[Job]:
    return [(way, part) for way, part in jobs if not is_done(way.marks_folder(part.name))]


def shards_for(workspace: Workspace, posts: int) -> int:
    return workspace.settings.shards or min(1 + posts // POSTS_PER_SHARD, MOST_SHARDS)


def segment_shards(workspace: Workspace) -> int:
    """How many tasks the waiting slices are worth."""
    waiting = _unsegmented(_all_jobs(workspace))
    return min(len(waiting), shards_for(workspace, sum(part.posts for _, part in waiting)))


def segment(workspace: Workspace, shard: int = 0, shards: int = 1) -> Segmented:
    return Segmented(**_run(Segmentation.segment, _unsegmented(_all_jobs(workspace)[shard::shards])))


def filter_posts(workspace: Workspace) -> Filtered:
    return Filtered(**_run(Segmentation.filter, _unfiltered(_all_jobs(workspace))))
