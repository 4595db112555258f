"""The settings and the helpers of the tests under tests/dags."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from emolex_tasks.corpus.manifest import read_manifest

ZONE = ZoneInfo("Asia/Shanghai")
YESTERDAY = datetime.now(ZONE).date() - timedelta(days=1)
SETTINGS = """
languages = ["zh"]
shards = 2
[build]
method = "mlrw"
min_count = 2
[airflow]
python = "python.sh"
pool = "lexicons"
retries = 1
retry_seconds = 1
notify.to = "owner@example.org"
"""


def archive(home, day, name=None):
    home.archive.mkdir(exist_ok=True)
    (home.archive / (name or f"{day}.csv")).write_text(
        f"text,created_at\n{day}这天真开心[哈哈],{day} 12:00:00\n", "utf-8"
    )


def posts(home):
    return sum(part.posts for part in read_manifest(home).slices)
