"""The tutorial's commands, and what it says that they show."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from emolex_tasks.cli import app

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.slow
def test_the_tutorial_can_be_followed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EMOLEX_HOME", raising=False)
    for line in "".join(blocks("tutorial.md", "sh")).replace("\\\n", "").splitlines():
        if line.startswith("emolex "):
            assert not app(shlex.split(line)[1:], standalone_mode=False)
        else:
            subprocess.run(re.sub("^python", shlex.quote(sys.executable), line), shell=True, check=True)
    assert "All 300 rows" in capsys.readouterr().out
    days, corrected = (pd.read_csv(f"{name}.csv", index_col="day") for name in ("days", "corrected"))
    assert "2024-05-05" not in days.index and days["texts"]["2024-05-04"] <= 6
    assert (days["texts"] + days["no_text"]).sum() == 1480 and set(days["timezone"]) == {"Europe/London"}
    for table in (days, corrected):
        assert table["anger_low"]["2024-05-08"] > table["anger"][:"2024-05-07"].drop("2024-05-04").max()
    districts = pd.read_csv("districts.csv", index_col=["district", "day"])["anger"]
    assert districts["Harbour"].max() > districts["Northside"].max()
    assert "furious" in pd.read_csv("words.csv")["word"][:10].tolist()
    assert corrected["labels"].sum() == 300
    assert all(Path(name).exists() for name in ("days.png", "districts.png", "words.png", "figure.pdf"))
    methods = Path("methods.txt").read_text("utf-8")
    assert all(part in methods for part in ("Europe/London", "300", "prediction-powered", "0001-"))
    names = {}
    exec(blocks("analysis.md", "python")[0], names)
    assert names["corrected"]["labels"].sum() == 300
