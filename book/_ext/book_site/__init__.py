"""Sphinx extension: what the site adds to Jupyter Book's pages."""

from book_contents import pages

from book_site import docstrings, downloads, figures, search


def _drop_thebe(app):
    """Jupyter Book loads Thebe's scripts, twice, though this book has no use for them."""
    for listeners in app.events.listeners.values():
        for listener in list(listeners):
            if listener.handler.__module__ == "sphinx_thebe":
                app.disconnect(listener.id)


def _read_only_our_pages(_app, config):
    """Any other file may be a reader's own, even one that is named like a chapter."""
    config.include_patterns = [f"{name}.md" for name in pages()]


def setup(app):
    app.connect("config-inited", _read_only_our_pages)
    _drop_thebe(app)
    for part in docstrings, downloads, figures, search:
        part.setup(app)
    return {"parallel_read_safe": True}
