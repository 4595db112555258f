"""Shares, shifts, samples and correction through the Python API."""

import doctest
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from emolex_tasks import Lexicon, evaluate, sample, shares, word_shift
from emolex_tasks.analysis import frames, posts
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.corpus.marks import wording_keys
from tests.support.building import generated_posts

ZH = Lexicon.load("zh")


@pytest.fixture(scope="module")
def labelled():
    """Posts whose true class is known. What the lexicon takes for surprise is really neutral."""
    frame = pd.DataFrame(generated_posts(3000), columns=["text", "truth"]).drop_duplicates("text")
    frame["created_at"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(len(frame)), "min")
    return frame.assign(truth=frame["truth"].replace("surprise", "neutral"), city=frame.index % 2)


def filled(frame, size=300, **options):
    sheet = sample(frame, ZH, size, **options)
    return sheet.assign(label=sheet["text"].map(frame.drop_duplicates("text").set_index("text")["truth"]))


def test_the_examples_in_the_docstrings_run():
    failed, attempted = doctest.testmod(frames)
    assert attempted and not failed


@pytest.mark.slow
def test_shares_are_the_counts_of_the_scored_rows(labelled, monkeypatch):
    scored = pd.concat([labelled, ZH.score(labelled["text"])], axis=1)
    keys = [scored["created_at"].dt.floor("h"), "city"]
    expected = scored.groupby(keys)["emotion"].value_counts(normalize=True).unstack(fill_value=0)
    table = shares(labelled, ZH, ["hour", "city"])
    assert np.allclose(table[expected.columns], expected, atol=1e-4)
    assert np.allclose(table["valence"], scored.groupby(keys)["valence"].mean(), atol=1e-4)
    monkeypatch.setattr(posts, "WORTH_CORES", 100)
    monkeypatch.setattr(posts, "even_batches", lambda count: [slice(n, n + 50) for n in range(0, count, 50)])
    pd.testing.assert_frame_equal(shares(labelled, ZH, ["city", "hour"]), table, atol=2e-4)


def test_posts_with_no_text_of_their_own_are_counted_apart():
    texts = [
        "转发微博",
        "",
        None,
        "http://t.cn/x",
        "@小明",
        "//@甲:气死我了",
        "会议定于三点举行",
        "开心//@甲:是",
    ]
    table = shares(pd.DataFrame({"text": texts, "part": list("abbbbbbb")}), ZH, "part")
    assert table[["texts", "no_text"]].to_numpy().tolist() == [[0, 1], [2, 5]]
    assert table["neutral"][1] == 0.5 and table[["neutral", "neutral_high", "valence"]].iloc[0].isna().all()


def test_periods_and_bounds_are_local():
    times = pd.to_datetime(["2024-03-03 15:59Z", "2024-03-03 16:00Z", None])
    frame = pd.DataFrame({"text": ["开心"] * 3, "created_at": times})
    weeks = shares(frame, ZH, "week", timezone="Asia/Shanghai")
    assert weeks["week"].astype(str).tolist()[:2] == ["2024-02-26", "2024-03-04"] and pd.isna(
        weeks["week"][2]
    )
    assert set(weeks["timezone"]) == {"Asia/Shanghai"} and shares(frame, ZH, "day")["timezone"][0] == "UTC"
    assert shares(frame, ZH, first="2024-03-04", timezone="Asia/Shanghai")["texts"].item() == 1
    with pytest.raises(UserError, match="no posts in that range"):
        shares(frame, ZH, first="2024-03-04")
    with pytest.raises(UserError, match="cannot read the times"):
        shares(frame.assign(created_at="03/04/2024"), ZH, "day")


