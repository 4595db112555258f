"""Prints the tables of docs/languages.md.

python benchmarks/languages.py
"""

import re
import sys
import tempfile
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
from base_build import Builder
from labelled_sets import TEST
from recipes import Recipe

LANGUAGES = ("en", "es", "pt", "de", "ru", "fr", "it")
TESTS = ("brighter", "cedr", "emoevent", "goemotions", "multiemotions", "xed")
REFERENCES = {"fr": ("FEEL", "multi/lexicons/feel_fr.csv"), "es": ("SEL", "multi/lexicons/sel_es.tsv")}


def short(scorer: Scorer, test: Labelled) -> str:
    result = measure.on_sentences(scorer, measure.EvaluationSet.of(test, scorer))
    return f"{result['with_emoticons']['macro_f1']:.3f}"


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
    header("language", "test", "`refined`", "`mlrw`", "seeds only", "peer")
    for lang in LANGUAGES:
        recipe = Recipe.of(lang, data)
        builder = Builder.of(recipe, scratch / lang)
        scorers = [*(Scorer.load(builder.release(method=m)) for m in ("refined", "mlrw")), seeds_only(recipe)]
        for each in recipe.sets:
            if each.source.name in TESTS and len(test := each.part(TEST).single_labelled()):
                row(lang, each.source.name, *(short(scorer, test) for scorer in scorers), peer(recipe, test))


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
        kinds(DATA)
