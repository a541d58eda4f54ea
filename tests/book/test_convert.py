"""The notebooks that are made from the pages."""

import ast
import re

import nbformat
import pytest
from book_contents import pages
from book_notebooks import citations
from book_notebooks.convert import convert
from book_notebooks.editions import START, Download, Lab, file_name

every_page = pytest.mark.parametrize("page", pages().values(), ids=list(pages()))


def text(notebook):
    return "\n".join(cell.source for cell in notebook.cells)


def local_links(notebook):
    return set(re.findall(r"\]\((?!https://)([\w./-]+\.\w+)(?:#\S*)?\)", text(notebook)))


@every_page
@pytest.mark.parametrize("edition", [Lab, lambda page: Download(page, {})], ids=["lab", "download"])
def test_a_notebook_holds_its_whole_page(page, edition):
    notebook = convert(page, edition(page))
    nbformat.validate(notebook)
    ast.parse("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"))
    assert not re.search(r"\{(glue|cite|eval-rst|glossary|bibliography)", text(notebook))

    code = iter(cell for cell in notebook.cells if cell.cell_type == "code")
    words = set(re.findall(r"\w+", text(notebook)))
    for cell in page.read().cells:
        if cell.cell_type == "code":
            copy = next(copy for copy in code if cell.source in copy.source)
            folded = any(tag.startswith("hide-") for tag in cell.metadata.get("tags", []))
            assert copy.metadata.get("jupyter", {}).get("source_hidden", False) == folded
        else:
            markup = r"\{[\w:]+\}`.*?`|\]\(.*?\)|(?m:^(:::|```|:\w+:|\.\. |   :).*)"
            assert set(re.findall(r"\w+", re.sub(markup, " ", cell.source))) <= words

    exercises = re.findall(r"(?m)^\*\*\d+\.\*\*", text(notebook).partition("## Exercises")[2])
    assert sum(not cell.source for cell in notebook.cells) == len(exercises)


@every_page
def test_links_lead_to_siblings_in_the_lab_and_to_no_file_in_a_download(page):
    siblings = [file_name(other) for other in pages().values()]
    links = local_links(convert(page, Lab(page)))
    following = siblings[siblings.index(file_name(page)) + 1 :][:1]
    assert {START, *following} <= links <= {START, *siblings}
    assert not local_links(convert(page, Download(page, {})))


def test_the_files_sort_into_reading_order():
    names = [START, *map(file_name, pages().values())]
    assert names == sorted(names)


def test_citations_are_written_out_and_linked():
    one = citations.cite(["kroupa2026"], in_sentence=True)
    assert one == "[Kroupa and Handley (2026)](https://arxiv.org/abs/2602.22307)"
    two = citations.cite(["refsdal1964", "delmoral2006"], in_sentence=False)
    assert re.sub(r"\(https.*?\)", "", two) == "([Refsdal 1964]; [Del Moral et al. 2006])"


def test_the_api_notebook_has_signatures_members_and_arguments():
    page = pages()["reference/api"]
    api = text(convert(page, Lab(page)))
    assert "`claim(sentence)`" in api and "#### log_likelihood" in api and "- `noise`: " in api
    assert "Alias for field" not in api
