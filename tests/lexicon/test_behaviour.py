"""The shipped starters on the sentences of `behaviour.toml`. Run this file with Python to list the failures."""

import re
import tomllib
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
import pytest

from emolex_tasks import Lexicon, resources

SUITE = tomllib.loads(Path(__file__).with_name("behaviour.toml").read_text("utf-8"))
POSITIVE, NEGATIVE = {"joy", "happiness", "like"}, {"anger", "disgust", "fear", "sadness"}
FEELINGS = {"glad": POSITIVE, "liked": POSITIVE, "sad": {"sadness"}, "angry": {"anger"}, "afraid": {"fear"}}


def is_right(kind, feeling, emotion):
    if kind in ("after", "negated"):
        return emotion not in feeling
    if kind in ("intensifying", "set_phrase", "long_feeling"):
        return emotion in feeling
    return emotion not in NEGATIVE if kind == "double" else emotion == "neutral"


def cases(lang):
    own = SUITE[lang]
    plain = {count: " ".join(islice(cycle(own["plain"]), count)) for count in (3, 6, 20, 100)}
    long = {
        "long_neutral": [plain[6], plain[20], plain[100]],
        "long_feeling": [f"{plain[3]} {own['feeling']} {plain[3]}"],
    }
    for kind, templates in (own["templates"] | long).items():
        for template in templates:
            if not (slot := re.search(r"{(\w+)}", template)):
                yield kind, set(), template
                continue
            for word in own["words"][slot[1]]:
                yield kind, FEELINGS[slot[1]], template.replace(slot[0], word)


@cache
def results():
    frames = []
    for lang in SUITE:
        frame = pd.DataFrame(cases(lang), columns=["kind", "feeling", "text"]).assign(lang=lang)
        frame["emotion"] = Lexicon.load(lang).score(frame["text"])["emotion"]
        frames.append(
            frame.assign(passed=list(map(is_right, frame["kind"], frame["feeling"], frame["emotion"])))
        )
    return pd.concat(frames)


@pytest.mark.slow
def test_nine_in_ten_pass_and_no_language_or_kind_is_far_behind():
    assert set(SUITE) == set(resources.languages())
    assert len(results()) > 500
    assert results()["passed"].mean() >= 0.9
    assert results().groupby("lang")["passed"].mean().min() >= 0.8
    assert results().groupby("kind")["passed"].mean().min() >= 0.65


@pytest.mark.parametrize("lang", SUITE)
def test_the_rules_name_none_of_the_words(lang):
    rules = (resources.DATA / "packs" / lang / "constructions.toml").read_text("utf-8")
    words = {word for words in SUITE[lang]["words"].values() for word in words}
    assert not words & set(re.findall(r"\w+", rules))


if __name__ == "__main__":
    print(results().query("not passed")[["lang", "kind", "emotion", "text"]].to_string(index=False))
    print(results().pivot_table("passed", "kind", "lang", margins=True).round(2), len(results()), "sentences")
