"""Times the explorer's pages in a running `emolex up`: `python benchmarks/explorer.py WORKSPACE`."""

import random
import statistics
import sys
import time

import requests

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.explorer.editions import Shelf
from emolex_tasks.hosting.home import USER, AirflowHome

REQUESTS = 40


def main(workspace: Workspace) -> None:
    home, session = AirflowHome(workspace), requests.Session()
    session.trust_env = False
    login = {"username": USER, "password": home.password_file.read_text("utf-8").strip()}
    token = session.post(f"{home.url()}/auth/token", json=login).json()["access_token"]
    session.headers["Authorization"] = f"Bearer {token}"
    terms = Shelf(workspace, "zh").usual.entries["term"].to_pylist()
    words = random.Random(0).sample(terms, REQUESTS)
    views = ("", "word?q={}", "posts?q={}", "posts?q=zq{}", "score?text=今天一点也不{}", "emotion?name=fear")
    print(f"{'ms':<28}{'first':>7}{'median':>7}{'worst':>7}")
    for view in (*views, "languages", "compare", "corpus", "downloads", "download?format=xlsx"):
        times = []
        for word in words:
            started = time.perf_counter()
            session.get(f"{home.url()}/emolex/{view.format(word)}").raise_for_status()
            times.append(1000 * (time.perf_counter() - started))
        print(f"/{view:<27}{times[0]:7.0f}{statistics.median(times):7.0f}{max(times[1:]):7.0f}")


if __name__ == "__main__":
    main(Workspace.at(sys.argv[1]))
