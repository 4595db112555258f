"""fastText's supervised classifier with word pairs, in the peers' own environment.

fasttext_peer.py train LANG LABELLED MODEL      a line is a label, a tab and a text
fasttext_peer.py score LANG TEXTS MODEL [OUT]   a text per line; OUT gets each one's label and its probability
"""

import csv
import re
import sys
from pathlib import Path

import fasttext

job, lang, file, model_file, *out = sys.argv[1:]
if lang == "zh":
    from rjieba import cut
else:
    cut = re.compile(r"\w+|[^\w\s]").findall
lines = Path(file).read_text("utf-8").split("\n")

if job == "train":
    pairs = (line.split("\t", 1) for line in lines)
    prepared = Path(f"{model_file}.txt")
    prepared.write_text("".join(f"__label__{y} {' '.join(cut(x.lower()))}\n" for y, x in pairs), "utf-8")
    # With the default two million buckets of 100 dimensions, loading 800 MB would be most of its time.
    settings = {"wordNgrams": 2, "dim": 20, "bucket": 500_000, "epoch": 10, "lr": 0.5}
    fasttext.train_supervised(str(prepared), thread=1, verbose=0, **settings).save_model(model_file)
else:
    model = fasttext.load_model(model_file)
    labels, chances = model.predict([" ".join(cut(line.lower())) for line in lines], k=1)
    if out:
        with Path(out[0]).open("w", encoding="utf-8", newline="") as stream:
            rows = (
                (x, y[0].removeprefix("__label__"), p[0])
                for x, y, p in zip(lines, labels, chances, strict=True)
            )
            csv.writer(stream).writerows([("text", "emotion", "probability"), *rows])
