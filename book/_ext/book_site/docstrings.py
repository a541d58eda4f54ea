"""Keep autodoc from showing what the docstrings do not say."""


def _skip_bare_fields(_app, _what, _name, member, _skip, _options):
    """A named tuple's fields are described in its docstring, not by the ones that Python makes."""
    return (member.__doc__ or "").startswith("Alias for field number") or None


def _declare_no_type(_app, what, _name, _member, _options, lines):
    """Napoleon takes all before an attribute's first colon for its type, so start with a colon."""
    if what in ("attribute", "data", "property") and lines and lines[0]:
        lines[0] = f": {lines[0]}"


def setup(app):
    app.connect("autodoc-skip-member", _skip_bare_fields)
    app.connect("autodoc-process-docstring", _declare_no_type, priority=400)  # before Napoleon
