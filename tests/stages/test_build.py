import random

import numpy as np
import pandas as pd
import pytest

from emolex_tasks.common.errors import TooFewPosts, UserError
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.overrides import read_overrides
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import segment
from emolex_tasks.stages.ingest.files import ingest_files
from emolex_tasks.stages.seeds import propose_seeds
from emolex_tasks.text.tokenizer import Tokenizer
from tests.support import dense
from tests.support.building import MOODS, TOPICS, add, add_generated, built, generated_posts, write_csv

pytestmark = pytest.mark.slow

NO_STARTER = {"starter": False}


def test_mlrw_from_text_to_release_equals_the_dense_version(workspace):
    texts = sorted(
        {text for text, _ in generated_posts(400) if "[伤心]" not in text and "[鄙视]" not in text}
    )
    add(
        workspace,
        [*texts, "不，高兴，放假", "但是，高兴，放假", "天气，电影", "转发微博", f"//@甲:{texts[0]}"],
    )
    lexicon = built(workspace, method="mlrw")
    assert lexicon.manifest["funnel"]["dropped"] == {
        "empty": 2,
        "repeated": 1,
        "no_signal": 1,
        "negation": 1,
        "adversative": 1,
    }

    inputs, posts = (
        build.start_build(workspace, "zh", {"method": "mlrw"}).inputs,
        [set(text.split("，")) for text in texts],
    )
    words = sorted({*TOPICS, *(word for _, mood in MOODS.values() for word in mood)})
    kinds = (words, inputs.kept_emoticons, list(inputs.seeds))
    p_t = dense.stochastic(np.array([inputs.emoticon_counts[name] for name in kinds[1]]))
    expected = dense.walk(
        *(dense.weights(posts, words, kind) for kind in kinds),
        p_t,
        np.array(list(inputs.seeds.values())),
        0.5,
        0.4,
    )
    kept = expected.max(axis=1) > 0.2
    assert set(lexicon) == {*np.array(words)[kept], *inputs.seeds} and len(inputs.seeds) == 35
    np.testing.assert_allclose(
        lexicon.entries.loc[np.array(words)[kept], lexicon.emotions], expected[kept], atol=1e-6
    )


@pytest.mark.parametrize(
    "method", ["refined", "mlrw", "mlrw-emoticons", "mlrw-seeds", "pmi-emoticons", "pmi-seeds", "depechemood"]
)
def test_every_method_learns_the_plain_cases(workspace, method):
    add_generated(workspace)
    lexicon = built(workspace, method=method, **NO_STARTER)
    assert lexicon.entries.loc[["分手", "放假"], "emotion"].tolist() == ["sadness", "happiness"]
    np.testing.assert_allclose(lexicon.entries[lexicon.emotions].sum(axis=1), 1, atol=1e-5)
    funnel = lexicon.manifest["funnel"]
    assert funnel["pieces"] == funnel["posts"] == funnel["used"] + sum(funnel["dropped"].values())
    assert list(pd.read_csv(lexicon.folder / "lexicon.csv"))[:8] == ["term", *lexicon.emotions]


@pytest.mark.parametrize("method", ["mlrw", "refined"])
def test_the_order_of_files_and_the_number_of_workers_change_nothing(tmp_path, method):
    results = []
    for name, seeds, settings in (
        ("a", (1, 2, 3), "workers = 1"),
        ("b", (3, 1, 2), "workers = 2\nshards = 3"),
    ):
        (tmp_path / name).mkdir()
        (tmp_path / name / "emolex.toml").write_text(settings)
        workspace = Workspace.at(tmp_path / name).create()
        for seed in seeds:
            add_generated(workspace, 200, seed, day=f"2024-03-0{seed}")
        folder = built(workspace, method=method, **NO_STARTER).folder
        results.append([(folder / file).read_bytes() for file in ("lexicon.csv", "weights.parquet")])
    assert results[0] == results[1]


@pytest.mark.parametrize("method", ["mlrw", "refined"])
def test_a_night_in_small_blocks_and_threads_equals_one_plain_build(tmp_path, monkeypatch, method):
    whole, nightly = (Workspace.at(tmp_path / name).create() for name in ("whole", "nightly"))
    whole.settings_file.write_text("workers = 1")
    nightly.settings_file.write_text("workers = 3")
    for workspace in (whole, nightly):
        add_generated(workspace, 500, 1)
    add_generated(whole, 100, 2, day="2024-03-02")
    expected = built(whole, method=method).folder
    monkeypatch.setattr("emolex_tasks.text.tokens.BLOCK_ROWS", 37)
    built(nightly, method=method)
    add_generated(nightly, 100, 2, day="2024-03-02")
    folder = built(nightly, method=method).folder
    for name in ("lexicon.csv", "weights.parquet", "emoticons.parquet"):
        assert (folder / name).read_bytes() == (expected / name).read_bytes()