@pytest.mark.parametrize("measure", ["anger", "valence"])
def test_a_shift_adds_up_to_the_change_in_the_shares(labelled, measure):
    before, after = (
        labelled["text"][:400],
        pd.concat([labelled["text"][400:700], pd.Series(["我真是气死了"] * 90)]),
    )
    whole = [shares(texts.to_frame("text"), ZH)[measure].item() for texts in (before, after)]
    shift = word_shift(before, after, ZH, measure, words=10_000)
    assert shift.change == pytest.approx(whole[1] - whole[0], abs=2e-4) and abs(shift.rest) < 1e-3
    words = word_shift(before, after, ZH, measure, words=3).to_frame()
    assert len(words) == 4 and words["contribution"].sum() == pytest.approx(shift.change)
    assert "气死" in words["word"][0] and words["used"][0] == "more"
    assert np.sign(words["contribution"][0]) == (1 if measure == "anger" else -1)
    assert not ZH.scorer.tokenizer.pack.function_words.intersection(shift.words["word"].to_pylist())
    back = word_shift(after, before, ZH, measure).to_frame()
    assert (back["used"][0], back["contribution"][0]) == ("less", pytest.approx(-words["contribution"][0]))


def test_equal_sides_have_no_shift_and_an_empty_side_is_refused():
    shift = word_shift(["开心", "难过"], ["难过", "开心"] * 2, ZH)
    assert shift.change == pytest.approx(0) and len(shift.words) == 0
    for sides in ((["开心"], []), ([], []), (["转发微博"], ["开心"])):
        with pytest.raises(UserError, match="no posts with text"):
            word_shift(*sides, ZH)


def test_a_sample_is_reproducible_uniform_and_extends_a_smaller_one(labelled):
    frame = pd.concat([labelled, pd.DataFrame({"text": ["转发微博"] * 500})])
    small, large = sample(frame, ZH, 100), sample(frame, ZH, 600)
    assert large[:100].equals(small) and not sample(frame, ZH, 100, seed=1).equals(small)
    places = labelled.reset_index().set_index("text")["index"][large["text"]]
    assert places.is_unique and np.histogram(places, 4)[0].min() > 115
    assert len(sample(labelled[:7], ZH)) == 7


def test_the_workbook_has_a_drop_down_no_guess_and_no_formula(tmp_path):
    path = tmp_path / "sheet.xlsx"
    sample(pd.DataFrame({"text": ["=1+1 好难过"]}), ZH, coders=2, out=path)
    sheet = openpyxl.load_workbook(path)["Sample"]
    header, row = sheet.values
    assert header == ("post", "text", "coder1", "coder2") and row[1:] == ("=1+1 好难过", None, None)
    (rule,) = sheet.data_validations.dataValidation
    assert rule.formula1.strip('"').split(",") == [*ZH.emotions, "neutral"] and str(rule.sqref) == "C2:D2"
    assert sheet["B2"].data_type == "s"
    with pytest.raises(UserError, match="may hold someone's labels"):
        sample(pd.DataFrame({"text": ["开心"]}), ZH, out=path)


def test_labels_correct_what_the_lexicon_gets_wrong(labelled):
    true = labelled.groupby("city")["truth"].value_counts(normalize=True).unstack()
    raw, table = shares(labelled, ZH, "city"), shares(labelled, ZH, "city", labels=filled(labelled))
    assert (raw["neutral_high"] < true["neutral"]).all() and (raw["surprise_low"] > 0.05).all()
    assert (table["surprise"] == 0).all() and table["labels"].sum() == 300
    assert (table[true.columns] - true).abs().to_numpy().max() < 0.07
    signs = (
        labelled["truth"].map({"happiness": 1, "like": 1, "neutral": 0}).fillna(-1).groupby(labelled["city"])
    )
    assert signs.mean().between(table["valence_low"], table["valence_high"]).all()


