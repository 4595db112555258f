"""Greys out "Backfill" in the trigger dialog of `emolex_ingest`, whose own form takes a first and a last day.

Airflow's Backfill form reads days in the browser's time zone, so it runs other days than those picked, and it
shows the DAG's fields without sending them. `airflow backfill create` and the REST API have neither fault, so they
stay open, which `allowed_run_types` would not allow.
"""

from typing import Any

from airflow.plugins_manager import AirflowPlugin


def _without(headers: list[tuple[bytes, bytes]], name: bytes) -> list[tuple[bytes, bytes]]:
    return [header for header in headers if header[0] != name]


def hide_backfill_form(app: Any) -> Any:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        async def send_edited(message: Any) -> None:
            if "headers" in message:
                message["headers"] = _without(message["headers"], b"content-length")
            if "body" in message:
                message["body"] = message["body"].replace(
                    b'"is_backfillable":true', b'"is_backfillable":false'
                )
            await send(message)

        if scope.get("path", "").endswith("/api/v2/dags/emolex_ingest"):
            await app(
                scope | {"headers": _without(scope["headers"], b"accept-encoding")}, receive, send_edited
            )
        else:
            await app(scope, receive, send)

    return serve


class EmolexBackfillForm(AirflowPlugin):
    name = "emolex_backfill_form"
    fastapi_root_middlewares = [{"name": "Hide the Backfill form", "middleware": hide_backfill_form}]  # noqa: RUF012
