"""The manual's R code, in R."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from emolex_tasks import Lexicon
from emolex_tasks.releases.exports import FORMATS

PAGE = Path(__file__).parents[2] / "docs" / "exports.md"
PACKAGES = "library(quanteda); library(tidytext); library(readr)"


@pytest.mark.slow
def test_the_recipe_finds_every_chinese_entry(tmp_path):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", PACKAGES]).returncode:
        pytest.skip("needs R with quanteda, tidytext and readr")
    starter = Lexicon.load("zh")
    for each in FORMATS["quanteda"], FORMATS["tidytext"]:
        with (tmp_path / f"emotions{each.suffix}").open("wb") as stream:
            each.write(starter, entries := each.entries(starter), stream)
    terms = entries["term"].to_pylist()
    (tmp_path / "texts.txt").write_text("".join(f"“{term}”！glove\n" for term in terms), "utf-8")
    tokenizer, *uses = re.findall(r"```r\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    check = "cat(sum(rowSums(counts) == 1), found$word, sep = '\\n')"
    script = [tokenizer, "texts <- readLines('texts.txt', encoding = 'UTF-8')", *uses, check]
    (tmp_path / "recipe.R").write_text("\n".join(script), "utf-8")
    output = subprocess.check_output(["Rscript", "recipe.R"], cwd=tmp_path, encoding="utf-8").splitlines()
    assert output == [str(len(terms)), *terms]
