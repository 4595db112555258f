"""The method of Song et al. (2015): the words to which the random walk gives a clear emotion."""

from dataclasses import dataclass

import numpy as np

from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.entries import entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.methods.base import Evidence, Fit, Method, Needs
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.text.tokens import Kind


@dataclass(frozen=True)
class Threshold:
    tau: float


def voting_lexicon(inputs: Inputs, evidence: Evidence, distributions: np.ndarray, tau: float) -> Draft:
    """The candidate words whose top probability exceeds `tau`, and the seeds."""
    counts, seeds = evidence.counts, evidence.counts.columns("seeds")
    is_kept = distributions.max(axis=1, initial=0) > tau
    kept = np.flatnonzero(np.append(is_kept, inputs.tokenizer.kinds(counts.seeds) == Kind.WORD))
    distributions = np.vstack((distributions, evidence.signal_vectors(inputs)[seeds]))[kept]
    words = list(map((counts.words + counts.seeds).__getitem__, kept))
    posts = np.append(counts.word_posts, counts.signal_posts[seeds])[kept]
    return Draft(
        Scorer.voting(inputs.tokenizer, inputs.scheme, words, distributions, counts.merges),
        entry_table(
            inputs.scheme, words, distributions, posts, [counts.tags.get(word, "") for word in words]
        ),
    )


class Mlrw(Method):
    weights: tuple[float, float] | None = None  # b1 and b2, where the paper fixes them

    def __init__(self, settings: LexiconSettings) -> None:
        super().__init__(settings)
        self.needs = Needs(walk=self.weights or (settings.b1, settings.b2))
        self.parameters = Threshold(settings.tau)

    def fit(self, inputs: Inputs, evidence: Evidence) -> Fit:
        assert evidence.walk is not None
        return Fit(voting_lexicon(inputs, evidence, evidence.walk, self.parameters.tau))


class MlrwEmoticons(Mlrw):
    weights = (0.4, 0.6)


class MlrwSeeds(Mlrw):
    weights = (0.45, 0.0)
