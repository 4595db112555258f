import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from emolex_tasks import Lexicon
from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.corpus.database import connect, query
from emolex_tasks.lexicon.kinds import with_kinds
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.methods.refined.weights import fit_labels
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest
from emolex_tasks.text.packs import load_pack
from tests.support.building import write_csv
from tests.support.sentences import EMOTIONAL, NEUTRAL, NOT_JOY

EKMAN = load_scheme("ekman6").names
EMOJI = ["😡", "🤢", "😨", "😊", "😭", "😮"]
MADE_UP = ["grawlix", "blurgle", "skreeve", "yipple", "snuffet", "zowika"]


def add_posts(workspace, **counts):
    """Each emotion has an emoji and a made-up word; Quenby is a name in every post."""
    rng, rows = random.Random(0), []
    for lang, count in counts.items():
        filler = " ".join(NEUTRAL[lang]).replace(".", "").lower().split()
        for i in rng.choices(range(6), k=count):
            rows.append((" ".join([*rng.sample(filler, 4), "Quenby", MADE_UP[i], EMOJI[i]]), lang))
    ingest.ingest_files(workspace, [write_csv(workspace.home.parent / "p.csv", ["text", "lang"], rows)], None)


def built(workspace, lang, **changes):
    return Lexicon(Path(build.run_build(build.start_build(workspace, lang, changes)).path))


@pytest.mark.parametrize("lang", EMOTIONAL)
def test_the_starter_reads_plain_sentences(lang):
    lexicon = Lexicon.load(lang)
    assert lexicon.score(EMOTIONAL[lang])["emotion"].tolist() == EKMAN
    assert lexicon.score(EMOJI)["emotion"].tolist() == EKMAN
    assert set(lexicon.score(NEUTRAL[lang])["emotion"]) == {"neutral"}
    assert "joy" not in set(lexicon.score(NOT_JOY[lang], neutral=False)["emotion"])
    assert not {"trump", "merkel", "macron", "berlusconi", "dilma", "путин", "messi"} & set(lexicon)
    assert sum(path.stat().st_size for path in (STARTERS / lang).iterdir()) <= 2_000_000


@pytest.mark.slow
def test_mlrw_builds_each_language_of_a_mixed_file_and_skips_a_thin_one(workspace):
    langs = [lang for lang in EMOTIONAL if lang != "it"]
    add_posts(workspace, **dict.fromkeys(langs, 200))
    path = write_csv(workspace.home.parent / "it.csv", ["text", "lang"], [(NEUTRAL["it"][0], "it")])
    ingest.ingest_files(workspace, [path], None)
    releases, skipped = build.build_all(workspace, list(EMOTIONAL), {"method": "mlrw"}, lambda *_: None)
    assert [release.lang for release in releases] == langs
    assert list(skipped) == ["it"]
    for release in releases:
        lexicon = Lexicon(release.path)
        assert lexicon.entries["emotion"][MADE_UP].tolist() == EKMAN
        assert "quenby" not in lexicon


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["en", "de"])
def test_refined_with_no_starter_learns_words_from_a_few_posts(workspace, lang):
    add_posts(workspace, **{lang: 400})
    lexicon = built(workspace, lang, starter=False)
    assert lexicon.score(MADE_UP, neutral=False)["emotion"].tolist() == EKMAN
    assert lexicon.score(EMOTIONAL[lang])["emotion"].tolist() == EKMAN
    assert set(lexicon.score(NEUTRAL[lang])["emotion"]) == {"neutral"}
    assert "joy" not in set(lexicon.score(NOT_JOY[lang], neutral=False)["emotion"])


def test_capitals_count_only_where_none_is_due(workspace):
    posts = pa.table(
        {"text": ["Rain again. Sun, says Quenby", "@x @y Hello #Monday WHY a Cat", "a cat, a cat"]}
    )
    with connect(workspace) as db:
        assert query(db, "capitalised_words", {"posts": posts})["word"].to_pylist() == ["quenby"]


@pytest.mark.parametrize(
    ("lang", "emotional", "associated"),
    [
        ("de", ["traurig", "traurigste"], ["tod", "regen", "wütendste"]),
        ("zh", ["难过", "很难过"], ["去世", "下雨"]),
    ],
)
def test_a_feeling_is_told_from_what_goes_with_it(lang, emotional, associated):
    pack, words = load_pack(lang), emotional + associated
    entries = pa.table({"term": words, "emotion": ["sadness"] * len(words)})
    kinds = with_kinds(entries, pack, load_scheme(pack.emotions), [])["kind"].to_pylist()
    assert kinds == ["emotional"] * len(emotional) + ["associated"] * len(associated)


def test_a_file_with_no_neutral_label_does_not_teach_against_neutral():
    texts = sparse.csr_array(np.repeat(np.eye(3, dtype=np.float32), 20, axis=0))
    allowed = texts.toarray() > 0
    offered = np.repeat([[True, True, False], [True, True, False], [True, True, True]], 20, axis=0)
    features, nothing = sparse.eye_array(3, dtype=np.float32, format="csr"), np.zeros((3, 3), np.float32)
    lesson = fit_labels(texts, allowed, offered, nothing, np.zeros(3), nothing, features, Parameters())
    assert lesson.parts.argmax(axis=1).tolist() == [0, 1, 2]
    assert lesson.parts[:2, 2] == pytest.approx(0, abs=1e-4)
