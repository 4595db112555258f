"""Builds the starters of emolex 0.1.0 without the held-out sets, for `starters.py` to compare with.

    CHECKOUT/.venv/bin/python benchmarks/earlier_recipe.py CHECKOUT DATA_FOLDER CACHE_FOLDER

It runs in a checkout of that version (commit d42c014), with that version's scripts. Its emoticon tables stay as
they shipped, though they count the emoticons of BRIGHTER and CEDR; that can only favour it.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

# Its other starters never saw their language's held-out set.
HELD_OUT = {"de": "brighter", "es": "emoevent", "it": "multiemotions", "pt": "brighter", "ru": "cedr"}


def main(checkout: Path, data: Path, cache: Path) -> None:
    sys.path.insert(0, str(checkout / "scripts"))
    from rebuild_starter import Recipe, anchors, prepare, release

    for name in ("earlier", "earlier-held-out"):
        shutil.copytree(checkout / "emolex_tasks/data/starters", cache / name)
    for lang, held_out in HELD_OUT.items():
        recipe = Recipe.of(lang, data)
        others = {key: [x for x in recipe.values[key] if held_out not in x] for key in ("posts", "labels")}
        recipe = replace(recipe, values=recipe.values | others)
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            workspace, test = prepare(recipe, home)
            built = release(
                workspace, lang, labels=recipe.tables("labels", home) + anchors(recipe, home), test=test
            )
            shutil.copytree(built, cache / "earlier-held-out" / lang, dirs_exist_ok=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
