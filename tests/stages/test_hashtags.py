import csv
import json
from math import log
from pathlib import Path

import pytest

from emolex_tasks import Lexicon
from emolex_tasks.common.errors import TooFewPosts
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest
from tests.support.building import refusal, run, write_csv

FRENCH = [
    "il pleut #triste #sad",
    "il pleut #triste #sad",  # the same words on another day are another post
    "#Triste #triste #chagrin #grief #sad #2024 #a",
    "je ne sais pas #triste #lundi #sad #angry",
    "#colère #lundi #angry",
    "#triste sans graine",
    "RT @user: #triste #angry",
    "Rt #triste #angry",
    "rt @user #triste #angry",
]


def add(workspace, **texts_by_language):
    rows = [
        (text, lang, f"2024-03-{1 + day % 28:02d} 12:{day // 28:02d}")
        for lang, texts in texts_by_language.items()
        for day, text in enumerate(texts)
    ]
    path = write_csv(workspace.home.parent / "posts.csv", ["text", "lang", "created_at"], rows)
    ingest.ingest_files(workspace, [path], None)


def soa(workspace, lang, **changes):
    started = build.start_build(workspace, lang, {"method": "soa", **changes})
    return Lexicon(Path(build.run_build(started).path))


def test_soa_equals_the_formula_worked_out(workspace):
    add(workspace, fr=FRENCH)
    lexicon = soa(workspace, "fr")
    # Four posts are in sadness and two in anger.
    assert {word: (row["emotion"], row["soa"]) for word, row in lexicon.entries.iterrows()} == {
        "triste": ("sadness", pytest.approx(log(4 / (4 * 4)))),
        "sad": ("sadness", pytest.approx(log(4 / (4 * 4)))),
        "chagrin": ("sadness", pytest.approx(log(1 / (1 * 4)))),
        "grief": ("sadness", pytest.approx(log(1 / (1 * 4)))),
        "lundi": ("anger", pytest.approx(log(2 / (2 * 2)))),
        "angry": ("anger", pytest.approx(log(2 / (2 * 2)))),
        "colère": ("anger", pytest.approx(log(1 / (1 * 2)))),
    }
    assert lexicon["triste"]["sadness"] == pytest.approx(2 / 3)
    assert lexicon.manifest["funnel"]["dropped"] == {"retweet": 3, "no_signal": 1}
    assert lexicon.score(["#chagrin", "quelle colère", "rien"])["emotion"].tolist() == [
        "sadness",
        "anger",
        "neutral",
    ]
    assert lexicon.entries["kind"][["triste", "lundi"]].tolist() == ["emotional", "associated"]


def test_soa_keeps_to_a_window_and_takes_another_scheme(workspace):
    add(workspace, fr=FRENCH)
    lexicon = soa(workspace, "fr", date_from="2024-03-05", emotions="ekman6")
    assert set(lexicon) == {"colère", "lundi", "angry"}
    assert lexicon.manifest["funnel"]["posts"] == 5
    assert lexicon.manifest["funnel"]["pieces"] == 5


def test_native_hashtags_step_in_only_where_english_ones_are_all_but_absent(workspace):
    add(workspace, pt=[f"dia {n} #medo #escuro" for n in range(101)], es=["noche #miedo"])
    assert soa(workspace, "pt").entry("escuro")["emotion"] == "fear"
    with pytest.raises(TooFewPosts, match="seed hashtag"):
        soa(workspace, "es")
    seeds = write_csv(workspace.home / "seeds.csv", ["miedo", "fear"], [])
    assert list(soa(workspace, "es", seeds=seeds)) == ["miedo"]


@pytest.mark.slow
def test_the_three_views_and_the_multilingual_file(workspace):
    home = workspace.home
    add(workspace, fr=FRENCH, de=["#traurig #tod #sad", "so #traurig #sad"], it=["niente"])
    assert "--method soa" in refusal("hashtags", home=home)
    assert "Skipped it" in run("build", "--method", "soa", home=home).stderr

    def view(*arguments):
        return json.loads(run("hashtags", *arguments, "--json", home=home).stdout)

    assert {"emotion": "sadness", "de": 2, "fr": 4} in view("posts")
    # `chagrin` is purer than `triste`, but was seen once.
    assert {"emotion": "sadness", "de": "sad, traurig", "fr": "sad, triste"} in view("--top", "2")
    assert [(row["rank"], row["term"], row["kind"]) for row in view("top", "--lang", "de")][1:] == [
        (2, "traurig", "emotional"),
        (3, "tod", "associated"),
    ]
    run("hashtags", "all", "--out", home / "all.csv", home=home)
    assert len(list(csv.DictReader((home / "all.csv").read_text("utf-8-sig").splitlines()))) == 10
    run("export", "--lang", "de", "--format", "json", "--out", home / "de.json", home=home)
    assert "traurig" in (home / "de.json").read_text("utf-8")


@pytest.mark.slow
def test_real_posts_give_sensible_top_tens(workspace, real_data):
    names = ("en_suttles_ide", "pt_ekman_hashtags")
    ingest.ingest_files(workspace, [real_data / f"multi/posts/{name}.parquet" for name in names], None)
    english, portuguese = (soa(workspace, lang).entries.groupby("emotion").head(10) for lang in ("en", "pt"))
    assert english["emotion"][["nasty", "scared"]].tolist() == ["contempt", "fear"]
    assert portuguese["emotion"][["medo", "triste", "nojo"]].tolist() == ["fear", "sadness", "contempt"]


def test_soa_learns_nothing_from_the_test_sentences(workspace, tmp_path):
    add(workspace, fr=[*FRENCH, "le train est en retard #sncf #angry"])
    test = write_csv(tmp_path / "test.csv", ["text", "label"], [("le train est en retard #sncf", "anger")])
    assert "sncf" in soa(workspace, "fr")
    lexicon = soa(workspace, "fr", test=test)
    assert "sncf" not in lexicon and lexicon.manifest["funnel"]["dropped"]["test_sentence"] == 1
