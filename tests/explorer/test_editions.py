from datetime import date

import pytest

from emolex_tasks.explorer import words
from emolex_tasks.explorer.changes import compare
from emolex_tasks.explorer.editions import Shelf
from emolex_tasks.releases.store import Releases
from tests.support.odd_lexicons import odd_workspace, release


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Releases: 1 plain; 2 a window; 3 with three words overridden; 4 in another scheme, rolled back from."""
    workspace = odd_workspace(tmp_path_factory.mktemp("home"))
    overrides = workspace.home / "overrides.csv"
    overrides.write_text("咖啡豆,anger\n旧词,fear\n", "utf-8")
    release(workspace)
    release(workspace, date_from=date(2024, 1, 1), date_to=date(2024, 1, 31))
    overrides.write_text("咖啡豆,like\n新词,fear\n", "utf-8")
    release(workspace)
    release(workspace, emotions="ekman6")
    Releases(workspace, "zh").roll_back()
    return Shelf(workspace, "zh")


def numbered(shelf, number):
    return shelf.releases[-number]


@pytest.mark.slow
def test_the_usual_edition_is_the_current_one_and_is_compared_with_its_own_kind(shelf, workspace):
    assert shelf.usual == numbered(shelf, 3)
    assert shelf.before(shelf.usual) == numbered(shelf, 1)
    assert shelf.before(numbered(shelf, 1)) == numbered(shelf, 2)
    assert numbered(shelf, 2).window == "2024-01-01 to 2024-01-31"
    empty = Shelf(workspace, "zh")
    assert empty.usual.is_starter
    assert empty.before(empty.usual) is None


def test_new_gone_and_changed_words(shelf):
    changes = compare(numbered(shelf, 1), numbered(shelf, 3))
    assert changes.new["term"].to_pylist() == ["新词"]
    assert changes.gone["term"].to_pylist() == ["旧词"]
    assert changes.changed.select(["term", "was", "emotion"]).to_pylist() == [
        {"term": "咖啡豆", "was": "anger", "emotion": "like"}
    ]


def test_another_name_for_an_emotion_is_no_change(shelf):
    dutir, ekman = numbered(shelf, 3), numbered(shelf, 4)
    assert (dutir.entry("高兴")["emotion"], ekman.entry("高兴")["emotion"]) == ("happiness", "joy")
    for changes in (compare(dutir, ekman), compare(ekman, dutir)):
        assert not {"高兴", "咖啡豆"} & set(changes.changed["term"].to_pylist())


def test_a_word_is_followed_across_releases_however_it_is_spelt(shelf):
    word = words.look_up(shelf, shelf.usual, "新詞")
    assert word.term == "新词"
    assert [entry and entry["emotion"] for _, entry in word.history] == ["fear", "fear", None, None]
    assert words.look_up(shelf, shelf.usual, "[泪]").entry["emotion"] == "sadness"
