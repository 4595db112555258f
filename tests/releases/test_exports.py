"""Each export is read by the tool that it is for."""

import json
import os
import subprocess

import jieba
import liwc
import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from nrclex import NRCLex
from typer.testing import CliRunner
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from emolex_tasks import Lexicon
from emolex_tasks.cli import app
from emolex_tasks.common.errors import UserError
from emolex_tasks.evaluation.references import read_reference
from emolex_tasks.releases.exports import FORMATS
from emolex_tasks.text.packs import load_pack
from tests.support.odd_lexicons import FORMULA, ODD_TERMS, odd_workspace, release, store

SAD, GLAD = ["我", "很", "伤心", "也", "绝望"], ["今天", "真", "高兴"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return odd_workspace(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def lexicon(home):
    return release(home)


def run(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def export(lexicon, tmp_path):
    def exported(name, *options, of=lexicon):
        return json.loads(
            run("--format", name, "--lexicon", of.folder, "--out", tmp_path, "--json", *options)
        )["out"]

    return exported


def clear_words(lexicon):
    entries = lexicon.entries
    seeds = load_pack("zh").seeds
    is_true_seed = [term in seeds[emotion] for term, emotion in entries.emotion.items()]
    return entries.emotion[(entries.strength >= 0.3) | np.array(is_true_seed)].to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["csv", "xlsx", "parquet", "json"])
def test_pandas_reads_a_table_as_the_usage_says(lexicon, export, name):
    table = eval(FORMATS[name].usage.format(export(name)), {"pandas": pd})
    assert list(table) == lexicon.table.column_names
    assert table.term.replace(f"'{FORMULA}", FORMULA).tolist() == list(lexicon)
    np.testing.assert_allclose(table[lexicon.emotions], lexicon.entries[lexicon.emotions], atol=1e-8)
    assert table[table.term.isin(SAD)][lexicon.emotions].sum().idxmax() == "sadness"


@pytest.mark.slow
def test_no_spreadsheet_runs_a_term(export, tmp_path):
    cells = [row[0] for row in openpyxl.load_workbook(export("xlsx")).active]
    assert {cell.data_type for cell in cells} == {"s"}
    assert FORMULA in [cell.value for cell in cells]
    for name in ("csv", "tidytext", "nrc", "mlrw"):
        lines = (tmp_path / export(name)).read_text("utf-8").splitlines()
        assert not [line for line in lines if line.lstrip('"').startswith("=")]
    assert (tmp_path / export("csv")).read_bytes().startswith(b"\xef\xbb\xbf")


def test_nrclex(lexicon, export, tmp_path):
    scorer = NRCLex(lexicon_file=export("nrclex"))
    scorer.load_token_list(SAD)
    assert scorer.raw_emotion_scores == {"negative": 2, "sadness": 2}
    assert json.loads((tmp_path / export("nrclex")).read_text("ascii")).keys() == clear_words(lexicon).keys()


def test_vader(export):
    analyzer = SentimentIntensityAnalyzer(export("vader"))
    assert analyzer.polarity_scores(" ".join(SAD))["compound"] < -0.05
    assert analyzer.polarity_scores(" ".join(GLAD))["compound"] > 0.05
    assert max(map(abs, analyzer.lexicon.values())) <= 4


def test_liwc(lexicon, export):
    parse, categories = liwc.load_token_parser(export("liwc"))
    assert categories == lexicon.emotions
    assert [category for word in SAD for category in parse(word)] == ["sadness", "sadness"]
    assert not list(parse("apple")), "a*b would match every word that starts with a"


@pytest.mark.slow
def test_jieba(export, tmp_path):
    cutter = jieba.Tokenizer()
    cutter.tmp_dir = tmp_path
    assert "蓝瘦香菇" not in cutter.lcut("今天蓝瘦香菇了")
    with (tmp_path / export("jieba")).open("rb") as stream:
        cutter.load_userdict(stream)
    assert cutter.lcut("今天蓝瘦香菇了") == ["今天", "蓝瘦香菇", "了"]


def test_yaml_keeps_every_term_a_string(lexicon, export, tmp_path):
    quanteda, cntext = (
        yaml.safe_load((tmp_path / export(name)).read_bytes()) for name in ("quanteda", "cntext")
    )
    assert set(ODD_TERMS) - set(quanteda["anger"]) == {"a*b"}
    assert cntext["Category"] == lexicon.emotions
    words = {word: emotion for emotion, words in cntext["Dictionary"].items() for word in words}
    assert words == clear_words(lexicon)


@pytest.mark.skipif("CNTEXT_PYTHON" not in os.environ, reason="set CNTEXT_PYTHON to a Python that has cntext")
def test_cntext(export):
    script = (
        "import cntext, sys; words = cntext.read_yaml_dict(sys.argv[1], is_builtin=False)['Dictionary'];"
        "counts = cntext.sentiment('我很伤心，也绝望', words); print(counts['sadness_num'], counts['anger_num'])"
    )
    command = [os.environ["CNTEXT_PYTHON"], "-c", script, export("cntext")]
    assert subprocess.check_output(command, text=True).split()[-2:] == ["2", "0"]


def test_tidytext(lexicon, export):
    pairs = pd.read_csv(export("tidytext"), keep_default_na=False, encoding="latin-1", nrows=0)
    assert list(pairs) == ["word", "sentiment"], "a byte order mark would become part of the first name"
    joined = pd.DataFrame({"word": SAD}).merge(pd.read_csv(export("tidytext"), keep_default_na=False))
    assert joined.sentiment.tolist() == ["sadness", "sadness"]


def test_nrc_has_a_row_for_every_word_and_category(lexicon, export):
    rows = eval(FORMATS["nrc"].usage.format(export("nrc")), {"pandas": pd})
    flags = rows.pivot(index=0, columns=1, values=2)
    assert set(flags) == {*lexicon.emotions, "negative", "positive"}
    assert set(flags.index) == set(clear_words(lexicon)) - {FORMULA}
    assert flags.columns[flags.loc["高兴"] == 1].tolist() == ["happiness", "positive"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["csv", "xlsx", "parquet", "mlrw", "nrc", "tidytext", "nrclex"])
def test_evaluate_reads_an_export_of_another_scheme_back(home, export, tmp_path, name):
    ekman = release(home, emotions="ekman6")
    read = read_reference(tmp_path / export(name, of=ekman), ekman.scorer.scheme, ekman.scorer.tokenizer)
    found = dict(zip(read.words, read.distributions.argmax(axis=1), strict=True))
    assert [ekman.emotions[found[word]] for word in ("伤心", "高兴", "null")] == ["sadness", "joy", "anger"]


@pytest.mark.slow
def test_a_format_with_no_weights_leaves_out_the_faint_words():
    starter = Lexicon.load("zh")
    for each in FORMATS.values():
        terms = set(each.entries(starter)["term"].to_pylist())
        assert terms == set(starter if each.is_weighted else clear_words(starter))
    assert 500 < len(FORMATS["liwc"].entries(starter)) < len(starter) / 2
    assert len(FORMATS["nrclex"].entries(starter, 0)) == len(starter)


def test_with_no_release_the_starter_is_exported_under_a_name_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "starter" in run("--format", "LIWC", "--home", "nowhere")
    run("--out", "words.parquet", "--home", "nowhere")
    assert {path.name for path in tmp_path.iterdir()} == {"emolex-zh-starter-liwc.dic", "words.parquet"}
    assert len(pd.read_parquet("words.parquet")) == len(Lexicon.load("zh"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--format", "spss"], "choose from csv, xlsx"),
        (["--out", "words.txt"], "choose from csv, xlsx"),
        (["--format", "xlsx", "--out", "words.csv"], "end its name in .xlsx"),
        (["--min-strength", "nan"], "from 0 to 1"),
        (["--lexicon", "zh", "--min-strength", "1.5"], "from 0 to 1"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=cause):
        run(*arguments)
    assert not list(tmp_path.iterdir())


def test_a_release_is_not_written_into(lexicon):
    with pytest.raises(UserError, match="inside a release"):
        run("--lexicon", lexicon.folder, "--out", lexicon.folder / "lexicon.csv", "--min-strength", 0.9)


def test_the_workspace_s_only_language_is_exported(workspace, tmp_path):
    store(workspace, [("so happy today", None)], lang="en")
    assert "en starter" in run("--home", workspace.home, "--out", tmp_path)


def test_an_input_is_not_overwritten(home):
    for out in (home.settings_file, home.corpus / "manifest.json"):
        with pytest.raises(UserError, match="would overwrite"):
            run("--home", home.home, "--format", "json", "--out", out)
