"""Sphinx extension: what the site adds to Jupyter Book's pages."""

from book_site import docstrings, downloads, figures, search


def _drop_thebe(app):
    """Jupyter Book loads Thebe's scripts, twice, though this book has no use for them."""
    for listeners in app.events.listeners.values():
        for listener in list(listeners):
            if listener.handler.__module__ == "sphinx_thebe":
                app.disconnect(listener.id)


def setup(app):
    _drop_thebe(app)
    for part in docstrings, downloads, figures, search:
        part.setup(app)
    return {"parallel_read_safe": True}
