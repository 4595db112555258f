"""Prints the tables of docs/languages.md, from the starter lexicons as they are now.

python benchmarks/languages.py
"""

import re
import sys
import tempfile
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from harness import DATA, header, row

from emolex_tasks import Lexicon
from emolex_tasks.evaluation import measure, metrics
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.evaluation.references import read_reference
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.sources.files.tables import read_rows
from emolex_tasks.text.packs import load_pack
from emolex_tasks.text.tokenizer import Tokenizer

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from rebuild_starter import anchors, prepare, release
from recipes import Recipe

LANGUAGES = ("en", "es", "pt", "de", "ru", "fr", "it")
REFERENCES = {"fr": ("FEEL", "multi/lexicons/feel_fr.csv"), "es": ("SEL", "multi/lexicons/sel_es.tsv")}


def figure(result: dict) -> str:
    return "{:.3f} ({:.2f} to {:.2f})".format(result["macro_f1"], *result["macro_f1_interval"])


def measured(scorer: Scorer, test: Labelled) -> dict:
    return measure.on_sentences(scorer, measure.Exam.of(test, scorer))


def short(scorer: Scorer, test: Labelled) -> str:
    return f"{measured(scorer, test)['with_emoticons']['macro_f1']:.3f}"


def seeds_only(recipe: Recipe) -> Scorer:
    seeds = {word: name for name, words in load_pack(recipe.lang).seeds.items() for word in words}
    vectors = recipe.scheme.folding(list(seeds.values()))
    return Scorer.voting(Tokenizer(recipe.lang), recipe.scheme, list(seeds), vectors)


def peer(recipe: Recipe, test: Labelled) -> str:
    if recipe.lang == "en":
        return f"NRCLex {nrclex_macro_f1(recipe, test):.3f}"
    if recipe.lang not in REFERENCES:
        return ""
    (name, path), tokenizer = REFERENCES[recipe.lang], Tokenizer(recipe.lang)
    words = read_reference(recipe.data / path, recipe.scheme, tokenizer)
    return f"{name} {short(Scorer.voting(tokenizer, recipe.scheme, words.words, words.distributions), test)}"


def nrclex_macro_f1(recipe: Recipe, test: Labelled) -> float:
    """NRCLex lemmatizes with data that it must download, so simplemma does that for it."""
    from nrclex import NRCLex
    from simplemma import lemmatize

    nrc, names, scores = NRCLex(str(files("nrclex.data") / "nrc_en.json")), recipe.scheme.names, []
    for text in test.texts:
        nrc.load_token_list([lemmatize(word, "en") for word in re.findall(r"\w+", text.lower())])
        scores.append([nrc.affect_frequencies[name] for name in names])
    gold, predicted = test.classes(recipe.scheme)[0], metrics.predictions(np.array(scores))
    is_emotional = gold < len(names)
    return metrics.classification(gold[is_emotional], predicted[is_emotional], names)["macro_f1"]


def quality(data: Path, scratch: Path) -> None:
    header("language", "test", "texts", "starter", "with neutral", "no labels", "mlrw", "seeds only", "peer")
    for lang in LANGUAGES:
        recipe, starter = Recipe.of(lang, data), Lexicon.load(lang).scorer
        workspace, kept_out = prepare(recipe, scratch / lang)
        built = [Scorer.load(release(workspace, lang, test=kept_out, method=m)) for m in ("refined", "mlrw")]
        for selector in recipe.values["kept_out"]:
            if len(test := recipe.select(selector)):
                result = measured(starter, test)
                row(
                    lang,
                    Path(selector).stem,
                    f"{result['with_emoticons']['sentences']:,}",
                    figure(result["with_emoticons"]),
                    f"{result['with_neutral']['macro_f1']:.3f}" if "with_neutral" in result else "",
                    *(short(scorer, test) for scorer in (*built, seeds_only(recipe))),
                    peer(recipe, test),
                )


def unseen_domains(data: Path, scratch: Path) -> None:
    """The English recipe less every file of one set. Its emoticon table never had either set."""
    header("set left out", "texts", "macro-F1", "peer")
    whole = Recipe.of("en", data)
    for name in ("emoevent", "xed"):
        others = {key: [x for x in whole.values[key] if name not in x] for key in ("posts", "labels")}
        recipe, home = replace(whole, values=whole.values | others), scratch / name
        workspace, kept_out = prepare(recipe, home)
        labels = recipe.tables("labels", home) + anchors(recipe, home)
        test = recipe.select(f"multi/labelled/{name}.parquet#test")
        result = measured(Scorer.load(release(workspace, "en", labels=labels, test=kept_out)), test)
        row(
            name,
            f"{result['with_emoticons']['sentences']:,}",
            figure(result["with_emoticons"]),
            peer(recipe, test),
        )


def kinds(data: Path) -> None:
    """Among the entries that a reference lists, with or without an emotion: how many it gives their emotion."""
    header("reference", "kind", "entries", "listed there", "with the same emotion")
    for lang, (name, path) in REFERENCES.items():
        lexicon = Lexicon.load(lang)
        scheme, tokenizer = lexicon.scorer.scheme, lexicon.scorer.tokenizer
        reference = read_reference(data / path, scheme, tokenizer)
        has = dict(zip(reference.words, reference.strengths > 0, strict=True))
        listed = set(tokenizer.terms([cells[name == "FEEL"] for cells in read_rows(data / path)[1:]]))
        for kind, entries in lexicon.entries.groupby("kind"):
            shared = entries["emotion"][entries.index.isin(listed)]
            agree = [word in has and has[word][scheme.index(emotion)] for word, emotion in shared.items()]
            row(f"{name} ({lang})", kind, f"{len(entries):,}", len(shared), f"{np.mean(agree):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        quality(DATA, Path(folder))
        unseen_domains(DATA, Path(folder))
        kinds(DATA)
