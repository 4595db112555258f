import shutil

import numpy as np
import pytest
from scipy import sparse

from emolex_tasks import Lexicon
from emolex_tasks.common.spreadsheets import write_table_file
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.methods.refined.learning import classifier, features
from emolex_tasks.releases.learned import learned_words, review_sheet
from emolex_tasks.stages.build import pipeline, wording
from tests.support.building import add, add_generated, built
from tests.support.templates import framed_posts, starter_words

NEW = {"嘎咕鸭": "sadness", "qzwx": "anger", "7333": "happiness"}
TOPIC, BRAND = "vbnq", "瑞熊咖啡"


def test_ridge_gives_each_known_word_the_prediction_made_without_it():
    rng = np.random.default_rng(0)
    x, labels, weights = rng.normal(size=(30, 4)).astype("f4"), rng.random((30, 3)), rng.uniform(0.5, 2, 20)
    rows = np.arange(20)
    predictions = classifier.ridge(x, labels, rows, weights, 2)
    for hidden in (0, 7):
        without = classifier.ridge(x, labels, np.delete(rows, hidden), np.delete(weights, hidden), 2)
        np.testing.assert_allclose(predictions[hidden], without[hidden], atol=1e-3)


def test_the_nearest_words_are_never_the_word_itself():
    vectors = np.random.default_rng(0).normal(size=(40, 6))
    rows, labels = np.arange(0, 40, 2), np.ones((40, 1))
    cosines = (vectors @ vectors.T - 99 * np.eye(40))[:, rows]
    expected = np.sort(cosines)[:, -classifier.NEAREST :].mean(axis=1)
    np.testing.assert_allclose(classifier.nearest(vectors, rows, labels)[0], expected)


def test_the_randomised_svd_equals_the_exact_one_on_a_matrix_of_low_rank():
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(60, 5)) @ rng.normal(size=(5, 40))).astype("f4")
    left, values, _ = np.linalg.svd(matrix)
    exact = left[:, :5] * np.sqrt(values[:5])
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    ours = features.reduced(sparse.csr_array(matrix), np.arange(60), 5)
    np.testing.assert_allclose(ours @ ours.T, exact @ exact.T, atol=0.01)


@pytest.fixture(scope="module")
def corpus():
    """Three new words, a new topic among sad posts, a happy word in angry frames, and spam."""
    feelings, topics = starter_words()
    shifted = feelings["happiness"].pop()
    for word, emotion in {**NEW, shifted: "anger"}.items():
        feelings[emotion].append(word)
    posts = [*framed_posts(feelings, topics), *framed_posts({"sadness": feelings["sadness"]}, [TOPIC], 80, 1)]
    posts += [f"{BRAND}[怒] {number}" for number in range(2000)]
    return posts + [f"{post}[新表情]" for post in posts[9000:9040]], shifted


@pytest.fixture(scope="module")
def lexicon(corpus, tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("learning") / "home").create()
    add(workspace, corpus[0])
    return Lexicon.load(shutil.copytree(built(workspace).folder, workspace.home.parent / "elsewhere"))


@pytest.mark.slow
def test_new_words_decide_short_texts_and_topics_and_brands_do_not(lexicon):
    assert set(Lexicon.load("zh").score(list(NEW))["emotion"]) == {"neutral"}
    assert lexicon.score([f"今天真的{word}" for word in NEW])["emotion"].tolist() == list(NEW.values())
    assert lexicon.score("我不嘎咕鸭")["emotion"].item() != "sadness"
    assert lexicon.score([TOPIC, BRAND])["emotion"].tolist() == ["neutral"] * 2
    assert not {TOPIC, BRAND, "嘎咕", "咕鸭"} & set(lexicon)
    assert lexicon.score("[新表情]", neutral=False)["emotion"].item() == "sadness"


@pytest.mark.slow
def test_entries_say_where_they_come_from_and_count_this_corpus_alone(lexicon, corpus):
    (posts, shifted), entries = corpus, lexicon.entries
    assert entries.loc[list(NEW), "origin"].tolist() == ["new"] * 3
    assert entries.loc[shifted, ["origin", "starter_emotion", "emotion"]].tolist() == [
        "changed",
        "happiness",
        "anger",
    ]
    assert entries.loc["qzwx", ["posts", "starter_posts"]].tolist() == [
        sum("qzwx" in x for x in set(posts)),
        0,
    ]
    assert entries.loc["病毒", "posts"] == 0 < entries.loc["病毒", "starter_posts"]
    learning = lexicon.manifest["learning"]
    assert learning["recovery"]["emotion"] > 0.8 and learning["new"] == (entries["origin"] == "new").sum()


@pytest.mark.slow
def test_the_order_of_files_changes_nothing_and_a_marked_sheet_is_obeyed(lexicon, corpus, workspace):
    workspace.settings_file.write_text("workers = 3")
    add(workspace, corpus[0][5000:], name="late.csv")
    add(workspace, corpus[0][:5000], name="early.csv")
    again = built(workspace)
    for name in ("lexicon.csv", "weights.parquet"):
        assert (again.folder / name).read_bytes() == (lexicon.folder / name).read_bytes()

    write_table_file([review_sheet(learned_words(again.table))], sheet := workspace.home / "overrides.csv")
    marked = (
        sheet.read_text("utf-8")
        .replace('"', "")
        .replace("qzwx,,", "qzwx,ban,")
        .replace("7333,,", "7333,fear,")
    )
    sheet.write_text(marked, "utf-8")
    reviewed = built(workspace)
    assert reviewed.score(list(NEW))["emotion"].tolist() == ["sadness", "neutral", "fear"]
    assert reviewed.entries.loc["7333", "origin"] == "user"


@pytest.mark.slow
def test_a_small_corpus_says_so_and_leaves_the_starters_words_as_they_are(workspace):
    add_generated(workspace)
    build = pipeline.start_build(workspace, "zh")
    assert "too few to teach" in wording.describe(pipeline.run_stages(build)["learn_words"])[0]
    ours, starter = Lexicon.load(pipeline.run_build(build).path).scorer, Lexicon.load("zh").scorer
    np.testing.assert_allclose(ours.vectors(starter.terms), starter.weights, atol=1 / 60)
