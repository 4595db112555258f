"""Airflow on several machines: Celery workers, PostgreSQL and Redis, as in docker-compose.yaml.

`python -m emolex_tasks.hosting.cluster configure` writes the secrets and airflow.cfg into `EMOLEX_HOME`;
`... clean` stays running and deletes old logs and run history once a day.
"""

import time

import typer

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.hosting.cleaning import clean_if_due
from emolex_tasks.hosting.home import AirflowHome

TASKS_PER_WORKER = 2
CHECK_SECONDS = 3600

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def configure(
    port: int = 8080,
    api: str = "api-server:8080",
    postgres: str = "postgres:5432",
    redis: str = "redis:6379",
) -> None:
    """`port` is where the browser finds the UI; the others are where the components find each other."""
    home = AirflowHome(Workspace.at().create())
    database = f"postgresql+psycopg://airflow:{home.secret('postgres-password')}@{postgres}/airflow"
    redis_password = home.secret("redis-password")
    home.write_private(home.folder / "secrets" / "redis.conf", f'requirepass {redis_password}\nsave ""\n')
    home.configure(
        port,
        {
            "core": {"executor": "CeleryExecutor", "execution_api_server_url": f"http://{api}/execution/"},
            "database": {"sql_alchemy_conn": database},
            "operators": {"default_queue": home.workspace.settings.airflow.queue},
            "celery": {
                "broker_url": f"redis://:{redis_password}@{redis}/0",
                "worker_concurrency": TASKS_PER_WORKER,
            },
        },
    )
    print(f"Log in at {home.url()} as admin, with the password in {home.password_file}")


@app.command()
def clean() -> None:
    while True:
        if remark := clean_if_due(AirflowHome(Workspace.at())):
            print(remark, flush=True)
        time.sleep(CHECK_SECONDS)


if __name__ == "__main__":
    app()
