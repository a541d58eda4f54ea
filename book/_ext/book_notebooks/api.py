"""The API page's autodoc directives, written out as Markdown from the docstrings."""

import inspect
import pkgutil
import re
import textwrap

DIRECTIVE = re.compile(r"\.\. auto(\w+):: ([\w.]+)(\(\))?(\n +:members:(.*))?")


def reference(rst):
    entries = []
    for kind, name, no_signature, has_members, listed in DIRECTIVE.findall(rst):
        thing = pkgutil.resolve_name(name)
        entries.append(_entry("###", name, thing, signature=not no_signature))
        if has_members:
            for member in re.findall(r"\w+", listed) or _members(thing, kind):
                entries.append(_entry("####", member, inspect.getattr_static(thing, member)))
    return "\n\n".join(entries)


def _members(owner, kind):
    """The documented names that a class or module defines or exports."""
    if kind == "module":
        own = [n for n, x in vars(owner).items() if inspect.getmodule(x) is owner]
        names = getattr(owner, "__all__", own)
    else:
        names = [n for n, x in vars(owner).items() if callable(x) or hasattr(x, "__get__")]
    names = [n for n in names if n[0] != "_" and n not in getattr(owner, "_fields", ())]
    return [n for n in names if inspect.getattr_static(owner, n).__doc__]


def _entry(level, name, thing, *, signature=True):
    call = f"`{name}{_signature(thing)}`\n\n" if signature and callable(thing) else ""
    return f"{level} {name}\n\n{call}{_markdown(inspect.getdoc(thing) or '')}"


def _signature(function):
    empty = inspect.Parameter.empty
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=empty) for p in parameters if p.name != "self"])


def _markdown(docstring):
    """Set each section of a Google-style docstring as a list."""

    def section(match):
        items = re.sub(r"(?m)^([\w*, ]+): ", r"- `\1`: ", textwrap.dedent(match[2]))
        return f"**{match[1]}**\n\n{items}"

    text = re.sub(r"(?m)^(\w+):\n((?:    .*\n?)+)", section, docstring)
    return re.sub(r":\w+:`~?", "`", text).replace("::\n", ":\n")
