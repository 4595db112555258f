import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks import resources
from emolex_tasks.text import chinese, clauses
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind

tokenizer = Tokenizer("zh")
FRAGMENTS = [
    *"[]#@/:<>&;\n\r\x00\x01\x02\x03 。不好a1\u200d\ufe0f❤👍🏽🇨",
    "//@",
    "http://",
    "[泪]",
    "&#10;",
    "<a ",
    "但是",
]
awkward = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))


def cut(text, using=tokenizer):
    return using([text]).to_lists()[0]


def of_kind(text, kind):
    tokens = tokenizer([text])
    return tokens.only(tokens.kinds == kind).to_lists()[0]


@pytest.mark.parametrize(
    "text",
    [
        "下班了[哈哈]",
        '下班了<img alt="[哈哈]" src="x.png">',
        "下班了［哈哈］",
        "下班了<span class='url-icon'><img alt=[哈哈] src=\"//x/y.png\" /></span>",
    ],
)
def test_an_emoticon_is_never_a_word(text):
    assert of_kind(text, Kind.WORD) == ["下班", "了"]
    assert of_kind(text, Kind.EMOTICON) == ["[哈哈]"]


def test_traditional_characters_fold():
    assert cut("開心[淚]") == cut("开心[泪]") == ["开心", "[泪]"]


@pytest.mark.parametrize("text", ["[转载]", "[视频]", "#某某[超话]#", "[1]"])
def test_labels_in_brackets_are_no_emoticons(text):
    assert of_kind(text, Kind.EMOTICON) == of_kind(text, Kind.WORD) == []


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("❤\ufe0f", "❤"),
        ("👍🏽", "👍"),
        ("👨\u200d👩\u200d👧",) * 2,
        ("🤦🏻\u200d♀\ufe0f", "🤦"),
        ("🇨🇳", "🇨🇳"),
    ],
)
def test_each_emoji_is_one_token_in_its_plain_form(written, plain):
    assert of_kind(f"好{written}{written}", Kind.EMOTICON) == [plain, plain]


def test_a_chain_is_split_by_author():
    pieces, parents = tokenizer(["好看[哈哈]//@甲:太惨了[泪]", "晚安"]).pieces()
    assert pieces.to_lists() == [["好看", "[哈哈]"], ["太惨", "了", "[泪]"], ["晚安"]]
    assert parents.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "noise",
    [
        *(
            "…全文",
            "展开全文c",
            "转发微博",
            "轉發微博",
            "网页链接",
            "回复@甲:",
            "&amp;",
            "\u200b\ufeff",
            "@开心果 ",
        ),
        *("http://t.cn/A6abc ", "13812345678", "138-1234-5678", "some.one@example.com", "wx1234567"),
    ],
)
def test_what_the_author_did_not_say_gives_no_word(noise):
    assert of_kind(f"下雨 {noise} 回家", Kind.WORD) == ["下雨", "回家"]


def test_zero_width_characters_do_not_part_a_word():
    assert cut("开\u200b心") == ["开心"]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["rjieba", "jieba"])
def test_a_users_words_stay_whole_and_reach_no_other_tokenizer(engine):
    own = Tokenizer("zh", ["蚌埠住了", "YYDS", "栓Q", "hello kitty"], engine)
    assert cut("真是蚌埠住了yyds，栓Q，Hello Kitty", own) == [
        "真是",
        "蚌埠住了",
        "yyds",
        ",",
        "栓q",
        ",",
        "hello kitty",
    ]
    assert "蚌埠住了" not in cut("真是蚌埠住了", Tokenizer("zh", engine=engine))


def test_rjieba_cuts_as_jieba_does():
    posts = (resources.DATA / "sample" / "sample_posts.csv").read_text("utf-8").splitlines()[1:]
    texts = [post.rpartition(",")[0] for post in posts]
    ours, theirs = tokenizer(texts).to_lists(), Tokenizer("zh", engine="jieba")(texts).to_lists()
    assert sum(a == b for a, b in zip(ours, theirs, strict=True)) >= 0.98 * len(texts)


def test_tags():
    assert chinese.tag_words(["漂亮", "学校", "北京"]) == ["a", "n", "ns"]


def marked(text, marker):
    tokens = tokenizer([text, "开心"])
    return tokens.where(marker(tokens, tokenizer.pack)).to_lists()


@pytest.mark.parametrize(
    ("text", "reached"),
    [
        ("一点也不开心", ["开心"]),
        ("不是很开心，回家", ["很", "开心"]),
        ("我不", []),
        ("不休息但是开心", ["休息"]),
    ]
    + [(f"{word}开心", []) for word in ("不错", "不得不", "别人", "没想到")],
)
def test_negation_has_a_scope(text, reached):
    assert marked(text, clauses.negated) == [reached, []]


def test_what_comes_before_but_and_what_is_quoted_are_asides():
    assert marked("累但是开心//@甲:难过", clauses.aside) == [["累", "//@", "难过"], []]
    assert marked("//@甲:难过", clauses.aside) == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["zh", "en"])
@given(texts=st.lists(awkward, max_size=5))
def test_a_text_is_cut_the_same_alone_and_among_others(lang, texts):
    using = tokenizer if lang == "zh" else Tokenizer(lang)
    assert using(texts).to_lists() == [cut(text, using) for text in texts]


@pytest.mark.parametrize(
    "unit", ["<a ", "<img ", "[", "@", "a@", "#", "&", "哈", "a", "1", "//@", "\u200d", "http://"]
)
def test_a_long_run_of_one_thing_is_cut(unit):
    assert cut(unit * 20_000 + "\n 开心")[-1] == "开心"
