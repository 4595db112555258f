"""Times the explorer's pages: `python benchmarks/explorer.py WORKSPACE [--alone]`.

It asks the workspace's running `emolex up`, or with `--alone` the explorer's app in this process.
The workspace needs a Chinese release and its daily shares, as a run of the DAG emolex_build leaves them.
"""

import argparse
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from urllib.parse import quote

import requests

from emolex_tasks import resources
from emolex_tasks.analysis.trends import Trends
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.explorer.editions import Shelf
from emolex_tasks.hosting.home import USER, AirflowHome

REQUESTS = 40
VIEWS = (
    *("learned", "learned.csv", "words", "emotion?name=fear", "word?q={word}", "posts?q={word}"),
    *("posts?q=zq{word}", "score?text=今天一点也不{word}", "trends", "trends?period=day&day={day}"),
    *("trends?first={day}&period=week", "trends-day?first={day}&last={day}&measure=anger"),
    *("trends-data?format=csv", "trends-figure?format=png", "languages", "compare", "corpus", "status"),
    *("downloads", "download?format=xlsx"),
)


def through_airflow(workspace: Workspace) -> Callable[[str], object]:
    home, session = AirflowHome(workspace), requests.Session()
    session.trust_env = False
    login = {"username": USER, "password": home.password_file.read_text("utf-8").strip()}
    token = session.post(f"{home.url()}/auth/token", json=login).json()["access_token"]
    session.headers["Authorization"] = f"Bearer {token}"
    return lambda view: session.get(f"{home.url()}/emolex/{view}").raise_for_status()


def alone(workspace: Workspace) -> Callable[[str], object]:
    os.environ["EMOLEX_HOME"] = str(workspace.home)
    sys.path.append(str(resources.PLUGINS))
    from emolex_explorer.routes import create_app
    from fastapi.testclient import TestClient

    client = TestClient(create_app(guard=lambda: None))
    return lambda view: client.get(f"/{view}").raise_for_status()


def main(workspace: Workspace, get: Callable[[str], object]) -> None:
    rng = random.Random(0)
    words = rng.sample(Shelf(workspace, "zh").usual.entries["term"].to_pylist(), REQUESTS)
    series = Trends.open(workspace, "zh").series()
    # Busy days are the slowest, and the ones that people click.
    days = rng.choices(series["day"].to_pylist(), series["texts"].to_pylist(), k=REQUESTS)
    print(f"{'ms':<52}{'first':>7}{'median':>7}{'worst':>7}{'CPU':>7}")
    for view in VIEWS:
        times, cpu = [], []
        for word, day in list(zip(words, days, strict=True))[: 4 if "figure" in view else None]:
            started, used = time.perf_counter(), time.process_time()
            get(view.format(word=quote(word), day=day))
            times.append(1000 * (time.perf_counter() - started))
            cpu.append(1000 * (time.process_time() - used))
        figures = times[0], statistics.median(times), max(times[1:]), statistics.median(cpu)
        print(f"/{view:<51}" + "".join(f"{figure:7.0f}" for figure in figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Workspace.at)
    parser.add_argument("--alone", action="store_true", help="no Airflow; CPU is then the pages' own")
    arguments = parser.parse_args()
    main(arguments.workspace, (alone if arguments.alone else through_airflow)(arguments.workspace))
