from html import escape

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from emolex_tasks.runner.notes import MOST_CHARACTERS, plain, run_note

MARKUP = st.text("ab_*`[]()<>!\\&;#|~ \n情")


@given(MARKUP)
def test_plain_text_is_rendered_as_it_is(text):
    shown = MarkdownIt().enable("strikethrough").renderInline(plain(text))
    assert shown == escape(" ".join(text.split()), quote=False)


@given(st.integers(0, 1000), st.lists(st.tuples(MARKUP, st.integers(1, 90)), max_size=30))
def test_a_note_fits_keeps_a_persons_words_and_is_replaced_rather_than_added_to(own_length, repeated):
    own, lines = "x" * own_length, [text * times for text, times in repeated]
    note = run_note(own, lines, "/status")
    assert len(note) <= MOST_CHARACTERS
    assert note.startswith(own)
    assert run_note(note, lines, "/status") == note


def test_lines_that_do_not_fit_are_counted():
    note = run_note(None, [f"line {number:03}" for number in range(500)], "/status")
    assert note.endswith(f"and {500 - note.count('- line')} more in the tasks' logs")
