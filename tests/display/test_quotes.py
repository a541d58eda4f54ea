import string
from html import escape

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tdtutor.display import glue
from tdtutor.display.quotes import PENDING, fill, paragraph, quoted


def test_a_live_notebook_keeps_its_numbers_for_the_prose(shown, capsys):
    glue(width="3.0")
    glue(width=-4.5)
    assert not shown and not capsys.readouterr().out
    assert (quoted("width"), quoted("never_glued")) == ("−4.5", PENDING)
    paragraph("It is «width» days.")
    assert shown[0]["text/markdown"] == "It is −4.5 days."


@given(st.text(string.punctuation.replace('"', "") + "a1", min_size=1))
def test_a_quoted_text_is_never_read_as_markdown(text):
    html = MarkdownIt().render(fill("It is «x» now", {"x": text}))
    assert html == f"<p>It is {escape(text, quote=False)} now</p>\n"
