import pytest

from emolex_tasks.text.chunks import TEXTS_WORTH_CHUNKS
from emolex_tasks.text.repair import repaired
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind

TOKENIZERS = {lang: Tokenizer(lang) for lang in ("zh", "en", "ru")}


def cut(lang, text, company=0):
    return TOKENIZERS[lang]([text] + ["a b"] * company).to_lists()[0]


NAMES = [
    *("@maria.zorblatt", "@maria..zorb_99", "@.zorblatt", "＠maria.zörblatt", "@" + "zorb" * 15),
    *("@zorb.bsky.social", "@zorb-latt.my-site.example.org", "zorb.bsky.social", "bsky.app/profile/zorb"),
    *("@zorb@mastodon.social", "@зорб@mas.to", "josé.garcía@example.com", "t.me/zorblatt"),
    *("wxid_zhang88", "wxid_ab", "zhang_san88"),
]
LABELLED = {
    "zh": ["微信 zhangsan", "加V：zorblatt", "微信号是zorb-latt", "vx:zorblatt", "回复@maria.zorblatt:"],
    "en": ["RT @zorb-latt.example.org:", "u/zorblatt"],
}


@pytest.mark.parametrize("company", [0, TEXTS_WORTH_CHUNKS])
@pytest.mark.parametrize(("lang", "around"), [("zh", "下雨"), ("en", "rain")])
def test_no_part_of_a_handle_or_contact_id_is_a_token(lang, around, company):
    for name in NAMES + LABELLED[lang]:
        assert cut(lang, f"{around} {name} {around}", company) == [around, around], name


@pytest.mark.parametrize("company", [0, TEXTS_WORTH_CHUNKS])
def test_an_id_after_a_messengers_name_is_dropped(company):
    assert cut("en", "Telegram: zorblatt or IG:zorb.latt", company) == ["telegram", "or", "ig"]


def test_the_words_after_a_handle_stay():
    assert cut("en", "thanks @bob. Great day and/or night") == [
        "thanks",
        ".",
        "great",
        "day",
        "and",
        "/",
        "or",
        "night",
    ]
    assert cut("zh", "@张三.开心 t_t") == [".", "开心", "t_t"]


@pytest.mark.parametrize("company", [0, TEXTS_WORTH_CHUNKS])
@pytest.mark.parametrize(
    ("lang", "text", "misread_as"),
    [
        *(("en", "he isn’t happy 😭", codec) for codec in ("cp1252", "latin-1", "mac_roman")),
        ("en", "a naïve café", "cp1252"),
        ("ru", "мне очень грустно", "cp1251"),
        ("ru", "мне очень грустно", "latin-1"),
        ("zh", "今天不开心", "latin-1"),
    ],
)
def test_text_encoded_twice_or_saved_as_bytes_is_cut_as_the_original(lang, text, misread_as, company):
    for garbled in (text.encode().decode(misread_as), repr(text.encode())):
        assert cut(lang, garbled, company) == cut(lang, text)


def test_sound_text_is_left_alone():
    texts = ["NÃO É", "café…»", "b'day party", "Всё хорошо", "√2", "« déjà »"]
    assert list(map(repaired, texts)) == texts


def test_other_sites_emoticons_and_slang_in_letters_or_digits_are_tokens():
    emoticons = ["[泣不成声]", "[哭惹r]", "[tv_大哭]", "[2233娘_大笑]", "[来古-疑问]", "[666]"]
    tokens = TOKENIZERS["zh"](["".join(emoticons).upper() + "[2021]", "yyds了emo了233333了66666"])
    assert tokens.only(tokens.kinds == Kind.EMOTICON).to_lists()[0] == emoticons
    assert tokens.only(tokens.kinds == Kind.WORD).to_lists()[1][::2] == ["yyds", "emo", "2333", "666"]


def test_a_learned_word_is_cut_whole_but_breaks_up_no_dictionary_word():
    assert Tokenizer("zh", words=["下头"])(["真下头", "低下头"]).to_lists() == [
        ["真", "下头"],
        *TOKENIZERS["zh"](["低下头"]).to_lists(),
    ]
