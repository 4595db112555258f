import io
import json
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from typer.testing import CliRunner

from emolex_tasks import Lexicon
from emolex_tasks.cli import app
from emolex_tasks.cli.output import draw, protect_inputs
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon import batches, tables
from emolex_tasks.lexicon.multilingual import Lexicons
from emolex_tasks.releases.choosing import choose_language, choose_lexicon
from emolex_tasks.releases.store import Pointer, Releases
from tests.support.building import write_csv

CHINESE, ENGLISH, JAPANESE = "今天真开心", "I am so happy with this, thank you", "今日はとても楽しかったです"


def score(home, *arguments):
    done = CliRunner().invoke(
        app, ["score", "--home", str(home), *map(str, arguments)], catch_exceptions=False
    )
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


def release(home, lang):
    store = Releases(Workspace.at(home).create(), lang)
    shutil.copytree(Lexicon.load(lang).folder, store.folder / "0001-abcdef12")
    store.write_pointer(Pointer(["0001-abcdef12"]))


def test_each_text_gets_what_its_own_lexicon_gives_and_an_unknown_language_gets_nothing(tmp_path):
    release(tmp_path, "en")
    table, said = score(tmp_path, CHINESE, ENGLISH, JAPANESE)
    assert table["lang"].tolist() == ["zh", "en", "ja"]
    for row, (lang, text) in enumerate([("zh", CHINESE), ("en", ENGLISH)]):
        alone = score(tmp_path, "--lang", lang, text)[0].iloc[0]
        assert table.iloc[row].dropna().to_dict() == alone.dropna().to_dict() | {"lang": lang}
    assert table.iloc[2].dropna().index.tolist() == ["text", "lang"]
    assert "zh starter" in said and "current en release" in said and "No emotion for 1 text" in said


def test_a_language_column_wins_and_its_gaps_are_detected(tmp_path):
    rows = [("triste", "法语"), ("triste", "pt-BR"), (ENGLISH, ""), (ENGLISH, "nl")]
    table, _ = score(tmp_path, "--file", write_csv(tmp_path / "a.csv", ["text", "Language"], rows))
    assert table["lang"].tolist() == ["fr", "pt", "en", "nl"]
    assert table["emotion"].fillna("").tolist() == ["sadness", "sadness", "joy", ""]


def test_a_language_first_met_in_the_last_row_has_its_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH", 2)
    monkeypatch.setattr(tables, "SPOOL_BYTES", 100)
    rows = [(number, CHINESE) for number in range(60)] + [(60, ENGLISH)]
    table, _ = score(tmp_path, "--file", write_csv(tmp_path / "a.csv", ["id", "text"], rows), "--counts")
    assert table["id"].tolist() == list(range(61))
    assert table["joy"].notna().tolist() == table["happiness"].isna().tolist() == [False] * 60 + [True]
    assert table["joy_words"].iloc[-1] >= 1


def test_a_file_in_one_language_has_only_its_columns(tmp_path):
    table, _ = score(tmp_path, "--file", write_csv(tmp_path / "a.csv", ["text"], [(ENGLISH,), ("😭",)]))
    assert list(table) == ["text", "lang", *Lexicon.load("en").score([])]
    assert table["lang"].tolist() == ["en", "en"]


def test_a_series_in_several_languages_keeps_its_order_and_index():
    texts = pd.Series([ENGLISH, CHINESE, JAPANESE, ENGLISH], index=list("dcba"))
    scores = Lexicons().score(texts)
    assert scores["emotion"].dropna().to_dict() == {"d": "joy", "c": "happiness", "a": "joy"}
    assert Lexicons().score(texts, lang=["nl", None, None, "English"])["lang"].tolist() == [
        "nl",
        "zh",
        "ja",
        "en",
    ]
    assert Lexicons().score([]).empty


def test_a_lone_word_in_latin_letters_is_chinese_if_only_the_chinese_lexicon_lists_it():
    assert [Lexicons().score(word)["lang"].item() for word in ("nnd", "happy")] == ["zh", "en"]


def test_a_table_too_wide_for_the_terminal_loses_no_figure(capsys):
    draw(pa.table({"text": ["a"], **{f"column_number_{n}": [n / 100] for n in range(30)}}))
    shown = capsys.readouterr().out
    assert all(f"column_number_{n}={n / 100:.2f}" in shown for n in range(30))


def test_a_command_takes_the_workspaces_only_language(tmp_path):
    workspace = Workspace.at(tmp_path)
    assert choose_language(workspace, None) == "zh"
    release(tmp_path, "en")
    assert choose_lexicon(workspace, None, None)[1] == "the current en release, 0001-abcdef12"
    assert (
        json.loads(CliRunner().invoke(app, ["show", "sad", "--json", "--home", str(tmp_path)]).stdout)["term"]
        == "sad"
    )
    release(tmp_path, "de")
    with pytest.raises(UserError, match="de, en; choose one with --lang"):
        choose_language(workspace, None)


def test_an_input_is_protected_under_any_name(tmp_path):
    (folder := tmp_path / "posts").mkdir()
    (source := folder / "a.csv").write_text("text\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for output in (folder / ".." / "posts" / "a.csv", tmp_path / "soft.csv", tmp_path / "hard.csv"):
        with pytest.raises(UserError, match="would overwrite"):
            protect_inputs([None, output], [None, "zh", source])
    with pytest.raises(UserError, match="would overwrite"):
        protect_inputs([source], [folder])
    protect_inputs([folder / "new.csv"], [folder, source])
