import json
import random
import shutil
from datetime import timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from emolex_tasks import Lexicon
from emolex_tasks.common.errors import UserError
from emolex_tasks.releases.copies import copy_releases
from emolex_tasks.releases.store import Releases
from emolex_tasks.releases.training_keys import is_training_text
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.plan import Plan
from emolex_tasks.stages.build.publish import decide
from tests.support.building import MOODS, add, add_generated, built, generated_posts, publish, write_csv

pytestmark = pytest.mark.slow

MLRW = {"method": "mlrw"}


@pytest.fixture
def store(workspace):
    add_generated(workspace)
    return Releases(workspace, "zh")


def test_building_again_makes_no_second_release(workspace, store):
    assert publish(workspace, **MLRW) == publish(workspace, **MLRW)
    assert len(store.versions()) == 1


def test_a_clearly_worse_build_is_kept_but_not_current(workspace, store, tmp_path):
    good = publish(workspace, method="mlrw-seeds")
    emotions = list(MOODS)
    wrong = [(signals[-1], emotions[i - 1]) for i, (signals, _) in enumerate(MOODS.values())]
    wrong += [(f"词{chr(0x4E00 + i)}", "fear") for i in range(30)]
    rows = [(text.rpartition("，")[0] + "，今天", emotion) for text, emotion in generated_posts(200, seed=5)]
    bad = publish(
        workspace,
        method="mlrw-seeds",
        seeds=write_csv(tmp_path / "seeds.csv", wrong[0], wrong[1:]),
        test=write_csv(tmp_path / "test.csv", ["text", "label"], rows),
    )
    assert bad.status == "held" and "on the same sentences" in bad.reason
    assert store.current() == Path(good.path) and Path(bad.path).is_dir()
    assert store.make_current("2") == store.current() == Path(bad.path)


def test_a_release_that_learned_from_the_test_does_not_hold_later_ones_back(workspace, store, tmp_path):
    # Each label can only be learned by heart, so having seen a sentence is all that counts.
    rows = [(f"{chr(0x5000 + i)}，{chr(0x6000 + i)}", list(MOODS)[i % 7]) for i in range(900)]
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], rows * 4)
    other = write_csv(tmp_path / "other.csv", ["text", "label"], generated_posts(20, seed=7))
    publish(workspace, force=True, starter=False, labels=[labels], test=other)
    cut = write_csv(tmp_path / "cut.csv", ["text", "label"], rows[:600])
    assert publish(workspace, starter=False, test=cut).status == "current"


def test_a_release_counts_what_its_starter_learned_as_training_texts(workspace, store, real_data):
    release = built(workspace)
    seen, unseen = (
        release.scorer.tokenizer(
            pq.read_table(real_data / f"zh/labelled/nlpcc2014_{x}.parquet")["text"][:500].to_pylist()
        )
        for x in ("train", "test")
    )
    assert is_training_text(release, seen).mean() > 0.9 and is_training_text(release, unseen).mean() < 0.1


def test_a_first_release_with_shuffled_labels_is_held(workspace, store, tmp_path):
    words = Lexicon.load("zh").entries["strength"].nlargest(1500).index.tolist()
    rng = random.Random(0)
    rows = [("，".join(rng.sample(words, 2)), rng.choice(list(MOODS))) for _ in range(6000)]
    result = publish(workspace, labels=[write_csv(tmp_path / "labels.csv", ["text", "label"], rows)])
    assert result.status == "held" and "cannot be predicted" in result.reason and store.current() is None


def test_a_first_release_whose_labels_contradict_the_starter_is_held(workspace, store, tmp_path):
    entries = Lexicon.load("zh").entries.nlargest(1500, "strength")
    wrong = dict(zip(MOODS, [*MOODS][1:] + [*MOODS][:1], strict=True))
    rows = [
        (f"{topic}，{word}", wrong[x]) for word, x in entries["emotion"].items() for topic in "甲乙丙丁戊己"
    ]
    result = publish(workspace, labels=[write_csv(tmp_path / "labels.csv", ["text", "label"], rows)])
    assert result.status == "held" and "the starter's" in result.reason


def test_a_few_hundred_shuffled_labels_are_held_even_with_no_starter(workspace, store, tmp_path):
    texts, labels = zip(*generated_posts(300, seed=3), strict=True)
    path = write_csv(tmp_path / "labels.csv", ["text", "label"], zip(texts, sorted(labels), strict=True))
    assert "cannot be predicted" in publish(workspace, labels=[path], starter=False).reason


def test_a_run_with_the_clock_a_year_ahead_holds_no_later_one(workspace, store):
    plan = build.start_build(workspace, "zh", MLRW).plan
    build.run_build(Build(workspace, plan.model_copy(update={"created": plan.created + timedelta(365)})))
    for seed in (1, 2):
        add_generated(workspace, seed=seed)
        assert publish(workspace, **MLRW).status == "current"


def test_a_waiting_release_is_approved_whatever_was_edited_since_and_after_a_rejection(workspace, store):
    dictionary = workspace.home / "dictionary.txt"
    dictionary.write_text("芭比Q了\n", "utf-8")
    plan_id = build.start_build(workspace, "zh", MLRW).plan.id
    version = build.run_build(build.resume_build(workspace, plan_id), needs_approval=True).version
    dictionary.write_text("蚌埠住了\n", "utf-8")
    assert build.run_build(build.resume_build(workspace, plan_id), needs_approval=True).status == "waiting"
    assert decide(workspace, "zh", version, "it was rejected").status == "rejected" and not store.current()
    assert decide(workspace, "zh", version, None).status == "current"


