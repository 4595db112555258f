"""`emolex build` and `emolex seeds`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from emolex_tasks.cli.common import FromDay, Home, Json, Lang, ToDay, parse_day, print_json, progress, tell
from emolex_tasks.cli.ingest import DateColumn, DayOrder, Encoding, TextColumn, import_options
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

Emotions = Annotated[
    str | None, typer.Option(help="dutir7, ekman6, polarity, smp5, ucomp, or a file of your own categories.")
]


def build(
    files: Annotated[list[str] | None, typer.Argument(help="Posts to add first.")] = None,
    lang: Annotated[
        str | None, typer.Option(show_default="each that has posts", help="The language.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(show_default="refined", help="refined, mlrw, soa, or a baseline such as pmi-seeds."),
    ] = None,
    emotions: Emotions = None,
    labels: Annotated[list[Path] | None, typer.Option(help="Labelled sentences to learn from.")] = None,
    label_text_column: Annotated[
        str | None, typer.Option(help="Their text column, by name or number.")
    ] = None,
    label_column: Annotated[str | None, typer.Option(help="Their label column, by name or number.")] = None,
    label_names: Annotated[
        str | None, typer.Option(help="What their numbers mean: 1=anger,2=fear, or a file.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Labelled sentences that are only measured on.")] = None,
    reference: Annotated[Path | None, typer.Option(help="A lexicon that is only measured against.")] = None,
    prior: Annotated[Path | None, typer.Option(help="A lexicon to learn from, such as DUTIR.")] = None,
    starter: Annotated[
        bool | None, typer.Option(help="Start from the starter lexicon (the default).")
    ] = None,
    seeds: Annotated[
        Path | None, typer.Option(help="Your own seeds: a word and its emotion per line.")
    ] = None,
    dictionary: Annotated[Path | None, typer.Option(help="Words to keep whole, one per line.")] = None,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Also measure the paper's baselines.")
    ] = False,
    tune: Annotated[bool, typer.Option("--tune", help="Choose b1, b2 and tau on --labels.")] = False,
    first_day: FromDay = None,
    last_day: ToDay = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any [build] setting, such as tau=0.3."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Also copy the release to this folder.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Make it current even if it measures worse.")
    ] = False,
    text_column: TextColumn = None,
    date_column: DateColumn = None,
    encoding: Encoding = None,
    day_order: DayOrder = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Build and publish a lexicon from the corpus, with no scheduler."""
    from emolex_tasks.releases import copies
    from emolex_tasks.releases.publishing import publish_current
    from emolex_tasks.releases.store import Releases
    from emolex_tasks.resources import check_language
    from emolex_tasks.stages import shares
    from emolex_tasks.stages.build import pipeline as stages
    from emolex_tasks.stages.build.results import NotNeeded
    from emolex_tasks.stages.build.wording import describe
    from emolex_tasks.stages.cache import StageResult
    from emolex_tasks.stages.ingest import files as ingest
    from emolex_tasks.stages.languages import languages_to_build

    paths = {"test": test, "reference": reference, "prior": prior, "seeds": seeds, "dictionary": dictionary}
    changes = _named_settings(setting or []) | {
        name: value
        for name, value in {
            "method": method and method.lower(),
            "emotions": scheme_argument(emotions),
            "labels": labels and [path.resolve() for path in labels],
            **{name: path and path.resolve() for name, path in paths.items()},
            "label_text_column": label_text_column,
            "label_column": label_column,
            "label_names": label_names if "," in (label_names or "") else scheme_argument(label_names),
            "starter": starter,
            "baselines": baselines or None,
            "tune": tune or None,
            "date_from": parse_day(first_day),
            "date_to": parse_day(last_day),
        }.items()
        if value is not None
    }
    workspace = Workspace.at(home)
    workspace.lexicon_settings(check_language(lang or "zh"), changes)
    if out:
        copies.check_target(workspace, out.resolve())
    say = tell if as_json else print

    def say_lines(stage: str, lines: list[str]) -> None:
        for line in lines:
            say(f"{stage + ':':<17}{line}")

    with progress("Importing posts") as show:

        def report(stage: str, result: StageResult | None) -> None:
            show(f"Running {stage}")
            if result and not isinstance(result, NotNeeded):
                say_lines(stage, describe(result))

        account = None
        if files:
            options = import_options(lang, text_column, date_column, encoding, day_order)
            account = ingest.ingest_files(workspace, files, options)
            say_lines("ingest", ingest.describe_account(account))
        langs = [lang] if lang else languages_to_build(workspace)
        built, skipped = stages.build_all(workspace, langs, changes, report, force=force)

        for release in built:
            if address := publish_current(workspace, release.lang):
                say_lines("publish", [f"Published to {address}"])
        for refreshed in shares.follow_shares(workspace):
            say_lines("shares", shares.describe(refreshed))

    for name, reason in skipped.items():
        tell(f"Skipped {name}: {reason}")
    if out:
        paths_by_language = {release.lang: release.path for release in built}
        for copy in copies.copy_releases(workspace, paths_by_language, out.resolve()):
            say(f"Copied to {copy}")
    if as_json:
        manifests = [{"manifest": Releases(workspace, x.lang).manifest(x.version)} for x in built]
        shown = [x.model_dump(mode="json") | manifest for x, manifest in zip(built, manifests, strict=True)]
        print_json({"ingest": account and account.as_json(), "releases": shown, "skipped": skipped})


def scheme_argument(emotions: str | None) -> str | None:
    """A file is named from where the command is run, not from the workspace."""
    return str(Path(emotions).resolve()) if emotions and Path(emotions).is_file() else emotions


def _named_settings(pairs: list[str]) -> dict[str, Any]:
    import tomllib

    values = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise UserError(f"write --set {name}=VALUE")
        try:
            values[name.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            values[name.strip()] = value
    return values


def seeds(
    reference: Annotated[Path, typer.Option(help="A lexicon with intensities, such as DUTIR.")],
    lang: Lang = None,
    emotions: Emotions = None,
    top: Annotated[int, typer.Option(min=1, help="Words to propose per emotion.")] = 15,
    min_intensity: Annotated[
        float | None, typer.Option(show_default="5 in DUTIR", help="On the reference's own scale.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write a CSV file to prune and give to --seeds.")] = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Propose seeds: the corpus's commonest words that a reference lexicon calls strong."""
    from emolex_tasks.cli.output import emit, protect_inputs
    from emolex_tasks.releases.choosing import choose_language
    from emolex_tasks.stages.seeds import propose_seeds

    protect_inputs([out], [reference, emotions])
    workspace = Workspace.at(home)
    with progress("Counting words"):
        table = propose_seeds(
            workspace,
            choose_language(workspace, lang),
            reference,
            scheme_argument(emotions),
            top,
            min_intensity,
        )
    emit([table], out, as_json=as_json)
