"""`emolex publish`."""

from emolex_tasks.cli.common import Home, Json, print_json
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace


def publish(as_json: Json = False, home: Home = None) -> None:
    """Copy each language's current release to the address in `publish_to`. Builds and rollbacks do it too."""
    from emolex_tasks.releases.publishing import publish_current
    from emolex_tasks.releases.store import released_languages

    workspace = Workspace.at(home)
    if not workspace.settings.publish_to:
        raise UserError(f'add publish_to = "s3://bucket/folder" at the top of {workspace.settings_file}')
    published = {
        lang: address
        for lang in released_languages(workspace)
        if (address := publish_current(workspace, lang))
    }
    if not published:
        raise UserError(f"{workspace.home} has no current release; make one with `emolex build`")
    if as_json:
        print_json(published)
    else:
        print(*(f"Published to {address}" for address in published.values()), sep="\n")
