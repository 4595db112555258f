"""The stage that computes the paper's lexicon, and its baselines on request."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from emolex_tasks.corpus.counts import posts_holding
from emolex_tasks.evaluation import measure
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods import baselines
from emolex_tasks.methods import walk as mlrw
from emolex_tasks.stages.build.aggregate import Aggregate, aggregate, word_pairs
from emolex_tasks.stages.build.emoticons import emoticon_vectors
from emolex_tasks.stages.build.hashtags import weigh_hashtags
from emolex_tasks.stages.build.inputs import Build, as_matrix
from emolex_tasks.stages.cache import Summary
from emolex_tasks.text.tokens import Kind

BASELINES = ("pmi-seeds", "pmi-emoticons", "depechemood", "mlrw-seeds", "mlrw-emoticons", "mlrw")
# b1 and b2 of the walks with one kind of signal, from the paper.
ONE_SIGNAL_WALKS = {"mlrw-emoticons": (0.4, 0.6), "mlrw-seeds": (0.45, 0.0)}
TUNING_WEIGHTS = [(b1 / 10, b2 / 10) for b1 in range(2, 8) for b2 in range(1, 10 - b1)]
TUNING_TAUS = (0.15, 0.2, 0.25, 0.3)


@dataclass(frozen=True)
class PaperMethods:
    """The paper's six methods over one build's counts."""

    build: Build
    counts: Aggregate

    @cached_property
    def word_posts(self) -> np.ndarray:
        return posts_holding(self.counts.matrix("words"))

    @cached_property
    def signal_posts(self) -> np.ndarray:
        return posts_holding(self.counts.matrix("signals"))

    @cached_property
    def signal_vectors(self) -> np.ndarray:
        vectors = emoticon_vectors(self.build) | self.build.seeds
        return as_matrix(vectors, self.counts.emoticons + self.counts.seeds, len(self.build.scheme)).astype(
            float
        )

    @property
    def emoticons(self) -> slice:
        return slice(len(self.counts.emoticons))

    @property
    def seeds(self) -> slice:
        return slice(len(self.counts.emoticons), None)

    @cached_property
    def graph(self) -> mlrw.Graph:
        posts = self.counts.posts
        words = mlrw.edge_weights(
            word_pairs(self.build, len(self.word_posts)), self.word_posts, self.word_posts, posts
        )
        together = self.counts.matrix("word_signals").astype(float)
        signals = mlrw.edge_weights(together, self.word_posts, self.signal_posts, posts)
        return mlrw.Graph(words, signals[:, self.emoticons], signals[:, self.seeds])

    def walk(self, b1: float, b2: float) -> mlrw.Walk:
        settings, vectors = self.build.settings, self.signal_vectors
        signals = vectors[self.emoticons], vectors[self.seeds]
        return mlrw.walk(self.graph, *signals, b1=b1, b2=b2, eps=settings.eps, max_rounds=settings.max_rounds)

    def run(self, method: str, b1: float, b2: float) -> tuple[np.ndarray, mlrw.Walk | None]:
        if method.startswith("mlrw"):
            result = self.walk(*ONE_SIGNAL_WALKS.get(method, (b1, b2)))
            return result.distributions, result
        kind = self.seeds if method == "pmi-seeds" else self.emoticons
        vectors = self.signal_vectors[kind]
        if method == "depechemood":
            holds = self.counts.matrix("signals")[:, kind].sign()
            return baselines.depechemood(self.counts.matrix("words"), holds, vectors), None
        together = self.counts.matrix("word_signals")[:, kind]
        posts = self.signal_posts[kind]
        return baselines.strongest_pmi(together, self.word_posts, posts, self.counts.posts, vectors), None

    def draft(self, distributions: np.ndarray, tau: float) -> Draft:
        """The words above `tau`, and the seeds."""
        build, counts = self.build, self.counts
        distributions = np.vstack((distributions, self.signal_vectors[self.seeds]))
        is_word = build.tokenizer.kinds(counts.seeds) == Kind.WORD
        kept = np.flatnonzero(
            np.append(distributions[: len(counts.words)].max(axis=1, initial=0) > tau, is_word)
        )
        vertices = counts.words + counts.seeds
        words, tags = [vertices[i] for i in kept], [counts.tags.get(vertices[i], "") for i in kept]
        posts = np.append(self.word_posts, self.signal_posts[self.seeds])[kept]
        scorer = Scorer.voting(build.tokenizer, build.scheme, words, distributions[kept], counts.merges)
        return Draft(scorer, entry_table(build.scheme, words, distributions[kept], posts, tags))

    def tuned(self) -> tuple[float, float, float]:
        """The b1, b2 and tau with the best MaF on the training sentences that have no emoticon."""
        exam, best = None, []
        for b1, b2 in TUNING_WEIGHTS:
            distributions = self.walk(b1, b2).distributions
            for tau in TUNING_TAUS:
                scorer = self.draft(distributions, tau).scorer
                exam = exam or measure.Exam.of(self.build.lessons.labelled, scorer).counted()
                best.append((measure.on_sentences(scorer, exam)["MaF"], b1, b2, tau))
        return max(best)[1:]

    def associations(self, most: int = 8) -> pa.Table:
        """For each word, the emoticons and seeds that it goes with more often than by chance."""
        pairs = sparse.coo_array(self.counts.matrix("word_signals"))
        expected = self.word_posts[pairs.row] * (self.signal_posts[pairs.col] / max(self.counts.posts, 1))
        order = np.lexsort((-pairs.data * np.log(pairs.data / expected), pairs.row))
        order = order[(pairs.data[order] > np.maximum(expected[order], 1))]
        rows = pairs.row[order]
        order = order[np.arange(len(order)) - np.searchsorted(rows, rows) < most]
        return pa.table(
            {
                "term": pa.array(self.counts.words, pa.string()).take(pairs.row[order]),
                "signal": pa.array(self.counts.emoticons + self.counts.seeds, pa.string()).take(
                    pairs.col[order]
                ),
                "posts": pairs.data[order],
                "lift": np.round(pairs.data[order] / expected[order], 1),
            }
        )


def walk(build: Build) -> Summary:
    return build.run("walk", _walk)


def baseline_names(build: Build) -> list[str]:
    are_wanted = build.settings.baselines and not build.is_soa
    return [name for name in BASELINES if name != build.settings.method] if are_wanted else []


def _walk(build: Build, folder: Path) -> Summary:
    if build.is_soa:
        return weigh_hashtags(build, aggregate(build), folder)
    settings, methods = build.settings, PaperMethods(build, Aggregate.of(build))
    b1, b2, tau = methods.tuned() if settings.tune else (settings.b1, settings.b2, settings.tau)
    distributions, result = methods.run("mlrw" if build.is_refined else settings.method, b1, b2)
    # `refine` weighs every word for itself.
    draft = methods.draft(distributions, 0 if build.is_refined else tau)
    draft.save(folder, associations=methods.associations())
    for name in baseline_names(build):
        methods.draft(methods.run(name, b1, b2)[0], tau).save(folder / name)
    summary: Summary = {"b1": b1, "b2": b2, "tau": tau}
    lines = [f"In: {len(distributions):,} candidate words. Out: {len(draft.entries):,} entries."]
    if result:
        summary |= {"converged": result.converged, "changes": result.changes}
        outcome = "converged" if result.converged else "did not converge, and was stopped"
        lines.append(f"The walk (b1 {b1}, b2 {b2}) {outcome} after {len(result.changes)} rounds.")
    return summary | {"lines": lines}
