from html import escape

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from emolex_tasks.runner.notes import MOST_CHARACTERS, plain, run_note, under_own_words

MARKUP = st.text("ab_*`[]()<>!\\&;#|~ \n情")


@given(MARKUP)
def test_plain_text_is_rendered_as_it_is(text):
    shown = MarkdownIt().enable("strikethrough").renderInline(plain(text))
    assert shown == escape(" ".join(text.split()), quote=False)


@given(st.integers(0, 1000), st.lists(st.tuples(MARKUP, st.integers(1, 90)), max_size=30))
def test_a_note_fits_keeps_a_persons_words_and_is_replaced_rather_than_added_to(own_length, repeated):
    own, lines = "x" * own_length, [text * times for text, times in repeated]
    note = run_note(lines, "/status")
    joined = under_own_words(own, note)
    assert max(len(note), len(joined)) <= MOST_CHARACTERS
    assert joined.startswith(own)
    assert under_own_words(joined, note) == joined


def test_a_note_that_is_cut_short_says_so():
    note = run_note([f"line {number}" for number in range(500)], "/status")
    assert note.startswith("**This run:** line 0. line 1. line 2")
    assert "\n- line 50\n- line 51\n" in note
    assert note.endswith("and more, in the tasks' logs")
