"""Texts with known emotions that are made from the starter alone, so that no input of a build can bend them."""

import numpy as np

from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.lexicon.lexicon import Lexicon

WORDS_PER_EMOTION = 150
FILLERS = 4


def probe_texts(starter: Lexicon) -> Labelled:
    """Each of the starter's strongest words among a few stop words, labelled with its emotion."""
    rng, fillers = np.random.default_rng(0), sorted(starter.scorer.tokenizer.pack.stop_words)
    entries = starter.table.sort_by([("strength", "descending"), ("term", "ascending")])
    words, emotions = (np.array(entries[name].to_pylist()) for name in ("term", "emotion"))
    rows = np.concatenate([np.flatnonzero(emotions == name)[:WORDS_PER_EMOTION] for name in starter.emotions])
    texts = [" ".join([word, *rng.choice(fillers, FILLERS)]) for word in words[rows]]
    return Labelled(texts, emotions[rows].tolist(), [""] * len(rows))
