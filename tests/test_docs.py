"""The manual's examples and tables, against the code."""

import re
import tomllib
from pathlib import Path

import pytest

from emolex_tasks.config.airflow import AirflowSettings
from emolex_tasks.config.build import STAGE_SETTINGS, LexiconSettings
from emolex_tasks.config.emotions import find_scheme
from emolex_tasks.config.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page, "toml")])
def test_toml_examples_are_accepted(block, tmp_path):
    if "polarity" in block:
        (tmp_path / "own.toml").write_text(block, "utf-8")
        assert len(find_scheme("own.toml", tmp_path)) > 1
    else:
        assert Settings.model_validate(tomllib.loads(block)).model_fields_set


def test_the_python_example_runs():
    names = {}
    exec(blocks(ROOT / "docs/scoring.md", "python")[0], names)
    assert names["lexicon"].lang == "zh"


def test_every_setting_is_documented_and_reaches_a_fingerprint():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [
        name
        for name in (*LexiconSettings.model_fields, *AirflowSettings.model_fields)
        if f"`{name}`" not in manual
    ] == []
    fingerprinted = {name for names in STAGE_SETTINGS.values() for name in names}
    assert set(LexiconSettings.model_fields) - fingerprinted == {
        "date_from",
        "date_to",
    }  # these are `start` and `stop`


def test_the_layers_that_are_drawn_are_those_that_are_checked():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"][
        "contracts"
    ]
    (drawn,) = blocks(ROOT / "docs/architecture.md", "layers")
    assert [line.split("  ")[0] for line in drawn.splitlines()] == contracts[0]["layers"]
