"""Puts the explorer in Airflow's navigation. Every Airflow process imports this, so the rest waits for a visit."""

import asyncio
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

PREFIX = "/emolex"
# Filled, so that it shows in either theme and on the selected button.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><circle cx="12" cy="12" r="11" fill="#eba817"/>'
    '<path d="M7.5 14q4.5 5 9 0M9 9v1M15 9v1" fill="none" stroke="#182033" stroke-width="2" stroke-linecap="round"/>'
    "</svg>"
)


@cache
def _explorer() -> Any:
    from airflow.api_fastapi.core_api.security import requires_access_dag

    from emolex_explorer.routes import create_app

    # Airflow leaves a plugin's routes public. Whoever may see the builds may see what they are made from.
    return create_app(guard=requires_access_dag("GET", param_dag_id="emolex_build"))


async def serve(scope: Any, receive: Any, send: Any) -> None:
    explorer = await asyncio.to_thread(_explorer)  # the first call's imports must not hold up the API server
    await explorer(scope, receive, send)


class EmolexExplorer(AirflowPlugin):
    name = "emolex"
    fastapi_apps = [{"name": "Lexicon explorer", "app": serve, "url_prefix": PREFIX}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {
            "name": "Lexicon",
            "href": f"{urlsplit(conf.get('api', 'base_url', fallback='')).path.rstrip('/')}{PREFIX}/",
            "destination": "nav",
            "url_route": "emolex",
            "nav_top_level": True,
            "icon": f"data:image/svg+xml,{quote(_ICON)}",
        }
    ]
