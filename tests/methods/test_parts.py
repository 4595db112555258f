"""Each part of `refined`, on posts made so that only that part can give the right answer. No workspace is used."""

import random

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.corpus.segmented import Pieces
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.methods.base import Counts, Evidence
from emolex_tasks.methods.inputs import Inputs, TrainingSet
from emolex_tasks.methods.refined.method import Refined
from emolex_tasks.text.tokenizer import Tokenizer
from tests.support.building import TOPICS, add, built, generated_posts

SCHEME, TOKENIZER = load_scheme("dutir7"), Tokenizer("zh")


def fit(without, posts=(), labels=(), walked=None, seeds=None):
    method = Refined(LexiconSettings(starter=False, without=without))
    files = [Labelled(*map(list, zip(*labels, strict=True)), [""] * len(labels))] if labels else []
    training = TrainingSet.of(files, TOKENIZER, SCHEME)
    inputs = Inputs(TOKENIZER, SCHEME, training, seeds, with_cues=method.needs.cues, pools_emoticons=True)
    tokens = TOKENIZER([*(text for text, _ in generated_posts(600)), *posts]).compact()
    holds, none = sparse.csr_array(np.ones((100, 1))), sparse.csr_array((100, 0))
    counts = Counts([walked or "桌子"], [], [], {}, [], holds, none, sparse.csr_array((1, 0)))
    pieces = Pieces(tokens, pa.table({"day": np.zeros(len(tokens), int)}))
    emoticons = method.infer_emoticons(inputs, Evidence(counts, pieces))
    vectors = {
        name: row for name, row in zip(emoticons.names, emoticons.distributions, strict=True) if row.any()
    }
    walk = SCHEME.folding(["fear"]) if walked and method.needs.walk else None
    return method.fit(inputs, Evidence(counts, pieces, vectors, walk))


def chance(result, text, emotion):
    return result.lexicon.scorer.score([text]).probabilities[0, SCHEME.index(emotion)]


def among_topics(*texts):
    return [f"{first}，{text}，{second}" for first in TOPICS[:6] for second in TOPICS[6:12] for text in texts]


PAIRS = [
    (f"{topic}，{text}", label)
    for topic in TOPICS
    for text, label in (("桌子 椅子", "fear"), ("椅子 桌子", "like"))
]
CASES = {
    "cues": ({"posts": among_topics("榴莲，毛骨悚然")}, "榴莲", "fear"),
    "new-emoticons": ({"posts": among_topics("[新表情]，害怕")}, "[新表情]", "fear"),
    "walk": ({"posts": among_topics("榴莲"), "walked": "榴莲"}, "榴莲", "fear"),
    "regression": ({"posts": among_topics("榴莲，害怕")}, "榴莲", "fear"),
    "ngrams": (
        {"labels": [*generated_posts(100), *((x, "fear") for x in among_topics("毒蛇", "蟒蛇", "海蛇"))]},
        "水蛇",
        "fear",
    ),
    "pairs": ({"labels": PAIRS * 5}, "桌子 椅子", "fear"),
    "corrections": (
        {"posts": among_topics("放假[哈哈]"), "seeds": {"放假": SCHEME.folding(["fear"])[0]}},
        "放假",
        "fear",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("part", CASES)
def test_a_part_raises_the_right_emotion(part):
    given, text, emotion = CASES[part]
    assert chance(fit([], **given), text, emotion) > chance(fit([part], **given), text, emotion) + 0.02


def test_the_fit_says_whether_it_converged(monkeypatch):
    assert fit([], labels=PAIRS).converged
    monkeypatch.setattr("emolex_tasks.methods.refined.regression.TOLERANCE", 0)
    assert fit([], labels=PAIRS).converged is False


def test_cross_validation_tells_labels_that_help_from_shuffled_ones():
    rows = [
        (text, label) for word, label in (("榴莲", "fear"), ("西瓜", "like")) for text in among_topics(word)
    ]
    assert fit([], labels=rows).label_check.gain_low > 0
    shuffled = random.Random(0).sample([label for _, label in rows], len(rows))
    assert (
        fit([], labels=[(text, x) for (text, _), x in zip(rows, shuffled, strict=True)]).label_check.gain_low
        <= 0
    )


@pytest.mark.slow
def test_slang_joins_what_the_segmenter_cuts(workspace):
    add(
        workspace,
        [*(text for text, _ in generated_posts(1500)), *(f"{x}[泪]" for x in among_topics("嘎咕鸭"))],
    )
    assert "嘎咕鸭" in built(workspace, starter=False)
    assert "嘎咕鸭" not in built(workspace, starter=False, without=["slang"])


@pytest.mark.slow
def test_the_spam_filter_drops_short_posts_that_differ_in_a_number(workspace):
    add(
        workspace,
        [*(text for text, _ in generated_posts(600)), *(f"咖啡豆[怒] {number}" for number in range(3000))],
    )
    assert "咖啡豆" not in built(workspace, starter=False)
    assert built(workspace, starter=False, without=["spam-filter"]).entry("咖啡豆")["polarity"] < 0
