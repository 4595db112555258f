"""The methods paragraph of a table of shares, for a paper."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.analysis.correction import Corrected
from emolex_tasks.analysis.posts import Grouping
from emolex_tasks.analysis.totals import column
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.report.methods import methods_text

_PPI = (
    "Reference for the correction\n- Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023). "
    "PPI++: Efficient prediction-powered inference. arXiv:2311.01453."
)


def shares_methods(
    table: pa.Table, by: Grouping, lexicons: Sequence[Lexicon], corrected: Corrected | None
) -> str:
    """How the shares were computed, then how each lexicon was made."""
    texts, no_text, no_lexicon = (column(table, name).sum() for name in ("texts", "no_text", "no_lexicon"))
    versions = " and ".join(lexicon.manifest["version"] for lexicon in lexicons)
    groups = " and ".join(filter(None, (by.period, by.column)))
    sentences = [f"We gave each of {texts:,} posts its likeliest class under the emolex lexicon {versions}."]
    if no_text:
        sentences.append(f"We left out {no_text:,} more that had no text of their own, such as bare reposts.")
    if no_lexicon:
        sentences.append(f"We left out {no_lexicon:,} in languages for which there was no lexicon.")
    sentences.append(
        f"We report the share of posts in each class, and mean valence{f', by {groups}' * bool(groups)}."
    )
    if by.period:
        span = pc.min_max(table[by.period]).as_py()
        sentences.append(
            f"The first {by.period} begins {span['min']} and the last {span['max']}, "
            f"in the time zone {table['timezone'][0]}."
        )
    sentences += _correction(corrected) if corrected else [_UNCORRECTED]
    references = [_PPI] if corrected and not corrected.is_labels_alone else []
    return (
        "\n\n".join([" ".join(sentences), *(methods_text(x).strip() for x in lexicons), *references]) + "\n"
    )


_UNCORRECTED = (
    "Intervals are 95% Wilson intervals for shares and t intervals for valence. They treat posts as "
    "independent and do not include the lexicon's classification error."
)


def _correction(corrected: Corrected) -> list[str]:
    sentences = [f"A random sample of {corrected.labels:,} of these posts was labelled."]
    sentences += [
        f"Two coders agreed on {pair['agreement']:.0%} of the {pair['texts']:,} posts that both labelled "
        f"(Cohen's kappa {pair['kappa']:.2f}); where they disagreed and no label was settled, "
        "each answer counted equally."
        for pair in corrected.agreements
        if pair["kappa"] is not None
    ]
    if corrected.is_labels_alone:
        how = "The lexicon may have been trained on these labels, so each estimate rests on the labels alone."
    else:
        how = (
            "Each estimate was corrected for the lexicon's errors with the labels in its own period or group, by "
            "prediction-powered inference on the lexicon's probabilities (Angelopoulos, Duchi and Zrnic, 2023)."
        )
    return [
        *sentences,
        how,
        "Intervals are 95% Wilson intervals on the effective number of labels for shares, and t intervals for "
        "valence. They treat posts as independent and the labels as correct.",
    ]
