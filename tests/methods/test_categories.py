import pytest

from emolex_tasks import Lexicon
from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.schemes import read_scheme
from emolex_tasks.stages.build import pipeline
from tests.support.building import add_generated, built, run
from tests.support.odd_lexicons import store

SHEETS = [
    "thanks,gratitude\nsorry,remorse\ngrateful,gratitude\n",
    "Gratitude;thanks\nremorse;sorry\nGRATITUDE;grateful\n",
    "My categories\n\nnote,Category,Word\nx,gratitude,thanks\n,remorse,sorry\n,,\n,gratitude,grateful\n",
]


@pytest.mark.parametrize("sheet", SHEETS)
def test_a_sheet_defines_categories_however_it_is_laid_out(tmp_path, sheet):
    (tmp_path / "mine.csv").write_text(sheet)
    assert read_scheme("mine.csv", tmp_path).seeds == {
        "gratitude": ["thanks", "grateful"],
        "remorse": ["sorry"],
    }


@pytest.mark.parametrize(
    "text", ["thanks\nthank you\n[doge]\n", "word\nthanks\n\nthank you\n[doge]", "thanks, thank you, [doge]"]
)
def test_a_list_is_one_category_named_after_its_file(tmp_path, text):
    (tmp_path / "Gratitude.txt").write_text(text)
    assert read_scheme("Gratitude.txt", tmp_path).seeds == {"gratitude": ["thanks", "thank you", "[doge]"]}


def test_a_word_with_no_category_is_named(tmp_path):
    (tmp_path / "mine.csv").write_text("thanks,gratitude\ngrateful,gratitude\nsorry,\n")
    with pytest.raises(UserError, match="not 'sorry'"):
        read_scheme("mine.csv", tmp_path)


@pytest.mark.slow
def test_one_category_takes_its_seeds_and_their_forms_and_no_other_emotion(workspace):
    store(workspace, [(f"what a day {number} :)", None) for number in range(20)], "en")
    (workspace.home / "remorse.txt").write_text("sorry\napologize\nmy bad\n")
    path = pipeline.run_build(pipeline.start_build(workspace, "en", {"emotions": "remorse.txt"})).path
    inside = ["so sorry that I was late for the meeting this morning", "he apologized", "oh, my bad"]
    outside = ["haha that is hilarious", "I hate you", "I am so sad today", "not sorry", "the bus is at nine"]
    assert Lexicon.load(path).score(inside + outside)["emotion"].tolist() == ["remorse"] * 3 + ["neutral"] * 5
    assert "sorry" in Lexicon.load(path) and "hilarious" not in Lexicon.load(path)
    assert "remorse" in run("score", "--lang", "en", "sorry", home=workspace.home).stdout


@pytest.mark.slow
def test_polarity_ships_as_a_scheme(workspace):
    add_generated(workspace, 100)
    scores = built(workspace, emotions="polarity").score(
        ["开心", "喜欢", "害怕", "愤怒", "不开心", "明天开会"]
    )
    assert scores["emotion"].tolist() == ["positive"] * 2 + ["negative"] * 3 + ["neutral"]
