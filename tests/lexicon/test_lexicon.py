import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks import Lexicon
from emolex_tasks.common.arrays import softmax
from emolex_tasks.common.errors import UserError
from emolex_tasks.lexicon import batches
from tests.support.building import generated_posts

starter = Lexicon.load("zh")
POSITIVE = {"happiness", "like"}


@pytest.mark.parametrize(
    ("text", "emotions"),
    [
        ("今天真开心", {"happiness"}),
        ("開心", {"happiness"}),
        ("这家店不错", POSITIVE),
        ("吓死我了", {"fear"}),
        ("没想到是他", {"surprise"}),
        ("虽然很累，但是很开心", {"happiness"}),
        ("虽然很开心，但是很难过", {"sadness"}),
        ("[泪]", {"sadness"}),
        *(
            (text, {"sadness", "anger", "disgust"})
            for text in ("不开心", "今天一点也不开心", "我不喜欢他", "不是很高兴", "不满意", "not happy")
        ),
        *(
            (text, {"neutral"})
            for text in ("会议定于下午三点在二楼举行", "", "   ", "。。。", "@开心果", "http://t.cn/x")
        ),
    ],
)
def test_the_starter_reads_plain_sentences(text, emotions):
    assert starter.score(text)["emotion"].item() in emotions


def test_a_series_keeps_its_index_and_its_missing_texts():
    texts = pd.Series(["难过", None, np.nan, 233, "开心"], index=[9, 3, 4, "a", 0])
    scores = starter.score(texts)
    assert scores.index.equals(texts.index)
    assert list(scores) == ["emotion", "emotion2", *starter.emotions, "neutral", "valence", "intensity"]
    assert scores["emotion"].iloc[[0, 1, 2, 4]].tolist() == ["sadness", "neutral", "neutral", "happiness"]
    assert "neutral" not in set(starter.score(texts, neutral=False)["emotion"])
    assert starter.score([]).shape == (0, 12)


def test_one_value_is_one_text_and_what_is_no_text_is_refused():
    for value, emotion in ((np.str_("今天很开心"), "happiness"), (None, "neutral"), (np.nan, "neutral")):
        assert starter.score(value)["emotion"].tolist() == [emotion]
        assert starter.explain(value)["term"].iloc[-1] == "(bias)"
    assert np.nan not in starter
    for value in ("开心".encode(), ["很", "开心"]):
        with pytest.raises(TypeError, match="must be a str"):
            starter.score(pd.Series([value]))


@pytest.mark.slow
@given(
    st.lists(
        st.text(st.sampled_from("不开心难过但是很好[泪]，a😊 "), max_size=12) | st.text(max_size=9),
        max_size=4,
    )
)
def test_scores_are_distributions_that_the_explanation_adds_up_to(texts):
    probabilities = starter.score(texts)[starter.emotions].to_numpy()
    for text, row in zip(texts, probabilities, strict=True):
        sums = starter.explain(text)[starter.emotions].sum().to_numpy()
        np.testing.assert_allclose(softmax(sums[None])[0], row, atol=1e-5)


def test_explain_lists_terms_in_order_with_negation_marked():
    assert starter.explain("今天不开心")["term"].tolist()[:3] == ["今天", "不", "¬开心"]


def test_worker_processes_give_the_same_scores(monkeypatch):
    texts = [text for text, _ in generated_posts(300)]
    alone = starter.score(texts)
    monkeypatch.setattr(batches, "BATCH", 40)
    pd.testing.assert_frame_equal(starter.score(texts), alone, atol=1e-6)


def test_looking_a_word_up():
    assert max(starter["開心"], key=starter["开心"].get) == "happiness"
    assert sum(starter["开心"].values()) == pytest.approx(1)
    assert "用户" * 9 not in starter
    with pytest.raises(KeyError):
        starter["用户" * 9]


def test_the_starter_is_small_and_names_what_went_into_it():
    assert sum(path.stat().st_size for path in starter.folder.iterdir()) < 8_000_000
    assert starter.manifest["sets"] and "prior" not in starter.manifest["inputs"]["files"]


def test_a_missing_damaged_or_newer_lexicon_is_refused(tmp_path):
    with pytest.raises(UserError, match="no lexicon"):
        Lexicon.load(tmp_path / "nothing")
    with pytest.raises(UserError, match="name the release's folder"):
        Lexicon.load(starter.folder / "lexicon.parquet")
    copy = shutil.copytree(starter.folder, tmp_path / "copy")
    (copy / "weights.parquet").write_bytes(b"PAR1")
    with pytest.raises(UserError, match="not a whole emolex release"):
        Lexicon.load(copy)
    (copy / "scoring.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match=r"format version 2.*Upgrade"):
        Lexicon.load(copy)
