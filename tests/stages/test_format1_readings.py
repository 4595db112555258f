"""Files that format 1 read otherwise than we do now."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from emolex_tasks.corpus import store
from emolex_tasks.corpus.forgotten import Forgotten, Kind
from emolex_tasks.corpus.keys import post_keys
from emolex_tasks.corpus.manifest import changing_manifest
from emolex_tasks.corpus.schema import POST
from emolex_tasks.stages.ingest.files import ingest_files
from emolex_tasks.stages.ingest.forget import Selection, forget

CLOCK = datetime(2021, 3, 1, 10, 0, 37, tzinfo=ZoneInfo("Asia/Shanghai"))
PARTS = ["今天", {"type": "bold", "text": "生气"}]
MESSAGE = {"type": "message", "from": "x", "date": "2021-03-01T10:00:37", "date_unixtime": "1614589237"}


@pytest.fixture(
    params=[
        ("a.csv", "text,date,tz\n生气,2021-03-01 10:00:37,Europe/Berlin", "生气", CLOCK),
        ("a.csv", "text,date\n生气,2021-03-01 10:00:37 JST", "生气", CLOCK),
        ("a.csv", "text,date,time\n生气,2021-03-01,10:00:37", "生气", CLOCK.replace(hour=0, second=0)),
        (
            "a.json",
            json.dumps({"messages": [MESSAGE | {"text": PARTS}]}),
            json.dumps(PARTS, ensure_ascii=False),
            CLOCK,
        ),
        ("a.csv", "subreddit,created_utc,title,body\nx,1614564037,标题,生气", "生气", CLOCK),
    ],
    ids=["zone column", "zone name", "clock column", "styled parts", "title"],
)
def upgraded(request, workspace, tmp_path):
    """A workspace, a file, and its post as format 1 read it."""
    name, content, text, time = request.param
    (path := tmp_path / name).write_text(content, "utf-8")
    with changing_manifest(workspace.create()) as manifest:
        manifest.format1_zones = ["Asia/Shanghai"]
    post = {"text": text, "time": time, "lang": "zh", "source": name, "is_repost": False}
    return workspace, path, pa.Table.from_pylist([post], POST)


def test_a_post_that_it_forgot_stays_forgotten(upgraded):
    workspace, path, post = upgraded
    Forgotten(workspace).change(add=[(Kind.POST, post_keys(post))])
    assert +ingest_files(workspace, [path]).dropped == {"forgotten": 1}
    assert ingest_files(workspace, [path], restore=True).stored == 1


def test_a_post_that_it_stored_is_known_again(upgraded):
    workspace, path, post = upgraded
    store.add_posts(workspace, [post])
    assert forget(workspace, Selection([str(path)]), dry_run=True).posts == 1
    assert +ingest_files(workspace, [path]).dropped == {"duplicate": 1}
    forget(workspace, Selection([str(path)]))
    assert +ingest_files(workspace, [path]).dropped == {"forgotten": 1}
