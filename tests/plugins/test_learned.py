"""How learned words are shown. The sample is too small to teach any, so some of its entries are marked as learned."""

import csv
import io
import re
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fastapi.testclient import TestClient

from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.release_files import write_release_files
from plugins.emolex_explorer.routes import create_app
from tests.support.building import write_csv
from tests.support.odd_lexicons import release, sample_posts, store

pytestmark = pytest.mark.slow
LEARNED = {
    "伤心": {"origin": "new", "evidence": 2.5},
    "害怕": {"origin": "changed", "evidence": 4.0, "starter_emotion": "fear", "emotion": "like"},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("home")).create()
    store(workspace, sample_posts())
    first, second = release(workspace, starter=True), release(workspace, starter=True, min_count=3)
    entries = second.table.to_pylist()
    for row in entries:
        row |= LEARNED.get(row["term"], {})
    pq.write_table(pa.Table.from_pylist(entries, second.table.schema), second.folder / "lexicon.parquet")
    learning = {"recovery": {"words": 400, "polarity": 0.8, "emotion": 0.6}, "new": 1, "changed": 1}
    manifest = second.manifest | {"learning": second.manifest["learning"] | learning}
    storage.write_json(second.folder / "manifest.json", manifest)
    write_release_files(second.folder, first.folder)
    return workspace


@pytest.fixture
def client(built, monkeypatch):
    monkeypatch.setenv("EMOLEX_HOME", str(built.home))
    return TestClient(create_app(guard=lambda: None))


def listed(page):
    return re.findall(r'class="term"[^>]*>(.*?)</a>', page)


def plain(page):
    return " ".join(re.sub(r"<[^>]+>", "", page).split())


def test_the_first_view_lists_learned_words_by_evidence(client):
    page = client.get("/?release=2").text
    assert listed(page) == ["害怕", "伤心"]
    assert "fear → like" in plain(page)
    assert "80% came back with the right polarity" in plain(page)
    assert (
        "<mark>伤心</mark>"
        in client.get(re.findall(r'data-load="\.(.*?)"', page)[1].replace("&amp;", "&")).text
    )
    for query, words in (("show=recent", ["害怕"]), ("show=new", ["伤心"]), ("emotion=like", ["害怕"])):
        assert listed(client.get(f"/learned?release=2&{query}").text) == words


def test_a_corpus_too_small_to_teach_is_called_so(client):
    for view in ("/", "/report.html"):
        assert "too small to teach" in client.get(f"{view}?release=1").text
    assert "too few to learn new words" in client.get("/methods.txt?release=1").text


def test_the_report_and_the_methods_paragraph_have_them_too(client):
    report = plain(client.get("/report.html?release=2").text)
    assert "New words: 1 sadness 1 伤心" in report
    assert re.search(r"since release 0001-\w+: 1 like 1 害怕 was fear", report)
    assert "added 1 emotion word and changed the emotion of 1." in report


def test_your_posts_and_the_starters_are_counted_apart(client):
    page = plain(client.get("/word?release=1&q=伤心").text)
    own, starters = (
        int(re.search(rf"{name} posts([\d,]+)", page)[1].replace(",", "")) for name in ("Your", "s")
    )
    assert 0 < own <= sum("伤心" in text for text, _ in sample_posts()) < starters


def test_a_period_too_small_to_teach_is_compared_with_a_warning(client, built):
    period = release(built, starter=True, date_from=date(2024, 1, 1), date_to=date(2024, 1, 31))
    page = plain(client.get(f"/compare?release=1&old={period.folder.name}").text)
    assert "Changed emotion 0 Only in release 1 0" in page
    assert "too few to teach words" in page


def test_the_marked_sheet_works_as_overrides_and_the_next_sheet_keeps_its_marks(client, built):
    def sheet():
        return list(csv.reader(io.StringIO(client.get("/learned.csv?release=2").content.decode("utf-8-sig"))))

    header, fear, sadness = sheet()
    sadness[1] = "anger"
    write_csv(built.home / "overrides.csv", header, [fear, sadness])
    lexicon = release(built, starter=True)
    assert [lexicon.entry(word)["emotion"] for word in LEARNED] == ["anger", "fear"]
    assert [row[:2] for row in sheet()[1:]] == [["害怕", ""], ["伤心", "anger"]]