def test_a_change_redoes_only_what_depends_on_it(workspace, tmp_path):
    add_generated(workspace)
    seeds = write_csv(tmp_path / "seeds.csv", ["放假", "happiness"], [])

    def changed(**changes):
        first, second = (build.start_build(workspace, "zh", each) for each in ({}, changes))
        stages = [name for name in build.STAGES if first.folder(name) != second.folder(name)]
        return ["segment"] * (
            first.inputs.segmentation.fingerprint != second.inputs.segmentation.fingerprint
        ) + stages

    assert changed() == []
    assert changed(tau=0.3) == ["walk", "learn_words", "refine", "evaluate"]
    assert changed(seeds=seeds) == list(build.STAGES)
    assert changed(dictionary=seeds) == ["segment", *build.STAGES]


def test_a_new_night_segments_only_its_own_posts(workspace):
    add_generated(workspace)
    built(workspace, method="mlrw")
    assert build.stale_languages(workspace) == ["zh"]  # the settings say refined
    built(workspace)
    assert build.stale_languages(workspace) == []
    add(workspace, ["新的一天[哈哈]"], day="2024-03-02")
    assert build.stale_languages(workspace) == ["zh"]
    assert segment.segment(workspace).posts == segment.filter_posts(workspace).pieces == 1


def test_a_window_is_in_local_days(workspace, tmp_path):
    rows = [
        ("放假[哈哈]", "2024-03-01 23:59"),
        ("分手[泪]", "2024-03-02 00:00"),
        ("告别[泪]", "2024-03-02 23:59"),
        ("插队[怒]", ""),
        ("转发微博", "2024-03-01 12:00"),
    ]

    ingest_files(workspace, [write_csv(tmp_path / "days.csv", ["text", "date"], rows)], None)
    manifest = built(workspace, method="mlrw", date_from="2024-03-02", date_to="2024-03-05").manifest
    assert manifest["funnel"] == {"posts": 2, "pieces": 2, "used": 2, "dropped": {}}
    assert (manifest["inputs"]["first_day"], manifest["inputs"]["last_day"]) == ("2024-03-02", "2024-03-02")
    with pytest.raises(TooFewPosts, match="in that window"):
        built(workspace, date_from="2025-01-01")


def test_labels_give_the_emoticon_table_by_bayes_rule(workspace, tmp_path):
    add_generated(workspace)
    rows = [
        ("一[哈哈][哈哈]", "fear", "anger"),
        ("二[哈哈]", "fear", ""),
        ("三[哈哈]", "none", ""),
        ("四[泪]", "like", ""),
    ]
    labels = write_csv(tmp_path / "labels.csv", ["text", "label", "label2"], rows)
    table = pd.read_parquet(built(workspace, method="mlrw", labels=[labels]).folder / "emoticons.parquet")
    assert table.set_index("emoticon").loc["[哈哈]", ["fear", "anger"]].tolist() == pytest.approx(
        [2 / 3, 1 / 3]
    )
    assert len(table) == 2


def test_test_sentences_reach_neither_the_corpus_nor_the_labels(workspace, tmp_path):
    secrets = [f"{a}，{b}，榴莲，西瓜" for a in TOPICS[:6] for b in TOPICS[6:12]]
    add(workspace, [*(text for text, _ in generated_posts(300)), *(f"{text}[哈哈]" for text in secrets)])
    test = write_csv(tmp_path / "test.csv", ["text", "label"], [(text, "happiness") for text in secrets])
    lexicon = built(workspace, test=test, labels=[test], without=["spam-filter"], **NO_STARTER)
    assert lexicon.manifest["funnel"]["dropped"]["test_sentence"] == 36
    assert lexicon.manifest["inputs"]["labelled_sentences"] == 0
    assert "榴莲" not in lexicon.scorer.terms


def test_labels_and_a_prior_teach_what_the_posts_cannot(workspace, tmp_path):
    add_generated(workspace)
    rows = [
        (f"{word}，{topic}", label)
        for topic in TOPICS
        for word, label in (("榴莲", "fear"), ("西瓜", "like"), ("桌子", "none"))
    ]
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], rows * 30)
    prior = write_csv(tmp_path / "prior.csv", ["word", "emotion"], [("芒果", "anger")])
    lexicon = built(workspace, labels=[labels], prior=prior, **NO_STARTER)
    assert lexicon.score(["榴莲", "西瓜", "桌子"])["emotion"].tolist() == ["fear", "like", "neutral"]
    assert lexicon.score("芒果", neutral=False)["emotion"].item() == "anger"


