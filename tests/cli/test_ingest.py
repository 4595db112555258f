import json
import sys

import pytest

from emolex_tasks.cli import main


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
    assert emolex("forget --id 3")[0].startswith("No stored post matches")
    assert "stored 0, dropped 1 as duplicates, 2 forgotten earlier" in emolex("ingest a.csv")[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ingest missing.csv", "missing.csv: no such file"),
        ("ingest a.csv --lang xx", "no language 'xx'"),
        ("ingest a.csv --day-order ymd", "'dmy' or 'mdy'"),
        ("ingest a.csv --date-column when", "no column 'when' for --date-column"),
        ("ingest a.csv --encoding ascii", "no row of the file could be read"),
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
