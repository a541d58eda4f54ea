"""Hold a chapter's sentences to its numbers, without stopping a reader's experiment."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

from tdtutor.display.page import building_book, publish

UNTRUE = "With these settings, this is no longer true:"


@contextmanager
def claim(sentence: str) -> Iterator[None]:
    """Guard the assertions that back a ``sentence`` of the text.

    If the block fails, a live notebook shows the sentence and goes on. Under ``pytest --nbmake``,
    which builds the book, the run fails.
    """
    try:
        yield
    except Exception as error:
        if building_book():
            raise AssertionError(f"{UNTRUE} {sentence}") from error
        look = "border-left:4px solid #D55E00;padding:0.4em 0.8em;margin:0"
        html = f'<p class="td-untrue" style="{look}"><b>{UNTRUE}</b> {escape(sentence)}</p>'
        # Any other error means that the thing described is gone, such as a second peak.
        if not isinstance(error, AssertionError):
            html += f"<pre>{escape(repr(error))}</pre>"
        publish({"text/html": html, "text/plain": f"{UNTRUE} {sentence}"})
