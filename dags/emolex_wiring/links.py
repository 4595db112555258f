"""Addresses of the explorer's pages inside Airflow's UI."""

from typing import Any
from urllib.parse import urlencode, urlsplit

from airflow.sdk import BaseOperatorLink, conf


def explorer_url(view: str = "", **query: str) -> str:
    """From the server's root, so that it works under whatever host name the browser used."""
    root = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")
    return f"{root}/plugin/emolex{root}/emolex/{view}{'?' * bool(query)}{urlencode(query)}"


class ReleaseLink(BaseOperatorLink):
    name = "Lexicon explorer"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        """Airflow asks when the task ends, and passes the task instance."""
        release = ti_key.xcom_pull(ti_key.task_id, map_indexes=ti_key.map_index)
        return (
            explorer_url(lang=release["lang"], release=release["version"])
            if release
            else explorer_url("status")
        )
