"""Workspaces that earlier versions wrote. They must open for ever; never remake them.

- `stored/v1` holds the model-written sample.
- `stored/v1-forgotten` imported `FILES`, then forgot 秘密 by its text and 2 January by its date. It also imported
  and forgot `CLOCK_APART`, whose clock it lost.
- `stored/v2` holds generated Italian posts. It forgot the first of `SECRETS` by its text and the second by its id.
  The third is in both inbox/a.csv and inbox/b.csv.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from emolex_tasks import Lexicon
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.ingest.files import ingest_files
from emolex_tasks.stages.ingest.forget import Selection, forget
from emolex_tasks.stages.status import describe_attention, status
from tests.support.building import SAMPLE, built, refusal, run

STORED = Path(__file__).parent / "stored"
FILES = {
    "jan/posts.csv": ["2020-01-01 10:00:37,秘密", "2020-01-02 11:00:05,二日", "2020-01-03 12:00:59,三日"],
    "feb/posts.csv": ["2020-01-03 12:00:59,三日", "2020-02-01 09:00:01,二月"],
    "mar/posts.csv": ["2020-03-01 09:00:02,三月"],
}
CLOCK_APART = "日期,时间,text\n2020-05-01,10:30:15,五月\n"
SECRETS = ["2030/1/1 9:00,un segreto", "2024/3/2 9:00,un altro segreto", "2024/3/3 9:00,in due file"]


@pytest.fixture
def old(tmp_path):
    return Workspace.at(shutil.copytree(STORED / "v1", tmp_path / "old"))


@pytest.mark.slow
def test_its_release_scores_as_it_did(old):
    lexicon = Lexicon.load(Releases(old, "zh").current())
    for expected in json.loads((STORED / "v1-scores.json").read_bytes()):
        scores = lexicon.score(expected.pop("text"))
        assert scores[list(expected)].fillna("").iloc[0].to_dict() == pytest.approx(
            expected | {"emotion2": expected["emotion2"] or ""}, abs=1e-5
        )
    run("export", "--format", "tidytext", "--out", old.home / "out.csv", home=old.home)
    assert "高兴" in (old.home / "out.csv").read_text("utf-8")


@pytest.mark.slow
def test_its_corpus_is_whole_and_takes_more(old, tmp_path):
    state = status(old)
    assert (state.languages["zh"].posts, describe_attention(state)) == (258, [])
    (tmp_path / "again.csv").write_text(
        "text,created_at\n阳台的花全开了，看着就欢喜，开心[嘻嘻],2024-01-01 12:33:00\n新的一天[哈哈],\n",
        "utf-8",
    )
    assert ingest_files(old, [tmp_path / "again.csv"], None).stored == 1
    manifest = built(old).manifest
    assert (manifest["funnel"]["posts"], manifest["settings"]["min_count"]) == (259, 3)
    assert Releases(old, "zh").roll_back().name.startswith("0001")


def test_a_newer_workspace_or_release_is_refused(old):
    store = Releases(old, "zh")
    (store.current() / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(UserError, match="format version 2"):
        store.manifest(store.current().name)
    old.marker.write_text('{"format_version": 3}')
    assert "Upgrade emolex" in refusal("ingest", SAMPLE, home=old.home)


@pytest.fixture
def forgetful(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in FILES.items():
        Path(name).parent.mkdir()
        Path(name).write_text("\n".join(["date,text", *rows]), "utf-8")
    return Workspace.at(shutil.copytree(STORED / "v1-forgotten", tmp_path / "old"))


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Europe/Berlin"])
@pytest.mark.parametrize("is_resaved", [False, True])
def test_what_format_1_forgot_stays_forgotten(forgetful, zone, is_resaved):
    forgetful.settings_file.write_text(f'timezone = "{zone}"')
    if is_resaved:
        (path := Path("jan/posts.csv")).write_text(re.sub(r":\d\d,", ",", path.read_text("utf-8")), "utf-8")
    assert +ingest_files(forgetful, FILES).dropped == {"forgotten": 2, "duplicate": 4}
    assert forgetful.format_version() == 2
    forget(forgetful, Selection(texts=["三月"]))  # which writes the list again
    assert ingest_files(forgetful, FILES).dropped["forgotten"] == 3
    assert ingest_files(forgetful, FILES, restore=True).stored == 3


def test_a_post_whose_clock_format_1_lost_stays_forgotten(forgetful):
    Path("may.csv").write_text(CLOCK_APART, "utf-8")
    assert +ingest_files(forgetful, ["may.csv"]).dropped == {"forgotten": 1}


def test_files_that_format_1_gave_one_name_are_told_apart_by_their_posts(forgetful):
    assert forget(forgetful, Selection(["feb/posts.csv"])).posts == 2
    Path("mar/posts.csv").unlink()
    with pytest.raises(UserError, match=r"--source posts\.csv"):
        forget(forgetful, Selection(["mar/posts.csv"]))
    assert forget(forgetful, Selection(["posts.csv"])).posts == 1


@pytest.mark.parametrize("writes", [0, 1])
def test_an_upgrade_that_stops_halfway_is_finished_by_the_next_command(forgetful, monkeypatch, writes):
    write_json, left = storage.write_json, iter(range(writes))

    def write_or_stop(*given):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write_json(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(storage, "write_json", write_or_stop)
        ingest_files(forgetful, FILES)
    assert (forgetful.format_version(), status(forgetful).languages["zh"].posts) == (1, 3)
    assert +ingest_files(forgetful, FILES).dropped == {"forgotten": 2, "duplicate": 4}
    assert forgetful.format_version() == 2


@pytest.fixture
def second(tmp_path):
    return Workspace.at(shutil.copytree(STORED / "v2", tmp_path / "second"))


def test_a_format_2_release_scores_as_it_did(second):
    lexicon = Lexicon.load(Releases(second, "it").current())
    assert set(lexicon.entries["origin"]) == {"starter"}
    for expected in json.loads((STORED / "v2-scores.json").read_bytes()):
        scores = lexicon.score(expected.pop("text"))
        assert scores[list(expected)].iloc[0].to_dict() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("zone", ["Europe/Rome", "UTC"])
def test_a_format_2_corpus_knows_its_forgotten_and_shared_posts(second, tmp_path, zone):
    second.settings_file.write_text(f'timezone = "{zone}"')
    state = status(second)
    assert (state.languages["it"].posts, describe_attention(state)) == (401, [])
    (path := tmp_path / "resaved.csv").write_text("\n".join(["date,text", *SECRETS]))
    assert +ingest_files(second, [path]).dropped == {"forgotten": 2, "duplicate": 1}
    assert forget(second, Selection(["inbox/b.csv"], ids=["7"])).posts == 1
