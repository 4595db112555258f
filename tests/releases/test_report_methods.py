import copy
from datetime import date

import pytest

from emolex_tasks import Lexicon
from emolex_tasks.config.build import METHODS
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.report.methods import methods_of, methods_text
from tests.support.building import write_csv
from tests.support.odd_lexicons import release, sample_posts, store


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Of one early morning in Shanghai, which in UTC is still the day before."""
    workspace = Workspace.at(tmp_path_factory.mktemp("home")).create()
    texts = [text for text, _ in sample_posts()]
    store(workspace, [(text, "2024-02-01 01:00") for text in texts[:150]])
    store(workspace, [(text, "2024-02-03 12:00") for text in texts[150:]])
    (workspace.home / "overrides.csv").write_text("咖啡豆,anger\n旧词,fear\n高兴,ban\n", "utf-8")
    (workspace.home / "dictionary.txt").write_text("蓝瘦香菇\n", "utf-8")
    labels = write_csv(
        workspace.home / "coded.csv", ["text", "label"], [("气死了", "anger"), ("好怕", "fear")]
    )
    day = date(2024, 2, 1)
    return release(workspace, starter=True, labels=[labels], date_from=day, date_to=date(2024, 2, 2))


@pytest.mark.slow
def test_the_paragraph_names_all_that_shaped_the_lexicon(built):
    text = (built.folder / "methods.txt").read_text("utf-8")
    assert text == methods_text(built)
    paragraph = text.splitlines()[0]
    for fact in (
        "from 150 Chinese microblog posts written from 2024-02-01 to 2024-02-01 (time zone Asia/Shanghai)",
        f"{built.manifest['inputs']['word_lists']['cues']:,} cue words written by a language model",
        "2 labelled sentences (coded.csv)",
        "words to keep whole (dictionary.txt)",
        "fixed the emotion of 2 words and removed 1 word (overrides.csv)",
        "SMP2020-EWECT",
    ):
        assert fact in paragraph
    for name in Lexicon.load("zh").manifest["sets"]:
        assert name.rstrip(".") in text


def test_the_starter_is_described_as_it_was_at_the_build(built):
    manifest = copy.deepcopy(built.manifest)
    teacher = {"name": "tutor-base", "citation": "Its model card", "terms": "MIT"}
    sets = {"Moods 2001": "CC BY 4.0", "Forum posts: a crawl": "none stated"}
    manifest["inputs"]["starter_sources"] = {"sets": sets, "teacher": teacher}
    manifest["inputs"]["word_lists"]["own_seeds"] = 5
    methods = methods_of(manifest)
    for fact in ("labelled sets: Moods 2001.", "the model tutor-base", "5 seed words of our own"):
        assert fact in methods.paragraph
    assert methods.data == [
        "Moods 2001. Terms: CC BY 4.0.",
        "Forum posts: a crawl. Terms: none stated.",
        "tutor-base: Its model card. Terms: MIT.",
    ]


def test_the_wrong_count_and_days_of_an_earlier_format_are_not_repeated(built):
    manifest = copy.deepcopy(built.manifest)
    for key in ("timezone", "first_day", "last_day", "word_lists", "starter_sources"):
        del manifest["inputs"][key]
    paragraph = methods_of(manifest).paragraph
    assert "from Chinese microblog posts written from 2024-02-01 up to 2024-02-02 (local days)" in paragraph
    assert "cue words written by a language model" in paragraph


@pytest.mark.parametrize("method", METHODS)
def test_only_what_a_method_uses_is_named(built, method):
    paragraph = methods_of(built.manifest | {"method": method}).paragraph
    assert ("cue words" in paragraph) == (method == "refined")
    assert ("the emotions of emoticons" in paragraph) == (method != "soa" and not method.endswith("-seeds"))


@pytest.mark.parametrize("lang", ["zh", "en", "fr"])
def test_a_starter_has_a_paragraph_of_its_own(lang):
    text = methods_text(Lexicon.load(lang))
    assert "starter lexicon of emolex" in text
    assert "We built" not in text
    assert "Terms:" in text