def test_tuning_and_baselines_are_recorded(workspace, tmp_path):
    add_generated(workspace)
    rows = [(text.rpartition("，")[0], emotion) for text, emotion in generated_posts(100, seed=9)]
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], rows)
    manifest = built(workspace, method="mlrw", labels=[labels], tune=True, baselines=True, tau=0.99).manifest
    assert manifest["walk"]["tau"] < 0.5 and manifest["entries"] > 35
    assert set(manifest["baselines"]) == {
        "pmi-seeds",
        "pmi-emoticons",
        "depechemood",
        "mlrw-seeds",
        "mlrw-emoticons",
    }


def test_an_advertisement_does_not_take_over_an_emotion(workspace):
    rng = random.Random(0)
    advert = ["本店", "面膜", "限时", "特价", "包邮", "正品", "代购", "欢迎", "咨询", "订购", "数量", "有限"]
    variants = [
        " ".join([rng.choice(TOPICS), *advert, str(number), rng.choice(TOPICS), "[哈哈]"])
        for number in range(5000)
    ]
    add(workspace, [*(text for text, _ in generated_posts(600)), *variants])
    lexicon = built(workspace, **NO_STARTER)
    assert lexicon.manifest["funnel"]["dropped"]["near_duplicate"] > 4950
    assert not set(advert) & set(lexicon)
    assert "面膜" in built(workspace, without=["spam-filter"], **NO_STARTER)


def test_names_and_contact_details_are_no_entries(workspace):
    add(
        workspace,
        [
            f"{text}，张伟，@开心果 13812345678"
            for text, _ in generated_posts(600)
            if "[哈哈]" in text or "[泪]" in text
        ],
    )
    lexicon = built(workspace, without=["spam-filter"], **NO_STARTER)
    assert "张伟" not in lexicon and "放假" in lexicon
    assert not any("开心果" in term or "1381" in term for term in lexicon.scorer.terms)


@pytest.mark.parametrize("method", ["refined", "mlrw"])
def test_overrides_and_a_dictionary_survive_a_refresh(workspace, method):
    (workspace.home / "overrides.csv").write_bytes(
        "词语,情绪\n放假,Fear\n分手,ban\n蚌埠住了,surprise\n".encode("gbk")
    )
    (workspace.home / "dictionary.txt").write_text("芭比Q了\n", "utf-8-sig")
    for seed in (1, 2):
        add_generated(workspace, seed=seed)
        add(workspace, [f"{topic}芭比Q了[泪]" for topic in TOPICS])
        lexicon = built(workspace, method=method)
        assert lexicon["放假"]["fear"] == 1 and "分手" not in lexicon
        assert "芭比q了" in lexicon.explain("我芭比Q了")["term"].tolist()
        assert lexicon.score(["放假", "分手", "我蚌埠住了"])["emotion"].tolist() == [
            "fear",
            "neutral",
            "surprise",
        ]


def test_a_users_own_scheme(workspace):
    add_generated(workspace)
    scheme = workspace.home / "moods.toml"
    scheme.write_text(
        '[up]\npolarity = 1\nalso = ["happiness", "like"]\n[shaken]\nseeds = ["地震", "打雷"]\n', "utf-8"
    )
    assert built(workspace, emotions="moods.toml").score(["聚会顺利", "悬崖黑夜"], neutral=False)[
        "emotion"
    ].tolist() == ["up", "shaken"]
    scheme.write_text(scheme.read_text("utf-8") + "[bored]\n", "utf-8")
    with pytest.raises(UserError, match="reaches bored"):
        built(workspace, emotions="moods.toml")


@pytest.mark.parametrize("starter", [True, False])
def test_seeds_and_shipped_emotions_decide_short_texts_in_a_users_scheme(workspace, starter):
    add_generated(workspace, 100)
    scheme = workspace.home / "moods.txt"
    for word in ("希望", "期待"):
        scheme.write_text(f'[hope]\nseeds = ["{word}"]\n[joy]\n[distress]\nalso = ["sad", "fear"]\n', "utf-8")
        scores = built(workspace, emotions="moods.txt", starter=starter).score(
            [word, "开心", "害怕", "明天开会"]
        )
        assert scores["emotion"].tolist() == ["hope", "joy", "distress", "neutral"]


