import pytest
from fastapi.testclient import TestClient

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.shares import refresh_shares
from plugins.emolex_explorer.routes import create_app
from tests.support.odd_lexicons import store

DAY = "first=2024-01-02&last=2024-01-02&measure=sadness"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("home")).create()
    posts = {"真开心": "2024-01-01", "好伤心<b>": "2024-01-02", "转发微博": "2024-01-04"}
    store(workspace, [(text, f"{day} 12:00") for text, day in posts.items()])
    refresh_shares(workspace, "zh")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMOLEX_HOME", str(workspace.home))
        yield TestClient(create_app(guard=lambda: None))


@pytest.mark.parametrize(
    ("address", "status", "text"),
    [
        ("trends?lang=en", 200, "No trends yet"),
        ("trends?measure=valence&day=2024-01-02", 200, "Mean valence"),
        ("trends?period=month&day=2024-01-20", 200, "2024-01-01 to 2024-01-31"),
        ("trends?day=2024-01-03", 200, "no text from 2024-01-03"),
        ("trends?first=2024-01-04&day=2024-01-04", 200, "no text from 2024-01-04"),
        ("trends?first=0001-01-01&last=9999-12-31", 200, "2024-01-02: 1 text"),
        ("trends?first=2030-01-01", 200, "No post lies in this range"),
        ("trends?first=2024-02-01&last=2024-01-01", 400, "after its end"),
        ("trends?measure=envy", 400, "it has disgust"),
        ("trends?first=soon", 400, "first:"),
        (f"trends-day?{DAY}", 200, "好伤心&lt;b&gt;"),
        ("trends-day?first=2030-01-01&measure=fear", 200, "no other days"),
        ("trends-day", 400, "Choose a day"),
        ("trends-methods", 200, "We gave each of 2 posts"),
    ],
)
def test_any_choice_gets_an_answer(client, address, status, text):
    reply = client.get(f"/{address}")
    assert (reply.status_code, text in reply.text) == (status, True), reply.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "start"),
    [
        ("trends-data?format=xlsx", b"PK"),
        ("trends-figure?format=pdf&measure=valence", b"%PDF"),
        (f"shift-figure?format=png&{DAY}", b"\x89PNG"),
    ],
)
def test_data_and_figures_download(client, address, start):
    assert client.get(f"/{address}").content.startswith(start)
