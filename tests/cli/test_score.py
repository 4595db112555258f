import io
import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.building import SAMPLE, refusal, run, write_csv

pytestmark = pytest.mark.slow

ROWS = [
    ("007", "今天真开心", "2024-03-01 23:30", "甲"),
    ("008", "", "2024-03-02 00:30", "乙"),
    ("4812345678901234567", "=1+1 好难过", "2024-03-02 09:00", "乙"),
    ("010", "{=2+2}", "", "甲"),
]


@pytest.fixture
def posts(tmp_path):
    return write_csv(tmp_path / "posts.csv", ["id", "text", "date", "emotion"], ROWS)


def test_scoring_a_text_needs_no_workspace_airflow_or_pandas(tmp_path):
    program = (
        "import sys; from emolex_tasks.cli import app; app(['score', '今天一点也不开心'], standalone_mode=False);"
        "print(sorted({'airflow', 'pandas', 'duckdb'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, encoding="utf-8", check=True
    )
    assert done.stdout.splitlines()[-1] == "[]" and "starter" in done.stderr
    assert not list(tmp_path.iterdir())


def test_texts_from_arguments_or_a_pipe(tmp_path):
    for arguments, piped in ((["开心", ""], ""), ([], "开心\n\n")):
        rows = json.loads(run("score", *arguments, "--json", home=tmp_path, input=piped).stdout)
        assert [(row["text"], row["emotion"]) for row in rows] == [("开心", "happiness"), ("", "neutral")]


def test_a_file_keeps_its_rows_and_columns_and_its_text_stays_text(posts, tmp_path):
    table = pd.read_csv(io.StringIO(run("score", "--file", posts, home=tmp_path).stdout), dtype=str)
    assert list(table)[:7] == ["id", "text", "date", "input_emotion", "lang", "emotion", "emotion2"]
    assert table["id"].tolist() == [row[0] for row in ROWS]
    assert table["emotion"].tolist()[:3] == ["happiness", "neutral", "sadness"]
    assert table["text"][2] == "'=1+1 好难过"
    run("score", "--file", posts, "--out", tmp_path / "out.xlsx", home=tmp_path)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"][3:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1 好难过", "s"), ("{=2+2}", "s")]


def test_piped_text_in_another_encoding_is_refused_rather_than_called_neutral(tmp_path):
    piped = "今天很开心".encode("gbk").decode("utf-8", "surrogateescape")
    assert "encoding" in refusal("score", home=tmp_path, input=piped, errors="surrogateescape")


def test_show_a_word_or_a_text(tmp_path):
    assert json.loads(run("show", "開心", "--json", home=tmp_path).stdout)["emotion"] == "happiness"
    assert "¬开心" in run("show", "一点也不开心", home=tmp_path).stdout


def test_build_score_evaluate_status_and_rollback(tmp_path):
    home = tmp_path / "工作 区"
    first = json.loads(run("build", SAMPLE, "--out", tmp_path / "out", "--json", home=home).stdout)[
        "releases"
    ][0]
    assert (tmp_path / "out" / "lexicon.csv").exists() and first["status"] == "current"
    run("build", "--method", "mlrw", "--set", "min_count=3", "--force", home=home)
    assert "release, 0002" in run("score", "开心", home=home).stderr
    run("rollback", home=home)
    assert (
        json.loads(run("status", "--json", home=home).stdout)["languages"]["zh"]["current"]
        == first["version"]
    )
    labels = write_csv(
        tmp_path / "labels.csv", ["text", "label"], [("很开心", "happiness"), ("很难过", "sadness")]
    )
    for lexicon in (tmp_path / "out", tmp_path / "out" / "lexicon.csv", "zh", "1"):
        result = json.loads(run("evaluate", lexicon, "--labels", labels, "--json", home=home).stdout)
        assert result["sentences"]["macro_f1"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score"], "texts to score or --file"),
        (["score", "好", "--lang", "xx"], "no language 'xx'"),
        (["score", "--file", "missing.csv"], "missing.csv"),
        (["score", "--file", SAMPLE, "--out", SAMPLE], "would overwrite"),
        (["score", "--file", SAMPLE, "--out", "a.doc"], "end its name in"),
        (["score", "--no-such-option"], "No such option"),
        (["build"], "corpus is empty"),
        (["build", SAMPLE, "--method", "magic"], "method"),
        (["build", SAMPLE, "--set", "tua=0.3"], "tua: no such setting"),
        (["build", SAMPLE, "--set", "b1=0.9"], "must not exceed 1"),
        (["build", SAMPLE, "--set", "tau=nan"], "tau"),
        (["build", SAMPLE, "--labels", "missing.csv"], "missing.csv does not exist"),
        (["build", SAMPLE, "--from", "03/04/2020"], "YYYY-MM-DD"),
        (["evaluate", "zh"], "--labels"),
        (["evaluate", "zh", "--labels", SAMPLE, "--emotions", "smp5"], "its own emotions"),
        (["status"], "not a workspace"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    assert cause in refusal(*arguments, home=tmp_path / "home", cwd=tmp_path)


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())])
def test_any_kind_of_text_column_in_parquet_is_scored_and_stays_text(tmp_path, kind):
    pq.write_table(pa.table({"text": pa.array(["=1+1 好难过", None], kind)}), tmp_path / "posts.parquet")
    table = pd.read_csv(io.StringIO(run("score", "--file", tmp_path / "posts.parquet", home=tmp_path).stdout))
    assert table["emotion"].tolist() == ["sadness", "neutral"]
    assert table["text"][0] == "'=1+1 好难过"
