"""The `emolex` command. A command imports what it needs inside its function, so that start-up is quick."""

import sys

import typer

from emolex_tasks.cli import (
    build,
    evaluate,
    export,
    hashtags,
    ingest,
    publish,
    releases,
    sample,
    score,
    shift,
    up,
)
from emolex_tasks.common import parallel
from emolex_tasks.common.errors import UserError, describe

app = typer.Typer(
    help="Build emotion lexicons from microblog posts, and score text with them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(up.up)
app.command()(up.backfill)
app.command()(ingest.ingest)
app.command()(ingest.forget)
app.command()(build.build)
app.command()(build.seeds)
app.command()(score.score)
app.command()(score.show)
app.command()(hashtags.hashtags)
app.command()(shift.shift)
app.command()(sample.sample)
app.command()(evaluate.evaluate)
app.command()(export.export)
app.command()(releases.status)
app.command()(releases.rollback)
app.command()(publish.publish)


def main() -> None:
    parallel.collect_seldom()
    try:
        sys.exit(app(standalone_mode=False) or 0)
    except typer.TyperException as error:
        if message := error.format_message():  # none after the help, which no arguments print
            print(f"emolex: {message} (see --help)", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # such as `| head`
        sys.stderr.close()
    except (UserError, OSError) as error:
        sys.exit(f"emolex: {describe(error)}")
