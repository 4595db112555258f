from collections import Counter
from datetime import UTC, datetime

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from emolex_tasks.corpus import counts
from emolex_tasks.corpus.database import query
from emolex_tasks.corpus.marks import Quarantine
from emolex_tasks.text.tokenizer import Tokenizer
from tests.text.test_tokens import tokens_of

WORDS, SIGNALS = list("abcde"), list("XY")
posts = st.lists(st.lists(st.sampled_from([*WORDS, *SIGNALS, "z"]), max_size=8), max_size=12)
db = duckdb.connect()


@given(posts, st.integers(1, 4))
def test_counts_equal_naive_ones(lists, shards):
    tokens = tokens_of(lists)
    vertices = counts.Vertices(counts.vertex_counts(tokens, WORDS), counts.vertex_counts(tokens, SIGNALS))

    def both(a, b):
        return sum(a in post and b in post for post in lists)

    assert counts.posts_holding(vertices.words).tolist() == [both(a, a) for a in WORDS]
    assert counts.word_signal_counts(db, vertices).toarray().tolist() == [
        [both(a, b) for b in SIGNALS] for a in WORDS
    ]
    parts = [
        counts.word_pair_counts(db, vertices.words, *counts.shard_bounds(5, i, shards)) for i in range(shards)
    ]
    assert sparse.vstack(parts).toarray().tolist() == [[both(a, b) * (a < b) for b in WORDS] for a in WORDS]


@given(posts, st.integers(1, 4))
def test_candidates_are_eligible_and_frequent(lists, fewest):
    tokens, uses = tokens_of(lists), Counter(token for post in lists for token in post)
    found = counts.candidates(db, tokens, tokens.among(set(WORDS)), fewest)
    assert {tokens.vocabulary[i] for i in found} == {word for word in WORDS if uses[word] >= fewest}


def test_a_very_long_post_adds_only_its_first_words():
    held = counts.vertex_counts(tokens_of([list("ab"), list("azbcde")]), WORDS, most_per_post=3)
    assert held.toarray().tolist() == [[1, 1, 0, 0, 0], [1, 1, 1, 0, 0]]


def day(number):
    return datetime(1970, 1, number, tzinfo=UTC)


@pytest.mark.parametrize(
    ("start", "stop", "expected"),
    [
        (None, None, [(5, 1, 1, -(10**9)), (7, 0, 2, 1), (9, 3, 1, 2)]),
        (day(3), day(4), [(7, 0, 1, 2), (9, 3, 1, 2)]),
        (None, day(2), []),
    ],
)
def test_repeated_pieces_count_once_within_the_window(start, stop, expected):
    marks = pa.table(
        {
            "key": pa.array([7, 5, 7, 9], pa.uint64()),
            "place": np.arange(4),
            "time": [day(3), None, day(2), day(3)],
            "is_empty": [False, False, False, True],
            "has_negation": [False] * 4,
            "has_adversative": [False] * 4,
        }
    )
    rows = query(db, "distinct_pieces", {"marks": marks}, start=start, stop=stop).to_pylist()
    assert [(row["key"], row["place"], row["copies"], row["day"]) for row in rows] == expected


def test_a_test_sentence_is_recognised_alone_quoted_or_inside_a_post():
    cut = Tokenizer("zh")
    posts = {
        "今天的晚饭真是好吃[哈哈]": True,
        "同意//@甲:今天的晚饭真是好吃！": True,
        "下班了。今天的晚饭，真是好吃。明天再来": True,
        "谢谢[爱你]": True,
        "谢谢。今天的午饭真是好吃": False,
        "[哈哈]": False,
    }
    quarantine = Quarantine(cut(["今天的晚饭真是好吃。", "谢谢！", "。"]))
    assert quarantine(cut(list(posts))).tolist() == list(posts.values())
