import re
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks import resources
from emolex_tasks.text import clauses
from emolex_tasks.text.constructions import NEGATED, SILENT
from emolex_tasks.text.packs import load_pack
from emolex_tasks.text.sentences import LONGEST_SENTENCE, sentences
from emolex_tasks.text.tokenizer import Tokenizer

TOKENIZERS = {lang: Tokenizer(lang) for lang in resources.languages()}


def read(lang, text, **options):
    """The tokens that count, with the negated ones marked."""
    tokens = TOKENIZERS[lang]([text])
    roles = clauses.roles(tokens, load_pack(lang), **options)
    pairs = zip(tokens.to_lists()[0], roles, strict=True)
    return " ".join("¬" * bool(role & NEGATED) + token for token, role in pairs if not role & SILENT)


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("zh", "高兴不起来", "¬高兴 不 ¬起来"),
        ("zh", "难过个屁", "个 屁"),
        ("zh", "没这么开心过", "这么 开心 过"),
        ("zh", "没那么开心", "没 ¬那么 ¬开心"),
        ("zh", "#比赛失望# 开会 #官方回应#", "开会"),
        ("zh", "#开心# 开会", "# 开心 # 开会"),
        ("zh", "#武汉加油#", "# 武汉 加油 #"),
        ("en", "I'm not sad just happy", "i just happy"),
        ("en", "not fucking happy", "not ¬fucking ¬happy"),
        ("en", "not terribly happy", "not ¬terribly ¬happy"),
        ("en", "can't wait to celebrate", "can not ¬wait to celebrate"),
        ("en", "#Disaster what time is lunch #fail", "what time is lunch #fail"),
        ("de", "leider nicht", "¬leider nicht"),
    ],
)
def test_what_a_construction_leaves_to_be_scored(lang, text, expected):
    assert read(lang, text) == expected


def test_a_lexicons_own_negative_words_are_read_as_the_packs_are():
    assert read("en", "we are not zorbed") == "we are not ¬zorbed"
    assert read("en", "we are not zorbed", feelings=(frozenset({"zorbed"}), frozenset())) == "we are"


def patterns(lang):
    values = tomllib.loads((load_pack(lang).folder / "constructions.toml").read_text("utf-8"))
    return [pattern.split() for kind in values["patterns"].values() for pattern in kind]


@pytest.mark.parametrize("lang", TOKENIZERS)
def test_no_pattern_can_reach_from_one_text_into_the_next(lang):
    for first, *middle, last in (slots for slots in patterns(lang) if len(slots) > 1):
        assert not re.search("<edge>|<start>", " ".join(middle))
        assert not any(re.match(r"[-+¬].*(<edge>|<start>)", slot) for slot in (first, last))


@pytest.mark.slow
@pytest.mark.parametrize("lang", TOKENIZERS)
@given(data=st.data())
def test_a_text_has_the_same_roles_alone_as_among_others(lang, data):
    """Among others, a pattern is matched outward from another slot."""
    pack = load_pack(lang)
    slots = data.draw(st.sampled_from(patterns(lang)))
    words = [*re.findall(r"(?<![<\w])\w+", " ".join(slots)), *",?#[]", *(x[0] for x in pack.seeds.values())]
    texts = data.draw(
        st.lists(st.lists(st.sampled_from(words), max_size=7).map(" ".join), min_size=2, max_size=6)
    )
    alone = [clauses.roles(TOKENIZERS[lang]([text]), pack) for text in texts]
    assert clauses.roles(TOKENIZERS[lang](texts), pack).tolist() == np.concatenate(alone).tolist()


def test_only_a_long_text_is_cut_into_sentences():
    sentence, run_on = "the train leaves at six today !! 😀 ", "word " * (2 * LONGEST_SENTENCE + 20)
    cut, rows = sentences(TOKENIZERS["en"](["", sentence * 4, sentence * 5, "Hi. " * 9, run_on, ""]))
    assert rows.tolist() == [1, 1, 5, 1, 3, 1]
    assert cut.lengths.tolist() == [0, 36, *[9] * 5, 18, 40, 40, 40, 0]
