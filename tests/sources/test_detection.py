import pyarrow as pa
import pytest

from emolex_tasks.sources import languages
from emolex_tasks.sources.languages import Detector, codes

ENGLISH = "I really hate waiting for this train every morning"
SPANISH = "Hoy estoy muy contenta porque viene mi familia"


def numbered(text, count):
    return [f"{text} {number}" for number in range(count)]


def detected(texts, **options):
    return Detector(**options)(pa.array(texts, pa.string())).to_pylist()


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        ("en", ["英语", "英文", "英語", "English", "EN-us", "eng", "английский", "English (US)"]),
        ("zh", ["中文(简体)", "汉语", "Simplified Chinese", "zh_TW", "cn", "chi", "粤语"]),
        ("pt", ['["pt-BR", "en"]', "Brazilian Portuguese", "葡萄牙语", "português"]),
        ("ja", ["日语", "日本語", "jpn", "Japanese"]),
        (None, ["und", "qme", "unknown", "N/A", "nan", "其他", "未知", "3", None]),
    ],
)
def test_a_label_names_its_language_in_any_spelling(code, labels):
    assert codes(pa.array(labels)).to_pylist() == [code] * len(labels)


def test_a_mostly_chinese_file_keeps_its_other_languages_apart():
    texts = numbered("今天很开心", 850) + numbered(ENGLISH, 75) + numbered("今日はとても楽しかった", 75)
    assert detected(texts) == ["zh"] * 850 + ["en"] * 75 + ["ja"] * 75


def test_what_chinese_posts_borrow_leaves_them_chinese():
    borrowed = [
        "233",
        "😀",
        "ok",
        "[doge]",
        "(ノДヽ)",
        "我の一天",
        "这本《スタイルブック》还不错",
        "今天也要 good good study",
        None,
    ]
    assert set(detected(numbered("今天很开心", 200) + borrowed)) == {"zh"}


def test_a_file_in_one_language_is_judged_by_a_sample_but_another_script_is_never_missed(monkeypatch):
    judged, guess = [], languages._guess
    monkeypatch.setattr(languages, "_guess", lambda text: judged.append(text) or guess(text))
    found = detected([*numbered(ENGLISH, 20_000), "😀", "今天很开心", "أنا سعيد جدا اليوم", "мне грустно"])
    assert found == ["en"] * 20_001 + ["zh", "ar", "ru"]
    assert len(judged) < 2 * languages.SAMPLE_POSTS


def test_a_second_language_in_the_same_script_is_found():
    assert detected(numbered(ENGLISH, 2_940) + numbered(SPANISH, 60)) == ["en"] * 2_940 + ["es"] * 60


def test_a_text_with_no_words_takes_the_default():
    assert detected(["😀", "233"], default="de") == ["de", "de"]
    assert detected([]) == []
