import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from emolex_tasks import Lexicon
from emolex_tasks.common.arrays import softmax
from emolex_tasks.config.emotions import Emotion, Scheme
from emolex_tasks.lexicon.scorer import Scorer

english, chinese = Lexicon.load("en"), Lexicon.load("zh")
TEXTS = ["so happy", None, "I am scared"]
ESSAY = "The train leaves at six. " * 9 + "I am so scared! #sad " + "word " * 120


@pytest.mark.parametrize("text", ["I am happy", "so sad and scared", "the train is late", ESSAY])
def test_neutral_and_valence_follow_from_the_explanation(text):
    chances = softmax(english.explain(text).drop(columns="term").sum().to_numpy()[None])[0]
    anger, disgust, fear, joy, sadness, _, neutral = chances
    row = english.score(text).iloc[0]
    assert row["neutral"] == pytest.approx(neutral, abs=1e-5)
    assert row["valence"] == pytest.approx(joy - anger - disgust - fear - sadness, abs=1e-5)


def test_a_text_with_nothing_in_it_is_surely_neutral():
    assert (
        english.score(["", None])[["neutral", "valence", "intensity"]].to_numpy().tolist() == [[1, 0, 0]] * 2
    )


@pytest.mark.parametrize(
    ("lexicon", "rising"),
    [
        (english, ["I am slightly angry", "I am angry", "I am very angry", "I am very very angry"]),
        (english, ["I am sad", "I am SAD", "I am SAD!!!"]),
        (english, ["I love it", "I loooove it"]),
        (english, ["I am happy", "I am happy!", "I am happy!!!"]),
        (chinese, ["我有点难过", "我难过", "我非常难过", "我非常非常难过！！！"]),
        (chinese, ["难过[泪]", "难过[泪][泪][泪]"]),
    ],
)
@pytest.mark.parametrize("company", [0, 200])
def test_stress_raises_intensity(lexicon, rising, company):
    intensity = lexicon.score(rising + ["a b"] * company)["intensity"][: len(rising)]
    assert (np.diff(intensity) > 0).all() and intensity.between(0, 1).all()


def test_acronyms_links_and_negated_degree_words_are_no_stress():
    texts = ["RT @BOBBY: the NBA at www.example.com http://t.co/ABCDEF", "not very happy"]
    assert english.scorer.evidence(texts).stress.tolist() == [0, 0]


def test_counts_list_each_use_of_an_emotion_word_that_is_not_negated():
    rows = english.score(["Sad, sad and furious, not happy 😀", ""], counts=True)
    assert rows[["words", "sadness_words", "anger_words", "joy_words", "matched"]].to_numpy().tolist() == [
        [6, 2, 1, 0, "sad, sad, furious"],
        [0, 0, 0, 0, ""],
    ]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(TEXTS),
        pa.array(TEXTS).dictionary_encode(),
        pa.chunked_array([TEXTS[:1], TEXTS[1:]]),
        pl.Series(TEXTS),
        pl.Series(TEXTS, dtype=pl.Categorical),
        pd.Series(TEXTS, dtype="category"),
        pd.Series(TEXTS, dtype=pd.ArrowDtype(pa.string())),
        np.array(TEXTS, object),
        dict(enumerate(TEXTS)),
    ],
    ids=lambda column: type(column).__module__,
)
def test_any_column_scores_as_a_list_does(column):
    pd.testing.assert_frame_equal(english.score(column), english.score(TEXTS))


def test_a_dict_is_scored_by_its_values():
    assert english.score({"sad": "so happy"})["emotion"].to_dict() == {"sad": "joy"}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_whole_table_is_refused(make):
    with pytest.raises(TypeError, match="one column"):
        english.score(make({"text": TEXTS}))


def test_an_index_on_which_a_join_would_mix_rows_up_is_refused():
    with pytest.raises(ValueError, match="reset_index"):
        english.score(pd.Series(TEXTS, index=[0, 1, 0]))


def test_a_scheme_of_one_emotion_has_no_second():
    scheme, weights = Scheme("own", (Emotion("gratitude", 1),)), np.array([[9, 0]], np.float32)
    scores = Scorer("en", scheme, "softmax", ["thanks"], weights, np.array([0, 1.0])).score(["thanks", "hi"])
    assert scores.top_two(neutral=True).tolist() == [[0, 2], [1, 2]]
