import pytest

from emolex_tasks.explorer.editions import Shelf
from emolex_tasks.explorer.reading import read
from emolex_tasks.explorer.words import EMOTICONS, look_up


@pytest.fixture
def shelf(workspace):
    return Shelf(workspace, "zh")


def test_search_reads_an_emoticon_as_a_scored_text_does(shelf):
    starter = shelf.usual
    for emoticon in ["😡", *starter.table(EMOTICONS)["emoticon"].to_pylist()[::40]]:
        entry, reading = look_up(shelf, starter, emoticon).entry, read(starter.lexicon, emoticon)
        assert entry["emotion"] == reading.emotion
        assert {name: entry[name] for name in starter.emotions} == pytest.approx(reading.shares)


def test_an_emoticon_is_offered_for_its_name(shelf):
    assert "[doge]" in [row["term"] for row in look_up(shelf, shelf.usual, "Doge").similar]


@pytest.mark.parametrize("query", ["#伤心#", "#傷心", "＃伤心＃"])
def test_a_hashtag_stands_for_its_word(shelf, query):
    assert look_up(shelf, shelf.usual, query).entry == shelf.usual.entry("伤心")
