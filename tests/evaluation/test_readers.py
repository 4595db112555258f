import numpy as np
import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import find_scheme, load_scheme
from emolex_tasks.evaluation.labelled import read_labelled
from emolex_tasks.evaluation.references import read_reference
from emolex_tasks.lexicon.overrides import Overrides, read_overrides
from emolex_tasks.sources.files.word_lists import read_words
from emolex_tasks.text.tokenizer import Tokenizer

DUTIR7 = load_scheme("dutir7")


def saved(tmp_path, text, name="file.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        (
            "a.csv",
            "text,label,label2\n今天真是太好了,happiness,like\n明天周二,none,\n没有标签,,\n",
            "utf-8-sig",
        ),
        (
            "a.csv",
            "我的标注\n\nText;LABEL;Label2\r\n今天真是太好了; Happiness;Like\r\n明天周二;None;\r\n",
            "gbk",
        ),
        (
            "a.txt",
            '[{"id":1,"content":"今天真是太好了","label":"happiness","label2":"like"},{"content":"明天周二","label":"neutral"}]',
            "utf-8",
        ),
        (
            "a.xml",
            '<?xml version="1.0" encoding="UTF-16"?><Data><weibo id="1">'
            '<sentence id="1" opinionated="Y" emotion-1-type="happiness" emotion-2-type="like">'
            "今天真是太好了</sentence>"
            '<sentence id="2" opinionated="N">明天周二</sentence></weibo></Data>',
            "utf-16",
        ),
    ],
)
def test_labelled_files_as_people_save_them(tmp_path, name, text, encoding):
    labelled = read_labelled(saved(tmp_path, text, name, encoding), "zh", DUTIR7)
    assert labelled.texts == ["今天真是太好了", "明天周二"]
    assert [column.tolist() for column in labelled.classes(DUTIR7)] == [[3, 7], [4, -1]]


def test_a_coarser_label_allows_each_emotion_that_it_covers(tmp_path):
    rows = "".join(f"句子,{label}\n" for label in ("angry", "happy", "sad", "fear", "neutral", "unsure"))
    allowed = read_labelled(saved(tmp_path, "text,label\n" + rows), "zh", DUTIR7).allowed(DUTIR7)
    assert [np.flatnonzero(row).tolist() for row in allowed] == [[0, 2], [3, 4], [1], [5], [7], []]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("text,note\n好,a\n", "--label-column"),
        ("text,label\n好,1\n坏,0\n", "none of its labels"),
        ("text,label\n", ""),
    ],
)
def test_unusable_labels_are_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=f"file.csv.*{cause}"):
        read_labelled(saved(tmp_path, text), "zh", DUTIR7)


REFERENCES = {
    "dutir": "词语, 词性种类, 词义数, 词义序号, 情感分类, 强度, 极性, "
    "辅助情感分类, 强度, 极性\n"
    "null, adj, 1.0, 1.0, NA, 3.0, 2.0, NB , 1.0, 2.0\n開心, adj, 1.0, 1.0, PA, 5.0, 1.0, , , \n",
    "song": "Entry=disgust sadness happiness happiness like fear surprise\nnull=0 0.25 0.75 0 0 0 0\n"
    "开心=0 0 0 1 0 0 0\n",
    "nrc": "A notice.\n\nnull\tanger\t3\nnull\tsadness\t1\nnull\tnegative\t1\n开心\tjoy\t1\n开心\tfear\t0\n",
    "nrc-hashtag": "anger\tnull\t1.5\nsadness\tnull\t0.5\njoy\t开心\t2\n",
    "depechemood": "Lemma#PoS\tANGRY\tDONT_CARE\tHAPPY\tSAD\nnull#n\t0.6\t0.2\t0\t0.2\n开心#a\t0\t0\t1\t0\n",
    "feel": "id,word,polarity,joy,sadness,anger\n1,null,negative,0,1,3\n2,开心,positive,1,0,0\n3,桌子,positive,0,0,0\n",
    "more columns": "id,Emotion,Word,note,weight\n1,anger,null,x,3\n2,sadness,null,,1\n3,happiness,开心,y,\n",
    "weight first": "Weight,emotion,word\n7.5E-01,anger,null\n０.２５,Sadness.,null\nNA,ｊｏｙ,开心\n",
    "typed": "null anger 3\nnull 哀 1\n开心 Happiness\n",
    "semicolons": "My seeds\nWord;Anger;Sadness;Happiness\nnull;0,75;0,25;0\n开心;0;0;1\n",
}


@pytest.mark.parametrize("layout", REFERENCES)
def test_each_lexicon_format_gives_the_same_distributions(tmp_path, layout):
    reference = read_reference(saved(tmp_path, REFERENCES[layout]), DUTIR7, Tokenizer("zh"))
    assert reference.words == ["null", "开心"]
    np.testing.assert_allclose(reference.distributions, [[0, 0.25, 0.75, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 0]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("word,joy,anger\n好,#VALUE!,0\n", "'#VALUE!', the joy of '好', is not a number"),
        ("emotion,weight\njoy,0.5\nanger,1\n", "gives no word an emotion"),
    ],
)
def test_a_damaged_lexicon_is_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read_reference(saved(tmp_path, text), DUTIR7, Tokenizer("zh"))


@pytest.mark.parametrize(
    "text",
    [
        "绝绝子 like\n城管 ban\n",
        "Emotion,Word\nlike,绝绝子\nban,城管\nban,\n",
        "id,word,note,emotion\n1,绝绝子,x,like\n2,城管,,ban\n",
    ],
)
def test_overrides_are_found_by_their_header(tmp_path, text):
    overrides = read_overrides(saved(tmp_path, text), DUTIR7, Tokenizer("zh"))
    assert overrides == Overrides({"绝绝子": 4}, frozenset({"城管"}))


def test_a_word_list_may_be_a_jieba_dictionary_in_gbk(tmp_path):
    path = saved(tmp_path, "绝绝子 100 a\n\n蚌埠住了 l\n凡尔赛文学\nhello kitty\n", "words.txt", "gbk")
    assert read_words(path) == ["绝绝子", "蚌埠住了", "凡尔赛文学", "hello kitty"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no emotion"),
        ("[a]\n[term]\n", "another column"),
        ("[a]\nseed = 1\n[b]\n", "one .table."),
        ("[a]\nseeds = 'x'\n[b]\n", "lists of text"),
        ("[a]\n[Neutral]\n", "another column"),
        ("[a]\npolarity = 5\n[b]\n", "1, -1 or 0"),
        ("[a]\nnegated = 'c'\n[b]\n", "negated to 'c'"),
    ],
)
def test_a_faulty_scheme_is_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        find_scheme(saved(tmp_path, text, "own.toml").name, tmp_path)


@pytest.mark.parametrize("text", ['{"开心": ["joy"], "气": ["anger"]}', '{"joy": ["开心"], "anger": ["气"]}'])
def test_a_json_lexicon_lists_emotions_by_word_or_words_by_emotion(tmp_path, text):
    reference = read_reference(saved(tmp_path, text, "a.json"), DUTIR7, Tokenizer("zh"))
    assert (reference.words, reference.strengths.argmax(1).tolist()) == (["开心", "气"], [3, 2])


def test_a_word_that_names_an_emotion_does_not_make_its_row_a_header(tmp_path):
    path = saved(tmp_path, "id,emotion,word\n1,happiness,开心\n2,sadness,sad\n3,anger,气\n")
    assert read_reference(path, DUTIR7, Tokenizer("zh")).words == ["sad", "开心", "气"]
