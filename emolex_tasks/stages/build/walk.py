"""The stage that runs the random walk, for the build's method and for any baseline that needs one."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from emolex_tasks.evaluation import measure
from emolex_tasks.methods import walk as random_walk
from emolex_tasks.methods.base import Evidence
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.mlrw import voting_lexicon
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import load_evidence
from emolex_tasks.stages.build.pairs import word_pairs
from emolex_tasks.stages.build.results import Walked

TUNING_WEIGHTS = [(b1 / 10, b2 / 10) for b1 in range(2, 8) for b2 in range(1, 10 - b1)]
TUNING_TAUS = (0.15, 0.2, 0.25, 0.3)

Walker = Callable[[float, float], random_walk.Walk]


def is_needed(build: Build) -> bool:
    is_tuned = build.plan.settings.tune and build.method.needs.counts == "words"
    return is_tuned or any(method.needs.walk for method in build.methods().values())


def walk(build: Build, folder: Path) -> Walked:
    settings, evidence = build.plan.settings, load_evidence(build)
    run = _walker(build, evidence)
    b1, b2, tau = (
        _tuned(build.inputs, evidence, run) if settings.tune else (settings.b1, settings.b2, settings.tau)
    )
    result = Walked(b1=b1, b2=b2, tau=tau)
    for name, method in build.methods(b1=b1, b2=b2).items():
        if weights := method.needs.walk:
            walked = run(*weights)
            np.save(folder / f"{name}.npy", walked.distributions)
            if name == settings.method:
                result = Walked(
                    b1=weights[0],
                    b2=weights[1],
                    tau=tau,
                    converged=walked.converged,
                    changes=tuple(walked.changes),
                )
    return result


def _walker(build: Build, evidence: Evidence) -> Walker:
    counts, settings, vectors = evidence.counts, build.plan.settings, evidence.signal_vectors(build.inputs)
    posts, kinds = counts.word_posts, (counts.columns("emoticons"), counts.columns("seeds"))
    words = random_walk.edge_weights(word_pairs(build, len(posts)), posts, posts, counts.posts)
    signals = random_walk.edge_weights(
        counts.word_signals.astype(float), posts, counts.signal_posts, counts.posts
    )
    graph = random_walk.Graph(words, *(signals[:, kind] for kind in kinds))
    return lambda b1, b2: random_walk.walk(
        graph,
        *(vectors[kind] for kind in kinds),
        b1=b1,
        b2=b2,
        eps=settings.eps,
        max_rounds=settings.max_rounds,
    )


def _tuned(inputs: Inputs, evidence: Evidence, run: Walker) -> tuple[float, float, float]:
    """The b1, b2 and tau with the best MaF on the training sentences that have no emoticon."""
    sentences, best = None, []
    for b1, b2 in TUNING_WEIGHTS:
        distributions = run(b1, b2).distributions
        for tau in TUNING_TAUS:
            scorer = voting_lexicon(inputs, evidence, distributions, tau).scorer
            sentences = sentences or measure.EvaluationSet.of(inputs.training.labelled, scorer).counted()
            best.append((measure.on_sentences(scorer, sentences)["MaF"], b1, b2, tau))
    return max(best)[1:]
