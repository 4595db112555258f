import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.corpus import store as corpus
from emolex_tasks.corpus.forget import Selection, forget
from emolex_tasks.explorer.examples import MOST_POSTS, around, find_examples
from emolex_tasks.stages.ingest.segment import segment
from tests.support.odd_lexicons import store


def stored(workspace, *texts, lang="zh"):
    store(workspace, [(text, "2024-01-01 12:00") for text in texts], lang)
    segment(workspace)


def texts_with(workspace, term, lang="zh"):
    return {post["text"] for post in find_examples(workspace, lang, term).posts}


def test_a_post_must_use_the_word_and_may_spell_it_otherwise(workspace):
    stored(workspace, "今天很難過", "他离开心爱的城市")
    stored(workspace, "真开心", "难过//@某人:开心")
    assert texts_with(workspace, "难过") == {"今天很難過", "难过//@某人:开心"}
    assert texts_with(workspace, "开心") == {"真开心", "难过//@某人:开心"}
    assert texts_with(workspace, "恐惧") == set()


def test_merged_slang_is_found_only_within_one_post(workspace):
    stored(workspace, "苹果", "香蕉", "苹果香蕉葡萄", "葡萄苹果")
    assert texts_with(workspace, "苹果香蕉") == {"苹果香蕉葡萄"}
    assert texts_with(workspace, "苹果香蕉葡萄") == {"苹果香蕉葡萄"}


def test_a_weibo_topic_finds_its_posts(workspace):
    stored(workspace, "#梅西#没上场", "他没上场")
    assert texts_with(workspace, "#梅西#") == texts_with(workspace, "梅西") == {"#梅西#没上场"}


def test_spaced_words_are_not_glued_into_another(workspace):
    stored(workspace, "there is a way", "go away", "fed up now", "up fed", lang="en")
    assert texts_with(workspace, "away", lang="en") == {"go away"}
    assert texts_with(workspace, "fed up", lang="en") == {"fed up now"}


def test_a_term_with_very_many_cuts_is_searched(workspace):
    stored(workspace, "哈，哈哈，哈哈哈")
    assert texts_with(workspace, "哈" * 200) == texts_with(workspace, " ") == set()


def test_a_hashtag_is_a_use_of_its_word(workspace):
    stored(workspace, "rain again #Gloomy", "sunny", lang="en")
    assert texts_with(workspace, "gloomy", lang="en") == {"rain again #Gloomy"}


@pytest.mark.slow
def test_a_few_posts_are_found_deep_in_a_large_slice(workspace, monkeypatch):
    monkeypatch.setattr(corpus, "ROW_GROUP_POSTS", 5000)
    wanted = [f"第{number}次难过" for number in range(9)]
    stored(workspace, *(f"好 {number}" for number in range(70_000)), *wanted)
    found = texts_with(workspace, "难过")
    assert len(found) == MOST_POSTS
    assert found <= set(wanted)


def test_a_forgotten_post_is_never_shown(workspace):
    stored(workspace, "我很难过", "你也难过")
    assert len(texts_with(workspace, "难过")) == 2
    forget(workspace, Selection(texts=["我很难过"]))
    waiting = find_examples(workspace, "zh", "难过")
    assert (waiting.posts, waiting.unsearched) == ([], 1)
    segment(workspace)
    assert texts_with(workspace, "难过") == {"你也难过"}


@pytest.mark.parametrize("term", ["a.b", "(", "ÉTÉ"])
@given(before=st.text("xy <", max_size=600), after=st.text("xy &", max_size=600))
def test_the_word_stays_in_view_however_long_the_post(term, before, after):
    parts = around(text := before + term.lower() + after, term)
    assert parts[1::2] == [term.lower()]
    assert "".join(parts).strip("…") in text
