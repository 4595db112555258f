"""`emolex status` and `emolex rollback`."""

from typing import TYPE_CHECKING, Annotated

import typer

from emolex_tasks.cli.common import Home, Json, Lang, print_json, tell
from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.common.plurals import counted
from emolex_tasks.config.workspace import Workspace

if TYPE_CHECKING:
    from emolex_tasks.stages.status import ReleaseSummary


def status(as_json: Json = False, home: Home = None) -> None:
    """Show the corpus, the releases, and whatever needs attention."""
    from emolex_tasks.stages import status as stage

    state = stage.status(Workspace.at(home))
    if as_json:
        print_json(state.as_json())
        return
    print(f"Workspace {state.home}")
    for lang, facts in state.languages.items():
        span = f", {facts.first:%Y-%m-%d} to {facts.last:%Y-%m-%d} {state.timezone}" if facts.first else ""
        print(f"\n{lang}: {counted(facts.posts, 'post')} ({facts.undated:,} undated){span}")
        for release in facts.releases:
            print(_release_line(release, facts.current))
    if state.to_build:
        print(f"\nChanged since the last build: {', '.join(state.to_build)}")
    attention = stage.describe_attention(state)
    print("\nNeeds attention:" if attention else "\nNothing needs attention.")
    print(*(f"  - {line}\n" for line in attention), sep="", end="")


def _release_line(release: "ReleaseSummary", current: str | None) -> str:
    mark = "current" if release.version == current else "held" if release.held else ""
    quality = f", macro-F1 {release.macro_f1:.3f} on {release.measured_on}" if release.macro_f1 else ""
    size = f"{release.method}, {release.entries:,} entries"
    return f"  {mark:<8}{release.version}  {release.created[:10]}  {size}{quality}"


def rollback(
    to: Annotated[
        str | None,
        typer.Option(metavar="VERSION", show_default="the one before", help="Any release, by its number."),
    ] = None,
    lang: Lang = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Make an earlier release current again, or one that the gate held back."""
    from emolex_tasks.releases.choosing import choose_language
    from emolex_tasks.releases.publishing import publish_current
    from emolex_tasks.releases.store import Releases
    from emolex_tasks.stages.shares import follow_shares

    workspace = Workspace.at(home)
    store = Releases(workspace, choose_language(workspace, lang))
    path = store.make_current(to) if to else store.roll_back()
    if as_json:
        print_json({"lang": store.lang, "current": path.name, "path": str(path)})
    else:
        print(f"The current {store.lang} release is now {path.name}: {path}")
    try:
        address = publish_current(workspace, store.lang)
    except (UserError, OSError) as error:
        # Running the same command again would go back one release more.
        again = f"emolex rollback --lang {store.lang} --to {path.name}"
        raise UserError(f"it is not published yet ({describe(error)}); `{again}` tries again") from error
    finally:
        follow_shares(workspace)
    if address:
        tell(f"Published to {address}")