def test_the_manifest_has_the_weights_that_were_used(workspace, store):
    manifest = built(workspace, method="mlrw-seeds").manifest
    assert [manifest[part][name] for part in ("settings", "walk") for name in ("b1", "b2")] == [0.45, 0] * 2


def test_a_new_tokenizer_version_changes_the_fingerprint(workspace, store, monkeypatch):
    before = Plan.make(workspace, "zh").fingerprint
    monkeypatch.setattr("emolex_tasks.text.tokenizer.VERSION", -1)
    assert Plan.make(workspace, "zh").fingerprint != before


def test_a_far_smaller_build_is_held_unless_forced(workspace, store):
    publish(workspace)
    assert "entries" in publish(workspace, **MLRW).reason
    assert publish(workspace, force=True, **MLRW).status == "current"


def test_a_rollback_lasts_until_something_changes(workspace, store):
    first = publish(workspace, **MLRW)
    with pytest.raises(UserError, match="no earlier"):
        store.roll_back()
    add_generated(workspace, seed=1)
    publish(workspace, **MLRW)
    assert store.roll_back() == Path(first.path)
    assert publish(workspace, **MLRW).status == "unchanged" and store.current() == Path(first.path)
    add_generated(workspace, seed=2)
    assert publish(workspace, **MLRW).status == "current"


def test_an_older_build_never_replaces_a_newer_release(workspace, store):
    older = build.start_build(workspace, "zh", MLRW)
    add(workspace, ["新的一天[哈哈]"])
    newer = publish(workspace, **MLRW)
    late = build.run_build(older)
    assert late.status == "held" and store.current() == Path(newer.path)
    assert (
        store.manifest(late.version)["funnel"]["posts"]
        == store.manifest(newer.version)["funnel"]["posts"] - 1
    )
    assert store.pointer().last_built == newer.version


def test_a_window_leaves_the_current_release_alone(workspace, store):
    result = publish(workspace, date_from="2024-03-01", date_to="2024-03-31", **MLRW)
    assert result.status == "window" and "2024-03-01_2024-03-31" in result.version
    assert store.current() is None


def test_what_a_build_is_measured_on(workspace, store, tmp_path):
    def measured_on(**changes):
        return built(workspace, **MLRW, **changes).manifest["metrics"]["measured_on"]

    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], generated_posts(600, seed=3))
    assert measured_on().startswith("its own posts")
    assert measured_on(labels=[labels]) == "held-out labels"
    assert measured_on(test=labels) == "labels.csv"
    add_generated(workspace, 8000, seed=4)
    assert measured_on() == "held-out posts"


def test_a_release_holds_no_path_and_no_post(workspace, store, tmp_path):
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], generated_posts(50))
    folder = built(workspace, labels=[labels]).folder
    texts = "".join(path.read_text("utf-8") for path in folder.iterdir() if path.suffix != ".parquet")
    assert str(tmp_path) not in texts and not any(text in texts for text, _ in generated_posts(600))
    assert (
        json.loads((folder / "manifest.json").read_bytes())["inputs"]["files"]["labels"][0]["name"]
        == "labels.csv"
    )


@pytest.mark.parametrize(
    ("is_copy", "file"),
    [(True, "notes.txt"), (True, "lexicon.csv"), (False, "lexicon.csv"), (False, "datapackage.json")],
)
def test_a_copy_never_replaces_a_file_that_the_user_wrote(workspace, store, tmp_path, is_copy, file):
    release, out = {"zh": Path(publish(workspace, **MLRW).path)}, tmp_path / "out"
    out.mkdir()
    if is_copy:
        copy_releases(workspace, release, out)
    (out / file).write_text("mine")
    with pytest.raises(UserError, match=f"{file} is no part"):
        copy_releases(workspace, release, out)
    assert (out / file).read_text() == "mine"


def test_a_copy_replaces_earlier_copies_but_no_release(workspace, store, tmp_path):
    release, out = Path(publish(workspace, **MLRW).path), tmp_path / "out"
    for languages in (["zh"], ["zh"], ["zh", "en"], ["zh", "en"], ["zh"]):
        copies = copy_releases(workspace, dict.fromkeys(languages, release), out)
    assert copies == [out / "zh"] and sorted(path.name for path in out.iterdir()) == ["en", "zh"]
    for target in (release, tmp_path):
        with pytest.raises(UserError, match="workspace or its releases"):
            copy_releases(workspace, {"zh": release}, target)


def test_a_rollback_passes_over_a_deleted_release(workspace, store):
    first, second, _ = (Path(publish(workspace, min_count=count, **MLRW).path) for count in (3, 4, 5))
    shutil.rmtree(second)
    assert store.roll_back() == first


def test_a_release_names_the_file_of_label_names_without_its_folder(workspace, store, tmp_path):
    posts = list(generated_posts(50))
    emotions = sorted({emotion for _, emotion in posts})
    numbered = [(text, emotions.index(emotion)) for text, emotion in posts]
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], numbered)
    (names := tmp_path / "names.txt").write_text("\n".join(emotions))
    folder = built(workspace, labels=[labels], label_names=str(names)).folder
    texts = "".join(path.read_text("utf-8") for path in folder.iterdir() if path.suffix != ".parquet")
    assert str(tmp_path) not in texts
    assert json.loads((folder / "manifest.json").read_bytes())["settings"]["label_names"] == "names.txt"
