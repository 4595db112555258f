"""Which labelled texts a release learned from. It keeps a hash of each, so that they are never measured on."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.common import storage
from emolex_tasks.corpus.marks import wording_keys
from emolex_tasks.lexicon.lexicon import STARTERS, Lexicon
from emolex_tasks.releases.manifest import MANIFEST_FILE
from emolex_tasks.text.tokens import Tokens

FILE = "training_keys.parquet"


def write_training_keys(folder: Path, texts: Tokens) -> None:
    keys = pa.table({"key": np.unique(wording_keys(texts))})
    pq.write_table(keys, folder / FILE, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED")


def lacks_training_keys(lexicon: Lexicon) -> bool:
    """Whether it learned from labelled texts without recording which, as releases of version 0.1.0 did."""
    return bool(lexicon.manifest["inputs"]["labelled_sentences"]) and not (lexicon.folder / FILE).exists()


def is_training_text(lexicon: Lexicon, texts: Tokens) -> np.ndarray:
    """Per text: whether the lexicon, or the starter under it, learned its label."""
    folders, starter = [lexicon.folder], STARTERS / lexicon.lang
    version = lexicon.manifest["inputs"]["starter"]
    if version and version == storage.read_json(starter / MANIFEST_FILE)["version"]:
        folders.append(starter)
    keys, found = wording_keys(texts), np.zeros(len(texts), bool)
    for file in filter(Path.exists, (folder / FILE for folder in folders)):
        found |= np.isin(keys, pq.ParquetFile(file).read()["key"].to_numpy())
    return found & (keys != 0)
