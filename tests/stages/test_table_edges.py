"""What a table holds besides posts and plain times."""

import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.stages.ingest.files import ingest_files


def take(workspace, tmp_path, content):
    (path := tmp_path / "a.csv").write_text(content, "utf-8")
    return ingest_files(workspace, [path])


@pytest.mark.parametrize(("last", "stored"), [("合计：,,7", 1), ("合计,2021-03-02,7", 2), ("再见,,7", 2)])
def test_a_total_row_is_no_post(workspace, tmp_path, last, stored):
    account = take(workspace, tmp_path, f"text,date,likes\n你好,2021-03-01,7\n{last}")
    assert (account.read, account.stored) == (2, stored)


@pytest.mark.parametrize(
    "table", ["text,date\n{},2021-03-01 10:00 CST", "text,date,tz\n{},2021-03-01 10:00,CST"]
)
def test_cst_is_beijing_time_only_for_chinese_posts(workspace, tmp_path, table):
    with pytest.raises(UserError, match="America/Chicago"):
        take(workspace, tmp_path, table.format("What a lovely day"))
    assert take(workspace, tmp_path, table.format("今天真好")).stored == 1


def test_a_stray_english_post_does_not_unsettle_cst(workspace, tmp_path):
    rows = [f"{text},2021-03-01 10:00 CST" for text in ("今天真好", "明天再见", "What a lovely day")]
    assert take(workspace, tmp_path, "\n".join(["text,date", *rows])).stored == 3