def test_a_users_seeds_win_over_the_starter_though_no_post_has_them(workspace, tmp_path):
    add_generated(workspace, 100)
    seeds = write_csv(tmp_path / "seeds.csv", ["蚌埠住了", "surprise"], [("害怕", "anger"), ("emo", "fear")])
    scores = built(workspace, seeds=seeds).score(["蚌埠住了", "害怕", "我emo了"])
    assert scores["emotion"].tolist() == ["surprise", "anger", "fear"]


def test_tuning_with_nothing_to_tune_on_and_a_folder_for_a_file_are_refused(workspace, tmp_path):
    add_generated(workspace, 100)
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], [("放假", "like"), ("开会", "none")])
    test = write_csv(tmp_path / "test.csv", ["text", "label"], [("放假", "like")])
    with pytest.raises(UserError, match="tuning needs"):
        built(workspace, tune=True, labels=[labels], test=test)
    with pytest.raises(UserError, match="is a folder"):
        built(workspace, labels=[tmp_path])


def test_overrides_leave_other_words_negation_and_other_languages_whole(workspace):
    add_generated(workspace, 100)
    rows = [("好", "ban"), ("开心", "happiness"), ("[doge]", "fear"), ("😊", "disgust")]
    path = write_csv(workspace.home / "overrides.csv", ["word", "emotion"], rows)
    lexicon = built(workspace)
    scores = lexicon.score(["好看", "不开心", "[doge]", "😊"])
    assert scores["emotion"].tolist() == ["like", "sadness", "fear", "disgust"]
    assert "[doge]" not in lexicon and "😊" not in lexicon
    english = read_overrides(path, load_scheme("ekman6"), Tokenizer("en"))
    assert not english.bans and "开心" not in english.pins and "😊" in english.pins


def test_entries_per_part_of_speech(workspace):
    add(
        workspace, [text for t in TOPICS for text in (f"{t}很麻烦[怒]", f"{t}的麻烦[泪]", f"{t}，顺利[哈哈]")]
    )
    table = pd.read_csv(built(workspace, by_pos=True).folder / "lexicon_by_pos.csv").set_index(
        ["term", "pos"]
    )
    assert table.loc[("麻烦", "a"), "anger"] > table.loc[("麻烦", "n"), "anger"]
    assert table.loc[("麻烦", "a"), "posts"] == len(TOPICS)


@pytest.mark.parametrize("changes", [{}, NO_STARTER, {"method": "mlrw", "baselines": True}])
@pytest.mark.parametrize(
    "texts",
    [
        ["放假[哈哈]"],
        ["[哈哈]"],
        [f"{t}，告别，悲伤" for t in TOPICS],
        ["放假，聚会[哈哈]" * 2500, "分手[泪]"],
    ],
    ids=["one post", "no word", "one emotion and no emoticon", "a long post"],
)
def test_a_degenerate_corpus_gives_a_finite_lexicon(workspace, texts, changes):
    add(workspace, texts)
    lexicon = built(workspace, **changes)
    assert (
        np.isfinite(lexicon.entries[lexicon.emotions]).all(axis=None)
        and np.isfinite(lexicon.scorer.weights).all()
    )
    assert lexicon.score("悲伤", neutral=False)["emotion"].item() == "sadness"


def test_an_emotion_that_no_post_reaches_is_named(workspace):
    add(workspace, [f"{t}，告别，悲伤" for t in TOPICS])
    assert "fear" in built(workspace, method="mlrw").manifest["notes"][0]


def test_a_corpus_with_no_signal_is_refused_once(workspace):
    workspace.settings_file.write_text('[build]\nmethod = "mlrw"\n')
    workspace = Workspace.at(workspace.home)
    add(workspace, ["天气，电影"])
    with pytest.raises(TooFewPosts, match="1 no signal"):
        built(workspace)
    assert build.stale_languages(workspace) == []


def test_proposed_seeds_are_frequent_strong_and_usable(workspace, tmp_path):
    add(workspace, [*(f"{t}，放假" for t in TOPICS), "聚会", "顺利", "顺利[哈哈]", "分手[泪]"])
    rows = [
        ("放假", "happiness", 1),
        ("聚会", "happiness", 9),
        ("顺利", "happiness", 7),
        ("中奖", "happiness", 9),
        ("分手", "sadness", 5),
    ]
    table = propose_seeds(
        workspace, "zh", write_csv(tmp_path / "reference.csv", rows[0], rows[1:]), None, 5, None
    )
    assert table["word"].to_pylist() == ["分手", "顺利", "聚会"]
    table.to_pandas().to_csv(tmp_path / "seeds.csv", index=False)
    assert set(built(workspace, method="mlrw", seeds=tmp_path / "seeds.csv")) == {"分手", "顺利", "聚会"}
