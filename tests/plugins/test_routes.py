"""Every page of every kind of workspace, with no Airflow around it. test_browser.py has the real thing."""

import html
import re
import shlex
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from fastapi import HTTPException
from fastapi.testclient import TestClient

from emolex_tasks import resources
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.ingest.files import ingest_night
from plugins.emolex_explorer.routes import create_app
from plugins.emolex_explorer.views.score import LONGEST_TEXT
from tests.support.odd_lexicons import MARKUP, odd_workspace, release, store

VIEWS = {"", "emotion", "word", "posts", "languages", "score", "compare", "corpus", "report", "downloads"}
VIEWS |= {"words", "status", "learned", "trends"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = odd_workspace(tmp_path_factory.mktemp("home"))
    store(workspace, [(f"#pluie #{tag} {n}", None) for n in range(9) for tag in ("sad", "angry")], "fr")
    release(workspace, method="mlrw")
    release(workspace)
    (workspace.home / "overrides.csv").unlink()
    release(workspace, "fr", method="soa")
    return workspace


@pytest.fixture
def visit(monkeypatch):
    def client(workspace):
        monkeypatch.setenv("EMOLEX_HOME", str(workspace.home))
        return TestClient(create_app(guard=lambda: None))

    return client


def crawl(client):
    """Follows one link of each kind for each release, and returns the views that it saw."""
    waiting, seen = ["./"], set()
    while waiting:
        address = urlsplit(waiting.pop())
        query = parse_qs(address.query)
        kind = (address.path[2:], *(tuple(query.get(name, ())) for name in ("lang", "release", "show")))
        if kind in seen or kind[0] == "download" or kind[1] not in ((), ("zh",), ("fr",)):
            continue
        seen.add(kind)
        reply = client.get(address.geturl()[1:])
        assert reply.status_code == 200, (address, reply.text)
        assert MARKUP not in reply.text
        waiting += map(html.unescape, re.findall(r'(?:href|src|data-load)="(\./[^"]*)"', reply.text))
    return {view for view, *_ in seen}


@pytest.mark.slow
def test_every_link_leads_to_a_page(visit, built):
    assert crawl(visit(built)) >= VIEWS | {"report.html"}


@pytest.mark.slow
def test_an_empty_workspace_shows_the_starter_and_stays_empty(visit, workspace):
    shutil.rmtree(workspace.home)
    client = visit(workspace)
    assert crawl(client) >= VIEWS
    assert "this is the starter lexicon" in client.get("/").text
    assert "No Chinese posts yet" in client.get("/corpus").text
    assert "emolex-zh-starter-liwc.dic" in client.get("/download?format=liwc").headers["content-disposition"]
    assert not workspace.home.exists()


@pytest.mark.slow
def test_a_release_of_format_1_is_shown_and_its_summed_counts_are_called_so(visit, tmp_path):
    workspace = Workspace.at(shutil.copytree(Path(__file__).parents[1] / "stored" / "v1", tmp_path / "v1"))
    (path,) = workspace.releases.glob("zh/*/manifest.json")
    path.write_text(path.read_text("utf-8").replace('"starter": null', '"starter": "starter-zh"'), "utf-8")
    client = visit(workspace)
    assert crawl(client) >= VIEWS
    page = html.unescape(client.get("/emotion?name=sadness").text)
    assert "Your and the starter's posts" in page
    assert "Your posts" not in page


def test_a_column_that_a_method_adds_is_shown(visit, built):
    assert "<th>SoA</th>" in visit(built).get("/emotion?lang=fr&name=sadness").text


def test_languages_stand_side_by_side(visit, built):
    rows = re.findall(r"<tr style.*?</tr>", visit(built).get("/languages").text, re.S)
    sadness = next(row for row in rows if ">sadness</span>" in row)
    assert ">伤心<" in sadness
    assert ">sad<" in sadness


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/?release=0009-gone", "no zh release"),
        ("/compare?old=../zh", "no zh release"),
        ("/?lang=klingon", "no lexicon in the language"),
        ("/emotion?name=<i>", "no emotion &#39;&lt;i&gt;"),
        ("/emotion?name=fear&page=0", "page:"),
        ("/corpus?year=soon", "year:"),
        ("/download?format=spss", "choose from csv"),
        ("/report.html?release=starter", "no report"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(visit, built, address, cause):
    reply = visit(built).get(address)
    assert reply.status_code == 400
    assert cause in reply.text


@pytest.mark.slow
def test_a_text_is_scored_up_to_the_limit(visit, built):
    client = visit(built)
    assert client.post("/score", data={"text": "😭" * LONGEST_TEXT}).status_code == 200
    for text in ("a" * (LONGEST_TEXT + 1), "哭" * 10**6):
        assert "emolex score --lang zh --file" in client.post("/score", data={"text": text}).text


@pytest.mark.parametrize(
    ("refusal", "code", "heading"),
    [
        ((401, "Token Expired"), 401, "Please log in"),
        ((403, "Invalid JWT token"), 401, "Please log in"),
        ((403, "Forbidden"), 403, "Not allowed"),
    ],
)
def test_a_refusal_is_a_page(refusal, code, heading):
    def guard():
        raise HTTPException(*refusal)

    reply = TestClient(create_app(guard)).get("/words")
    assert reply.status_code == code
    assert f"<h1>{heading}</h1>" in reply.text


def test_printed_commands_name_the_workspace(visit, tmp_path):
    workspace = odd_workspace(tmp_path / "my posts")
    store(workspace, [("很久以后", "2025-06-01 12:00")])
    client = visit(workspace)
    pages = "".join(client.get(view).text for view in ("/corpus", "/corpus?lang=en", "/compare"))
    commands = [shlex.split(html.unescape(x)) for x in re.findall(r"<code>(emolex .*?)</code>", pages)]
    assert {command[1] for command in commands} == {"backfill", "ingest", "build"}
    assert {tuple(command[-2:]) for command in commands} == {("--home", str(workspace.home))}


def test_a_release_is_opened_by_its_number_too(visit, built):
    assert 'aria-label="Release: Release 1"' in visit(built).get("/?release=1").text


@pytest.mark.slow
def test_the_status_view_names_what_needs_attention(visit, built, workspace):
    shutil.copytree(built.releases, workspace.releases)
    releases = Releases(workspace, "zh")
    pointer = releases.pointer()
    pointer.settle(pointer.history.pop(), "it is <worse>")
    releases.write_pointer(pointer)
    (workspace.inbox / "<b>empty.csv").touch()
    workspace.archive.mkdir()
    (workspace.archive / "2024-01-31.csv").write_text("text\n真开心\n", "utf-8")
    ingest_night(workspace, date(2024, 2, 1), date(2024, 2, 2))
    client = visit(workspace)
    page = client.get("/status").text
    for fact in ("&lt;b&gt;empty.csv", "it is &lt;worse&gt;", "backfill --from 2024-02-01 --to 2024-02-02"):
        assert fact in page
    assert "emolex rollback --lang zh --to 0002-" in client.get("/?release=2").text
    workspace.settings_file.write_text("approval = True")
    assert "line 1" in client.get("/status").text


def test_a_damaged_release_is_named(visit, built, workspace):
    shutil.copytree(built.releases, workspace.releases)
    for path in workspace.releases.glob("zh/*/lexicon.parquet"):
        path.write_bytes(b"half")
    assert "lexicon.parquet is damaged" in visit(workspace).get("/").text


@pytest.mark.slow
def test_loading_the_plugin_imports_nothing_heavy(tmp_path):
    script = (
        "import sys; from airflow import plugins_manager;"
        "assert [app['url_prefix'] for app in plugins_manager.get_fastapi_plugins()[0]].count('/emolex') == 1;"
        "print('imported:', *(name for name in sys.modules if name.startswith(('emolex_tasks.explorer', 'pyarrow'))))"
    )
    variables = {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__PLUGINS_FOLDER": str(resources.PLUGINS)}
    output = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert output.splitlines()[-1] == "imported:"
