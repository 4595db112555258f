import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks import Lexicon
from emolex_tasks.explorer.reading import read

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def starter():
    return Lexicon.load("zh")


def test_a_term_has_the_colour_of_what_it_adds(starter):
    tokens = {token["text"]: token for token in read(starter, "昨天害怕，今天不开心").tokens}
    assert tokens["害怕"]["emotion"] == "fear"
    assert tokens["开心"]["is_negated"]
    assert tokens["开心"]["emotion"] in ("sadness", "anger", "disgust")
    assert max(token["weight"] for token in tokens.values()) == 1


@given(
    st.lists(
        st.sampled_from(["不", "开心", "但是", "[泪]", "//@甲:", "好", "烦", "😂", "\n"])
        | st.text(max_size=3)
    )
)
def test_any_text_reads_as_it_scores(starter, parts):
    reading, scored = read(starter, "".join(parts)), starter.score("".join(parts)).iloc[0]
    assert reading.emotion == scored.emotion
    assert reading.shares == pytest.approx(scored[starter.emotions].to_dict())
    assert all(0 <= token["weight"] <= 1 for token in reading.tokens)
