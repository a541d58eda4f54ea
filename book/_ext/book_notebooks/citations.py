"""Citations and the bibliography, written out as Markdown."""

import functools

from book_contents import BOOK
from pybtex.database import parse_file
from pybtex.richtext import Text


@functools.cache
def entries():
    return parse_file(BOOK / "references.bib").entries


def address(entry):
    """Where a work can be read."""
    prefixes = {"doi": "https://doi.org/", "eprint": "https://arxiv.org/abs/", "url": ""}
    return next((prefixes[key] + entry.fields[key] for key in prefixes if key in entry.fields), "")


def cite(keys, *, in_sentence):
    """Either "A and B (2020)" or "(A and B 2020)", linked to the work."""
    works = []
    for key in keys:
        entry = entries()[key]
        year = entry.fields["year"]
        works.append(_link(entry, f"{_authors(entry)} {f'({year})' if in_sentence else year}"))
    return "; ".join(works) if in_sentence else f"({'; '.join(works)})"


def bibliography():
    lines = []
    for entry in entries().values():
        fields = entry.fields
        where = [fields[k] for k in ("journal", "publisher", "volume", "pages") if k in fields]
        title = _link(entry, _plain(fields["title"]))
        lines.append(
            f"- {_authors(entry)} ({fields['year']}). {title}. {_plain(', '.join(where))}."
        )
    return "\n".join(sorted(lines))


def _authors(entry):
    names = [_plain(" ".join(p.prelast_names + p.last_names)) for p in entry.persons["author"]]
    return " and ".join(names) if len(names) < 3 else f"{names[0]} et al."


def _link(entry, text):
    return f"[{text}]({address(entry)})" if address(entry) else text


def _plain(latex):
    return str(Text.from_latex(latex))
