"""Small releases of the sample posts, with the words and posts that trip up pages and file formats."""

import csv
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa

from emolex_tasks import Lexicon
from emolex_tasks.cli.up import SAMPLE
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.schema import POST
from emolex_tasks.corpus.store import add_posts
from emolex_tasks.stages.build.pipeline import run_build, start_build

FORMULA, MARKUP = "=1+1", "<img/src=x>"
SCRIPT_POST = "真是心旷神怡<script>window.wasRun = true</script>[哈哈]"
ODD_TERMS = (FORMULA, MARKUP, "null", "no", "233", "a*b", "two words", 'say"so', "蓝瘦香菇")


def write_overrides(workspace, emotion="anger"):
    with (workspace.home / "overrides.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("term", "emotion"), *((term, emotion) for term in ODD_TERMS)])


def store(workspace, posts, lang="zh"):
    """`posts` are pairs of a text and its time in Shanghai, or None."""
    zone = ZoneInfo("Asia/Shanghai")
    rows = [
        {
            "text": text,
            "time": time and datetime.fromisoformat(time).replace(tzinfo=zone),
            "lang": lang,
            "source": "test",
            "is_repost": False,
        }
        for text, time in posts
    ]
    add_posts(workspace, [pa.Table.from_pylist(rows, POST)])


def sample_posts():
    with SAMPLE.open(encoding="utf-8-sig", newline="") as stream:
        return [(row["text"], row["created_at"]) for row in csv.DictReader(stream)]


def odd_workspace(home):
    workspace = Workspace.at(home).create()
    store(workspace, [*sample_posts(), (SCRIPT_POST, "2024-01-05 10:00")])
    write_overrides(workspace)
    return workspace


def release(workspace, lang="zh", **changes):
    build = start_build(workspace, lang, {"starter": False, "min_count": 2} | changes)
    return Lexicon(Path(run_build(build, force=True).path))
