"""The shipped starters, and the scripts that make them. Neither needs the teacher."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emolex_tasks import Lexicon, resources
from emolex_tasks.config.emotions import load_scheme

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from base_build import plain_name
from labelled_sets import DEV, TEST, TRAIN, Example, LabelledSet, Source
from recipes import Recipe
from table import from_people


def labelled_set(classes, **source):
    examples = [Example(f"text {i}", names, len(names) == 1, "en", TRAIN) for i, names in enumerate(classes)]
    return LabelledSet(Source("set", "set.parquet", "credit", "terms", **source), "en", examples)


@pytest.mark.parametrize("lang", resources.languages())
def test_a_starter_is_small_and_credits_its_sources(lang):
    starter = Lexicon.load(lang)
    assert sum(path.stat().st_size for path in starter.folder.iterdir()) < 8_000_000
    assert starter.manifest["teacher"]["name"].startswith("sentence-transformers/")
    assert Recipe.of(lang, Path()).values["terms"].items() < starter.manifest["sets"].items()


@pytest.mark.parametrize("lang", resources.languages())
def test_listed_words_show_their_emotion_by_themselves(lang):
    pairs = [(word, name) for name, words in Recipe.of(lang, Path()).words.items() for word in words]
    scored = Lexicon.load(lang).score([word for word, _ in pairs])["emotion"]
    assert np.mean(scored == "neutral") < 0.03
    assert np.mean(scored == [name for _, name in pairs]) > 0.75


@pytest.mark.parametrize(
    ("lang", "words"),
    [("en", "table government phone police coffee vaccine"), ("zh", "桌子 政府 手机 学校 疫苗 警察")],
)
def test_topics_are_neutral_by_themselves(lang, words):
    assert set(Lexicon.load(lang).score(words.split())["emotion"]) == {"neutral"}


def test_the_chinese_starter_reads_slang_and_other_sites_emoticons_in_a_sentence():
    expected = {
        "看完真的破防了": "sadness",
        "这家店绝绝子": "like",
        "这部电影YYDS": "like",
        "这种人好下头": "disgust",
        "明天开学[泣不成声]": "sadness",
        "明天开学[哭惹R]": "sadness",
        "明天开学[tv_大哭]": "sadness",
        "明天开学[2233娘_大笑]": "happiness",
    }
    assert Lexicon.load("zh").score(list(expected))["emotion"].tolist() == list(expected.values())


def test_a_sites_variant_has_its_plain_name():
    assert {plain_name(x) for x in ("[大哭]", "[tv_大哭]", "[大哭r]", "[2233娘_大哭]")} == {"[大哭]"}
    assert [plain_name(x) for x in ("[cheer]", "大哭")] == ["[cheer]", "大哭"]


def test_a_coarse_label_allows_each_class_that_it_may_mean():
    scheme = load_scheme("dutir7")
    rows, allowed, weights = labelled_set(
        [("angry",), ("happy", "sad"), ("neutral",)], scheme="smp5"
    ).targets(scheme)
    names = np.array([*scheme.names, "neutral"])
    assert [set(names[x]) for x in allowed] == [
        {"anger", "disgust"},
        {"happiness", "like"},
        {"sadness"},
        {"neutral"},
    ]
    assert rows.tolist() == [0, 1, 1, 2]
    assert weights == pytest.approx([1, 0.5**0.5, 0.5**0.5, 1])


def test_a_mostly_neutral_set_does_not_decide_what_is_neutral():
    labelled = labelled_set([("joy",)] * 10 + [("neutral",)] * 90, neutral_share=0.2)
    examples = from_people(labelled, Lexicon.load("en").scorer)
    assert np.average(examples.targets[:, -1], weights=examples.weights) == pytest.approx(0.2)


def test_a_text_is_in_one_part_whatever_the_order_of_the_file(tmp_path):
    texts, parts = [f"text {i}" for i in range(200)], []
    for rows in (texts, texts[::-1]):
        pq.write_table(pa.table({"text": rows, "label": ["joy"] * len(rows)}), tmp_path / "set.parquet")
        parts.append({x.text: x.part for x in labelled_set([]).source.read(tmp_path)})
    assert parts[0] == parts[1]
    assert set(parts[0].values()) == {TRAIN, DEV, TEST}
