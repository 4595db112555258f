import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from emolex_tasks import resources
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.text import clauses
from emolex_tasks.text.chunks import TEXTS_WORTH_CHUNKS
from emolex_tasks.text.packs import load_pack, search_terms
from emolex_tasks.text.spaced import FACES, Spacing
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind

SPACED = [lang for lang in resources.languages() if load_pack(lang).spaced]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "RT @bob: I’m sooooo HAPPYYY, don't cry", "i so happy , do not cry"),
        ("en", "goooood hahahaha can't [NAME] <PHONE>", "good haha can not"),
        ("en", "great:-))) XDD <333 o_O T_T", "great :) xD <3 :O :'("),
        ("en", "(see this): at 10:30 <3.5 http://t.co/x:D", "( see this ) : at 10 : 30 < 3 . 5"),
        ("en", "#Sad #दुःख #ทดสอบ ＃грусть @me.bsky.social", "#sad #दुःख #ทดสอบ #грусть"),
        ("en", "😂😂👍🏽❤️", "😂 😂 👍 ❤"),
        ("fr", unicodedata.normalize("NFD", "L'École n'est pas degoutante"), "l école ne est pas dégoûtante"),
        ("es", "INCREIBLE jajajaja", "increíble jaja"),
        ("de", "Schifffahrt schon schööön", "schifffahrt schon schön"),
        ("ru", "Ещё хорошо) (правда) 1) пло́хо((", "еще хорошо ))) правда 1 ) плохо ((("),
    ],
)
def test_text_is_cut_and_spelt_one_way(lang, text, expected):
    assert Tokenizer(lang)([text]).to_lists() == [expected.split()]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "I'm not very happy, sad", ["very", "happy"]),
        ("fr", "j'aime pas", ["aime"]),
        ("fr", "n'importe quoi", []),
        ("de", "Gut, ich freue mich nicht", ["freue", "mich"]),
        ("de", "nicht", []),
    ],
)
def test_negation_stays_within_its_clause_and_its_text(lang, text, expected):
    tokens = Tokenizer(lang)(["froh", text, "froh"])
    is_negated = clauses.negated(tokens, load_pack(lang))
    assert [tokens.vocabulary[i] for i in tokens.ids[is_negated]] == expected


def test_faces_and_emotion_hashtags_are_emoticons():
    tokenizer, signals = Tokenizer("es"), [*FACES, "#triste", "#sad"]
    assert tokenizer(signals).to_lists() == [[signal] for signal in signals]
    assert set(tokenizer.kinds(signals)) == {Kind.EMOTICON}
    assert tokenizer.kinds(["#madrid"]).tolist() == [Kind.HASHTAG]


def test_a_dictionary_phrase_stays_whole():
    tokens = Tokenizer("en", ["Over the moon", "can't wait"])(["OVER the moon! Can’t wait", "hover the moon"])
    assert tokens.to_lists() == [["over the moon", "!", "can't wait"], ["hover", "the", "moon"]]


@given(
    st.sampled_from(SPACED),
    st.lists(
        st.text("aoxdтё é\u0301'#@:()<3_\n\x04\x05😂\u200d", max_size=14) | st.text(max_size=8), max_size=5
    ),
)
def test_a_text_is_cut_the_same_alone_as_among_others(lang, texts):
    tokenizer = Tokenizer(lang)
    assert tokenizer(texts).to_lists() == [tokenizer([text]).to_lists()[0] for text in texts]


MARKUP = [
    *("RT", "ｒｔ", "@bob", ":", "//", "//@bob", "http://t.co/x", "<a", "&lt;b", "href=x>", "<br", "/>", "[url]"),
    *("<img", "alt=[sad]>", "(so", "good)", "can't", "n'est", "\n", "\xa0", "\u200b", "over", "moon", "é", ""),
]  # fmt: skip
FILLER = [f"RT @bob: post {number}" for number in range(TEXTS_WORTH_CHUNKS)]


def posts_in(lang):
    """Texts of markup and of whatever the pack's own patterns match, with and without spaces between."""
    pack = load_pack(lang)
    patterns = [*pack.noise, *(pattern for pattern, _ in pack.rewrites)]
    matches = [
        st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="utf-8")) for pattern in patterns
    ]
    parts = st.tuples(st.sampled_from(MARKUP) | st.one_of(matches), st.sampled_from([" ", " ", ""]))
    return st.lists(st.lists(parts.map("".join), max_size=6).map("".join), min_size=1, max_size=8)


@pytest.mark.slow
@pytest.mark.parametrize("lang", SPACED)
@pytest.mark.parametrize("dictionary", [[], ["c++", "over moon"]])
@settings(
    suppress_health_check=[HealthCheck.filter_too_much]
)  # `from_regex` discards what fails a look-behind
@given(data=st.data())
def test_cutting_chunk_by_chunk_changes_nothing(lang, dictionary, data):
    tokenizer = Tokenizer(lang, dictionary)
    texts = [*data.draw(posts_in(lang)), "RT @bob : hi", "a // @bob : b", "&lt;b x=y> (so good) over moon"]
    texts.append("pic.x.com/abchttp:// @bob : hi")
    assert tokenizer(texts + FILLER).to_lists()[: len(texts)] == tokenizer(texts).to_lists()


@given(st.sampled_from(SPACED), st.lists(st.text("xdaolie", min_size=1, max_size=8) | st.just("increible")))
def test_the_quick_test_passes_over_no_word_that_is_respelt(lang, words):
    spacing = Spacing(load_pack(lang), ())
    for word, may_respell in zip(words, spacing.may_respell(words), strict=True):
        assert may_respell or spacing.read(word) == (word, Kind.WORD)


@pytest.mark.parametrize("lang", SPACED)
def test_every_listed_word_is_spelt_as_the_tokenizer_spells_it(lang):
    pack = load_pack(lang)
    words = sorted(pack.known_words | {f"#{word}" for word in pack.emotion_hashtags})
    assert Tokenizer(lang)(words).to_lists() == [[word] for word in words]
    assert set(pack.seeds) == set(pack.cues) == set(load_scheme(pack.emotions).names)


@pytest.mark.parametrize("lang", SPACED)
def test_the_crawl_asks_for_every_english_seed_hashtag(lang):
    seeds = [seed for emotion in load_scheme("ucomp").emotions for seed in emotion.seeds]
    assert len(load_scheme("ucomp")) == 20
    assert len(seeds) == len(set(seeds))
    assert set(seeds) <= set(search_terms(lang))
    assert not set(FACES) & set(search_terms(lang))
