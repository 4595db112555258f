"""The Chinese results in docs/methods.md.

python benchmarks/quality.py [paper] [refined] [ablation] [small] [--home WORKSPACE]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import DATA, POSTS, all_posts, header, row

from emolex_tasks import Lexicon
from emolex_tasks.analysis.evaluate import evaluate_lexicon
from emolex_tasks.config.build import Part
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest

LABELLED, LEXICONS = DATA / "zh/labelled", DATA / "zh/lexicons"
NLPCC_TRAIN, NLPCC_TEST = LABELLED / "nlpcc2014_train.parquet", LABELLED / "nlpcc2014_test.parquet"
SMP_TRAIN, SMP_EVAL = LABELLED / "smp2020_usual_train.parquet", LABELLED / "smp2020_usual_eval.parquet"
DUTIR, AUTHORS = LEXICONS / "dutir/情感词汇本体.csv", LEXICONS / "song2015/EmotionLexicon.txt"
PAPER_NAMES = {
    "pmi-seeds": "PMI_s",
    "pmi-emoticons": "PMI_e",
    "depechemood": "DM",
    "mlrw-seeds": "Lex_s",
    "mlrw-emoticons": "Lex_e",
}


def release(workspace: Workspace, **changes: Any) -> Lexicon:
    started = build.start_build(workspace, "zh", {"starter": False, "test": NLPCC_TEST} | changes)
    return Lexicon.load(build.run_build(started, force=True).path)


def measured(workspace: Workspace, lexicon: Lexicon | Path, labels: Path = NLPCC_TEST) -> dict[str, Any]:
    path = lexicon.folder if isinstance(lexicon, Lexicon) else lexicon
    return evaluate_lexicon(workspace, str(path), labels, DUTIR)


def f1(result: dict[str, Any]) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(result["macro_f1"], *result["macro_f1_interval"])


def paper(workspace: Workspace) -> None:
    manifest = release(workspace, method="mlrw", baselines=True, reference=DUTIR).manifest
    results = {name: manifest["baselines"][method] for method, name in PAPER_NAMES.items()}
    results["Lex_c"] = manifest["metrics"]
    results["the authors' lexicon"], results["DUTIR"] = (
        measured(workspace, path) for path in (AUTHORS, DUTIR)
    )
    by_words, by_sentences = ("precision", "recall", "f", "kl"), ("MaP", "MaR", "MaF", "AP", "macro_f1")
    header("lexicon", "entries", "shared", "P", "R", "F", "KL", "MaP", "MaR", "MaF", "AP", "macro-F1")
    for name, result in results.items():
        words, sentences = result["reference"], result["sentences"]
        figures = (f"{x:.3f}" for x in (*map(words.get, by_words), *map(sentences.get, by_sentences)))
        row(name, f"{result['entries']:,}", f"{words['shared_words']:,}", *figures)
    print(
        f"\n{manifest['funnel']}, {len(manifest['walk']['changes'])} rounds, {sentences['sentences']:,} sentences"
    )


def refined(workspace: Workspace) -> None:
    # Both test sets are kept out of every build that is measured on either.
    both = workspace.home / "both-tests.parquet"
    pq.write_table(
        pa.concat_tables(pq.read_table(p, columns=["text", "label"]) for p in (NLPCC_TEST, SMP_EVAL)), both
    )
    lexicons = {
        "DUTIR": DUTIR,
        "the authors' lexicon": AUTHORS,
        "posts alone": release(workspace, test=both),
        "posts and DUTIR as `--prior`": release(workspace, test=both, prior=DUTIR),
        "posts and NLPCC train": release(workspace, test=both, labels=[NLPCC_TRAIN]),
        "posts and the starter: the default": release(workspace, test=both, starter=True),
        "the starter": Lexicon.load("zh"),
    }
    header("lexicon", "NLPCC test", "calibration error", "SMP eval, five classes", "precision against DUTIR")
    for name, lexicon in lexicons.items():
        nlpcc, smp = (measured(workspace, lexicon, labels) for labels in (NLPCC_TEST, SMP_EVAL))
        sentences, words = nlpcc["sentences"], nlpcc["reference"]
        agreement = "" if "DUTIR" in name else f"{words['precision']:.3f} on {words['shared_words']:,}"
        row(
            name,
            f1(sentences),
            f"{sentences['calibration_error']:.3f}",
            f1(smp["sentences"]["with_emoticons"]),
            agreement,
        )
    header("SMP eval, six classes with neutral, trained with SMP train", "macro-F1")
    for starter in (False, True):
        six = release(workspace, emotions="smp5", labels=[SMP_TRAIN], test=SMP_EVAL, starter=starter)
        row(
            "with the starter" if starter else "alone",
            f1(six.manifest["metrics"]["sentences"]["with_neutral"]),
        )


def ablation(workspace: Workspace) -> None:
    header("without", "posts alone", "with NLPCC train")
    for part in (None, *get_args(Part)):
        alone, trained = (
            release(workspace, without=[part] if part else [], labels=labels).manifest["metrics"]["sentences"]
            for labels in ([], [NLPCC_TRAIN])
        )
        row(part or "nothing", *(f"{each['macro_f1']:.3f}" for each in (alone, trained)))


def small(_: Workspace) -> None:
    """The crawler behind `zombieblog` dropped nearly all emoticons."""
    recent = [
        DATA / f"zh/posts/{name}.parquet"
        for name in ("weibo2018", "messi2024", "comments2021", "keyword2023")
    ]
    with tempfile.TemporaryDirectory() as folder:
        scratch, posts = Path(folder), all_posts(recent)
        pq.write_table(
            posts.take(np.random.default_rng(0).permutation(len(posts))[:10_000]), scratch / "some.parquet"
        )
        header("corpus", "starter alone", "with the corpus", "corpus alone", "new words")
        for name, files in {
            "10,000 posts of 2018 to 2024": [scratch / "some.parquet"],
            "461,000 posts of 2020 to 2025": sorted(DATA.glob("zh/recent/*.parquet")),
            "zombieblog": [DATA / "zh/posts/zombieblog.parquet"],
        }.items():
            ingest.ingest_files(own := Workspace.at(scratch / name), files, None)
            three = [Lexicon.load("zh"), release(own, starter=True), release(own)]
            figures = (f"{measured(own, each)['sentences']['macro_f1']:.3f}" for each in three)
            row(name, *figures, three[1].manifest["learning"]["new"])


if __name__ == "__main__":
    tables = {table.__name__: table for table in (paper, refined, ablation, small)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--home", help="a workspace to reuse between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ingest.ingest_files(shared := Workspace.at(arguments.home or scratch), POSTS, None)
        for chosen in arguments.tables:
            tables[chosen](shared)
