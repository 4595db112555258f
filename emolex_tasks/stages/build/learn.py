"""The stage that learns new and changed words from all the distinct posts."""

from pathlib import Path

import msgspec
import numpy as np

from emolex_tasks.methods.base import Corpus
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import LEARNING_FILE, load_counts
from emolex_tasks.stages.build.results import WordsLearned
from emolex_tasks.stages.build.selection import rows_by_slice
from emolex_tasks.text.tokens import Tokens


def is_needed(build: Build) -> bool:
    return build.method.needs.corpus and build.inputs.starter is not None


def learn_words(build: Build, folder: Path) -> WordsLearned:
    inputs, slices, counts = build.inputs, build.plan.slices, load_counts(build)
    inputs.segmentation.prepare(slices)
    shared = inputs.segmentation.vocabulary(slices, [])
    places, keys = np.load(build.folder("aggregate") / "distinct.npy")
    members = rows_by_slice(places.astype(np.int64), len(slices))

    def block(number: int) -> tuple[Tokens, np.ndarray]:
        posts, own_keys = shared.tokens(number).take(members[number][1]), keys[members[number][0]]
        if not inputs.test:
            return posts, own_keys
        kept = np.flatnonzero(~inputs.quarantine(posts))
        return posts.take(kept), own_keys[kept]

    learning = build.method.learn_words(inputs, Corpus(shared.entries, len(slices), block), counts)
    (folder / LEARNING_FILE).write_bytes(msgspec.json.encode(learning))
    return WordsLearned(posts=len(keys), known_words=learning.known_words, recovery=learning.recovery)
