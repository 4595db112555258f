"""`emolex up` and `emolex backfill`: the commands that go through Airflow."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from emolex_tasks import resources
from emolex_tasks.cli.common import Home, parse_day, progress, tell
from emolex_tasks.cli.ingest import DateColumn, DayOrder, Encoding, TextColumn, import_options
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

SAMPLE = resources.DATA / "sample" / "sample_posts.csv"
SAMPLE_SETTINGS = "# This workspace holds the model-written sample.\n[build]\nmin_count = 2\n"


def up(
    files: Annotated[list[str] | None, typer.Argument(help="Posts to add first.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The UI's port; 0 is any free one.")] = 8080,
    once: Annotated[bool, typer.Option("--once", help="Exit when both DAGs have run.")] = False,
    sample: Annotated[
        bool,
        typer.Option("--or-sample", help="With no posts at all, use the sample in a workspace of its own."),
    ] = False,
    lang: Annotated[str | None, typer.Option(show_default="detected", help="The files' language.")] = None,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    home: Home = None,
) -> None:
    """Start Airflow on this machine, take in posts and build lexicons, now and every night."""
    workspace = _checked(home)
    from emolex_tasks.hosting.api import INGEST
    from emolex_tasks.hosting.following import Follower
    from emolex_tasks.hosting.local import reserved

    options = import_options(lang, text_column, date_column, encoding, day_order)
    if sample and not files and _is_empty(workspace):
        workspace, files = _sample_workspace(workspace), [str(SAMPLE)]
        _say(f"No posts were given, so this uses a sample of model-written posts, in {workspace.home}")
        _say("What is measured on the sample says nothing about a lexicon's quality.")

    with _until_stopped(is_failure=once), reserved(workspace.create(), port, tell) as airflow:
        if files:
            from emolex_tasks.stages.ingest.files import queue_files

            queue_files(workspace, files, options)
        with progress("Starting Airflow"):
            airflow.start(nightly=True)
        follower = Follower(airflow.api, _say)
        if not airflow.api.is_night_due():
            airflow.api.trigger(INGEST)
        airflow.launch_scheduler()
        _say_how_to_log_in(airflow.api)
        follower.wait(airflow.tend)
        _say_releases(workspace)
        # Only now, since the first run reads the missed nights from the history.
        _clean(airflow.home)
        if once:
            follower.raise_failures()
            return
        for failure in follower.failures:
            tell(failure)
        _say_how_to_log_in(airflow.api)
        _say(f"Files put in {workspace.inbox} are taken in each night. Ctrl-C stops Airflow.")
        while True:
            airflow.tend()
            _clean(airflow.home)
            time.sleep(1)


def backfill(
    first_day: Annotated[str, typer.Option("--from", metavar="DATE", help="First local day, YYYY-MM-DD.")],
    last_day: Annotated[str, typer.Option("--to", metavar="DATE", help="Last local day, included.")],
    per: Annotated[
        str | None,
        typer.Option(metavar="month|year", help="Build a dated lexicon per period, not a current one."),
    ] = None,
    home: Home = None,
) -> None:
    """Crawl past days and take their files from archive/, through Airflow."""
    workspace = _checked(home)
    from emolex_tasks.hosting.api import DAGS, INGEST, Api
    from emolex_tasks.hosting.following import Follower
    from emolex_tasks.hosting.home import AirflowHome
    from emolex_tasks.hosting.local import AlreadyUp, reserved
    from emolex_tasks.runner.days import PERIODS, check_days

    first, last = parse_day(first_day), parse_day(last_day)
    assert first and last
    check_days(first, last, workspace.settings.timezone)
    if per not in (None, *PERIODS):
        raise UserError(f"--per takes {' or '.join(PERIODS)}, not {per!r}")
    if not workspace.home.is_dir():
        raise UserError(f"{workspace.home} is not a workspace; name yours with --home")

    with _until_stopped(is_failure=True), ExitStack() as stack:
        try:
            airflow = stack.enter_context(reserved(workspace.create(), 0, tell))
        except AlreadyUp:
            api, tend = Api(AirflowHome(workspace)), lambda: None
        else:
            with progress("Starting Airflow"):
                airflow.start(nightly=False)
            airflow.launch_scheduler()
            api, tend = airflow.api, airflow.tend
        if paused := [dag_id for dag_id in DAGS if (api.dag(dag_id) or {}).get("is_paused")]:
            raise UserError(f"{paused[0]} is paused; unpause it at {api.url}")
        follower = Follower(api, _say)
        api.trigger(INGEST, {"date_from": str(first), "date_to": str(last), "periods": per})
        follower.wait(tend)
        follower.raise_failures()


def _checked(home: Path | None) -> Workspace:
    if sys.platform == "win32":
        raise UserError("Airflow needs WSL2 on Windows; `emolex build` works without it")
    workspace = Workspace.at(home)
    _ = workspace.settings
    return workspace


@contextmanager
def _until_stopped(*, is_failure: bool) -> Iterator[None]:
    """SIGTERM and a closed terminal stop Airflow as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        tell("Stopped. Unfinished runs go on when Airflow is started again.")
        raise typer.Exit(130 if is_failure else 0) from None


def _clean(home: Any) -> None:
    from emolex_tasks.hosting.cleaning import clean_if_due

    if remark := clean_if_due(home):
        tell(remark)


def _say(line: str) -> None:
    print(line, flush=True)


def _say_how_to_log_in(api: Any) -> None:
    from emolex_tasks.hosting.home import USER

    path = api.home.password_file
    # Only a terminal is shown the password: anything else may be a log.
    password = f"{path.read_text('utf-8').strip()} (kept in {path})" if sys.stdout.isatty() else f"in {path}"
    _say(f"Airflow:  {api.url}\nExplorer: {api.url}/plugin/emolex\nLog in as {USER}, password {password}")


def _say_releases(workspace: Workspace) -> None:
    from emolex_tasks.releases.store import Releases, released_languages

    current = {lang: Releases(workspace, lang).current() for lang in released_languages(workspace)}
    lines = [f"Current {lang} lexicon: {path / 'lexicon.csv'}" for lang, path in current.items() if path]
    _say("\n".join(lines) or "No lexicon is current yet.")


def _is_empty(workspace: Workspace) -> bool:
    from emolex_tasks.corpus.manifest import read_manifest

    files = [*workspace.inbox.glob("[!.]*"), *workspace.archive.glob("[!.]*")]
    return not (files or read_manifest(workspace).slices or workspace.settings.sources.enabled())


def _sample_workspace(own: Workspace) -> Workspace:
    workspace = Workspace.at(own.home.with_name(f"{own.home.name}-sample"))
    if not workspace.settings_file.exists():
        storage.write_text(workspace.settings_file, SAMPLE_SETTINGS)
    return workspace
