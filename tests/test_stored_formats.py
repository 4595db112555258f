"""`stored/v1` was made from the model-written sample by the first release. It must open for ever; never remake it."""

import json
import shutil
from pathlib import Path

import pytest

from emolex_tasks import Lexicon
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.ingest.files import ingest_files
from emolex_tasks.stages.status import describe_attention, status
from tests.support.building import SAMPLE, built, refusal, run

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def old(tmp_path):
    return Workspace.at(shutil.copytree(STORED / "v1", tmp_path / "old"))


def test_its_release_scores_as_it_did(old):
    lexicon = Lexicon.load(Releases(old, "zh").current())
    for expected in json.loads((STORED / "v1-scores.json").read_bytes()):
        assert lexicon.score(expected.pop("text")).fillna("").iloc[0].to_dict() == pytest.approx(
            expected | {"emotion2": expected["emotion2"] or ""}, abs=1e-5
        )
    run("export", "--format", "tidytext", "--out", old.home / "out.csv", home=old.home)
    assert "高兴" in (old.home / "out.csv").read_text("utf-8")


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