def test_labels_of_copies_outside_the_days_stay_outside():
    frame = pd.DataFrame({"text": "哈哈哈", "truth": "happiness"}, range(400))
    frame["created_at"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(range(400), "h")
    for sheet in (filled(frame, 100), filled(frame, 100).drop(columns="post")):
        table = shares(frame, ZH, last="2024-03-04", labels=sheet)
        assert 12 < table["labels"].item() < 36
        assert table.attrs["correction"]["outside"] == 100 - table["labels"].item()


def test_coders_who_disagree_share_a_post():
    frame = pd.DataFrame({"text": [f"第{n}个开心的人" for n in range(20)]})
    sheet = frame.assign(coder1="Happiness", coder2=["joy"] * 10 + ["like"] * 8 + [None] * 2)
    table = shares(frame, ZH, labels=sheet)
    assert (table["happiness"].item(), table["like"].item()) == (0.8, 0.2)
    (pair,) = evaluate(sheet, ZH)["coders"]
    assert (pair["texts"], pair["agreement"], pair["kappa"]) == (18, 10 / 18, 0)


def test_labels_of_a_coarser_scheme_give_shares_in_that_scheme(labelled):
    names = {"anger": "angry", "disgust": "angry", "happiness": "happy", "like": "happy", "sadness": "sad"}
    frame = labelled.assign(truth=labelled["truth"].replace(names))
    table = shares(frame, ZH, labels=filled(frame))
    assert table["angry_low"].item() < (frame["truth"] == "angry").mean() < table["angry_high"].item()


def test_labels_of_other_posts_are_refused(labelled):
    with pytest.raises(UserError, match="random sample of them"):
        shares(labelled[:500], ZH, labels=filled(labelled[500:]))
    with pytest.raises(UserError, match="no labels yet"):
        shares(labelled, ZH, labels=sample(labelled, ZH))


def test_labels_that_are_plainly_no_random_sample_are_refused(labelled):
    first_day = labelled[labelled["created_at"] < "2024-03-02"]
    with pytest.raises(UserError, match="all from 2024-03-01 to 2024-03-01"):
        shares(labelled, ZH, labels=filled(first_day))
    assert shares(labelled, ZH, last="2024-03-01", labels=filled(first_day))["labels"].item() == 300
    with pytest.raises(UserError, match="in sadness to be a random sample"):
        shares(labelled, ZH, labels=filled(labelled[labelled["truth"] == "sadness"], 100))


def test_labels_that_the_lexicon_learned_do_not_flatter_it(labelled, tmp_path):
    sheet, trained = filled(labelled), Lexicon(shutil.copytree(ZH.folder, tmp_path / "release"))
    keys = wording_keys(ZH.scorer.tokenizer(sheet["text"].tolist()))
    pq.write_table(pa.table({"key": keys}), trained.folder / "training_keys.parquet")
    table, fresh = shares(labelled, trained, labels=sheet), shares(labelled, ZH, labels=sheet)
    assert table.attrs["correction"]["is_labels_alone"] and not fresh.attrs["correction"]["is_labels_alone"]
    assert table["anger"].item() == round((sheet["label"] == "anger").mean(), 4) != fresh["anger"].item()
    with pytest.raises(UserError, match="was trained on these labels"):
        evaluate(sheet, trained)
    result = evaluate(filled(labelled, 400), trained)
    assert result["trained_on"] >= 300 and result["all_rows"]["sentences"] == 400 - result["trained_on"]


def test_a_release_answers_for_its_starters_labels_and_for_unrecorded_ones(labelled, tmp_path, monkeypatch):
    sheet, release = filled(labelled), shutil.copytree(ZH.folder, tmp_path / "release")
    (release / "training_keys.parquet").unlink(missing_ok=True)
    starter = shutil.copytree(release, tmp_path / "zh")
    keys = wording_keys(ZH.scorer.tokenizer(sheet["text"].tolist()))
    pq.write_table(pa.table({"key": keys}), starter / "training_keys.parquet")
    monkeypatch.setattr("emolex_tasks.releases.training_keys.STARTERS", tmp_path)
    for under, own_labels, is_alone in (
        (None, 0, False),
        (ZH.manifest["version"], 0, True),
        (None, 50, True),
    ):
        inputs = {"starter": under, "labelled_sentences": own_labels}
        storage.write_json(release / "manifest.json", {"version": "0001-a", "inputs": inputs})
        assert shares(labelled, release, labels=sheet).attrs["correction"]["is_labels_alone"] == is_alone


def test_evaluate_counts_neutral_and_emoticon_rows():
    texts = ["开心[哈哈]", "好难过", "会议定于三点举行", "太开心了"]
    rows = evaluate(
        pd.DataFrame({"text": texts, "label": ["happiness", "sadness", "neutral", "neutral"]}), ZH
    )
    rows, names = rows["all_rows"], [*ZH.emotions, "neutral"]
    assert (rows["sentences"], rows["accuracy"]) == (4, 0.75)
    assert rows["kappa"] == pytest.approx((0.75 - 5 / 16) / (1 - 5 / 16))
    assert rows["confusion"][-1][names.index("happiness")] == 1
