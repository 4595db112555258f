"""`emolex status` and `emolex rollback`."""

from typing import Annotated, Any

import typer

from emolex_tasks.cli.common import Home, Json, Lang, print_json
from emolex_tasks.config.workspace import Workspace


def status(as_json: Json = False, home: Home = None) -> None:
    """Show the corpus, the releases, and whatever needs attention."""
    from emolex_tasks.stages import status as stage

    state = stage.status(Workspace.at(home))
    if as_json:
        return print_json(state)
    print(f"Workspace {state['home']}")
    for lang, facts in state["languages"].items():
        span = f", {facts['first']:%Y-%m-%d} to {facts['last']:%Y-%m-%d} UTC" if facts["first"] else ""
        print(f"\n{lang}: {facts['posts']:,} posts ({facts['undated']:,} undated){span}")
        for release in facts.get("releases", []):
            print(_release_line(release, facts["current"]))
    if state["to_build"]:
        print(f"\nChanged since the last build: {', '.join(state['to_build'])}")
    print("\nNeeds attention:" if state["attention"] else "\nNothing needs attention.")
    return print(*(f"  - {line}\n" for line in state["attention"]), sep="", end="")


def _release_line(release: dict[str, Any], current: str | None) -> str:
    mark = "current" if release["version"] == current else "held" if release["held"] else ""
    quality = (
        f", macro-F1 {release['macro_f1']:.3f} on {release['measured_on']}" if release["macro_f1"] else ""
    )
    size = f"{release['method']}, {release['entries']:,} entries"
    return f"  {mark:<8}{release['version']}  {release['created'][:10]}  {size}{quality}"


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
    from emolex_tasks.releases.store import Releases
    from emolex_tasks.resources import check_language

    store = Releases(Workspace.at(home), check_language(lang or "zh"))
    path = store.make_current(to) if to else store.roll_back()
    if as_json:
        print_json({"lang": store.lang, "current": path.name, "path": str(path)})
    else:
        print(f"The current {store.lang} release is now {path.name}: {path}")
