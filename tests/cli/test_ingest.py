import json
import sys

import pyarrow.parquet as pq
import pytest

from emolex_tasks.cli import main
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.stages.shares import is_stale, refresh_shares
from tests.support.building import add_generated, publish


@pytest.fixture
def emolex(tmp_path, monkeypatch, capsys):
    """Runs a command beside `a.csv`; gives its output and its message of failure."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(
        "id,date,text\n1,2020-03-01,一\n2,2020-03-02,二\n3,2020-03-03,三\n", "gbk"
    )

    def run(line):
        monkeypatch.setattr(sys, "argv", ["emolex", *line.split(), "--home", "home"])
        with pytest.raises(SystemExit) as stop:
            main()
        return capsys.readouterr().out, stop.value.code

    return run


def test_posts_go_in_and_out(emolex, tmp_path):
    assert json.loads(emolex("ingest a.csv --json")[0])["stored"] == 3
    (tmp_path / "unwanted.txt").write_text("一 \n", "utf-8")
    assert emolex("forget --source a.csv --dry-run") == ("Would forget 3 posts.\n", 0)
    assert emolex("forget --file unwanted.txt")[0].startswith("Forgot 1 post.")
    assert json.loads(emolex("forget --from 2020-03-03 --json")[0])["forgotten"] == 1
    for miss in ("--id 3", "--source b.csv"):
        assert emolex(f"forget {miss}") == ("No stored post matches; nothing was removed.\n", 1)
    assert emolex("forget --to 2019-01-01")[1] == 0
    assert "stored 0, dropped 1 as duplicates, 2 forgotten earlier" in emolex("ingest a.csv")[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ingest missing.csv", "missing.csv: no such file"),
        ("ingest a.csv --lang xx", "no language 'xx'"),
        ("ingest a.csv --day-order ydm", "'mdy'"),
        ("ingest a.csv --date-column when", "no column 'when' for --date-column"),
        ("ingest a.csv --encoding ascii", "no row of the file could be read"),
        ("forget --source=", "--source is empty"),
        ("forget", "say what to forget"),
        ("forget --source a.csv --text=", "no text to forget"),
        ("forget --from 2020-03-02 --to 2020-03-01", "after its end"),
    ],
)
def test_a_mistake_is_one_line(emolex, line, cause):
    emolex("ingest a.csv")
    output, message = emolex(line)
    assert output == ""
    assert cause in message
    assert "\n" not in message


@pytest.mark.slow
def test_the_shares_and_the_published_copy_follow_a_rollback_and_forgetting(emolex, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/emolex.toml").write_text(f'publish_to = "{tmp_path / "published"}"')
    workspace = Workspace.at(tmp_path / "home")
    add_generated(workspace, 300)
    first = publish(workspace, method="mlrw").version
    emolex("ingest a.csv")
    assert publish(workspace, method="mlrw", force=True).version == refresh_shares(workspace, "zh").release

    assert first in emolex("rollback")[0]
    assert json.loads((tmp_path / "published/zh/current.json").read_bytes())["current"] == first
    assert not is_stale(workspace, "zh")
    emolex("forget --source a.csv")
    assert pq.read_table(workspace.home / "shares/zh/daily.parquet")["texts"].to_pylist() == [
        read_manifest(workspace).slices[0].posts
    ]
