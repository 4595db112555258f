"""The headline results, on the public posts and labelled sets."""

import pytest

from emolex_tasks.analysis.evaluate import evaluate_lexicon
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.ingest import files as ingest
from tests.support.building import built

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def zh(real_data):
    return real_data / "zh"


@pytest.fixture(scope="module")
def measured_on(zh):
    return {
        "test": zh / "labelled/nlpcc2014_test.parquet",
        "reference": zh / "lexicons/dutir/情感词汇本体.csv",
    }


@pytest.fixture(scope="module")
def weibo(zh, tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("weibo"))
    ingest.ingest_files(workspace, [zh / "posts"], None)
    return workspace


def test_the_walk_reproduces_the_paper(weibo, measured_on):
    metrics = built(weibo, method="mlrw", **measured_on).manifest["metrics"]
    assert metrics["entries"] >= 10_000
    assert metrics["sentences"]["MaF"] >= 0.40
    assert metrics["reference"]["precision"] >= 0.50


def test_refined_is_twice_as_accurate_as_the_authors_lexicon(weibo, zh, measured_on):
    authors = evaluate_lexicon(
        weibo, str(zh / "lexicons/song2015/EmotionLexicon.txt"), measured_on["test"], None
    )
    labels = [zh / "labelled/nlpcc2014_train.parquet"]
    metrics = built(weibo, labels=labels, starter=False, **measured_on).manifest["metrics"]
    assert metrics["sentences"]["macro_f1"] >= max(0.60, 2 * authors["sentences"]["macro_f1"])
    assert metrics["reference"]["precision"] >= 0.58 and metrics["reference"]["shared_words"] >= 5000


def test_a_small_corpus_keeps_the_starters_quality_and_adds_words(workspace, zh, measured_on):
    ingest.ingest_files(workspace, [zh / "posts/messi2024.parquet"], None)
    starter = evaluate_lexicon(workspace, "zh", measured_on["test"], None)
    metrics = built(workspace, test=measured_on["test"]).manifest["metrics"]
    assert metrics["sentences"]["macro_f1"] >= starter["sentences"]["macro_f1"] - 0.01
    assert metrics["entries"] > starter["entries"]
