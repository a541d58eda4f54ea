"""The chapters follow one pattern, meet the same linter, and are narrow enough for the page."""

import ast
import re
import subprocess
import sys

import jupytext
import pytest
from book_contents import BOOK, chapters, pages

# Cells import where they need to, end on a value to display, and use loop variables at once.
NOTEBOOK_HABITS = "E402,E501,B018,B023,B905"


@pytest.fixture(params=chapters(), ids=lambda page: page.name)
def cells(request):
    return request.param.read().cells


def code(cells):
    return ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))


def calls(tree, pattern):
    found = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [call for call in found if re.fullmatch(pattern, ast.unparse(call.func))]


def inside_claims(tree):
    blocks = [node for node in ast.walk(tree) if isinstance(node, ast.With)]
    claims = [block for block in blocks if calls(block.items[0], "claim")]
    return {node for block in claims for node in ast.walk(block)}


def test_ruff_accepts_every_chapter(tmp_path):
    for chapter in chapters():
        jupytext.write(chapter.read(), tmp_path / f"{chapter.name.replace('/', '-')}.ipynb")
    options = ["--config", BOOK.parent / "pyproject.toml", "--line-length", "80"]
    options += sorted(tmp_path.glob("*.ipynb"))
    for command in ["check", "--ignore", NOTEBOOK_HABITS], ["format", "--check"]:
        subprocess.run([sys.executable, "-m", "ruff", *command, *options], check=True)


def test_every_page_in_git_is_in_the_table_of_contents():
    if not (BOOK.parent / ".git").exists():
        pytest.skip("only git can tell the book's pages from a reader's")
    files = subprocess.check_output(["git", "ls-files", "*.md"], cwd=BOOK, text=True).splitlines()
    assert {file.removesuffix(".md") for file in files} <= set(pages())


def test_parameters_stand_in_one_open_cell_that_names_an_experiment(cells):
    tagged = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    if not tagged:
        assert not calls(code(cells), "show|Slider"), "a chapter with figures needs parameters"
        return
    [cell] = tagged
    assert cell.metadata["tags"] == ["parameters"]
    names = re.findall(r"(?m)^(\w+) = ", cell.source)
    assert len(names) == len(set(names))
    changes = ast.parse(cell.metadata["experiment"]).body
    assert changes and {ast.unparse(change.targets[0]) for change in changes} <= set(names)


def test_every_check_backs_a_claim(cells):
    tree = code(cells)
    checks = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    checks += calls(tree, r"np\.testing\..*")
    assert not [ast.unparse(check) for check in set(checks) - inside_claims(tree)]


def test_every_figure_has_a_caption(cells):
    for call in calls(code(cells), "show|Slider"):
        assert "caption" in [keyword.arg for keyword in call.keywords], ast.unparse(call)


def test_every_exercise_has_a_solution(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    if "\n## Exercise" in f"\n{prose}":
        section = prose.partition("## Exercises\n")[2]
        steps = re.findall(r"(?m)^(?:\*\*(\d+)\.\*\*|:+\{admonition\} (Solution)$)", section)
        expected = [step for i in range(len(steps) // 2) for step in (str(i + 1), "Solution")]
        assert steps and ["".join(step) for step in steps] == expected


def test_a_number_is_glued_once_and_before_it_is_quoted(cells):
    glued, unpacks = [], False
    for cell in cells:
        tree = code([cell])
        for call in calls(tree, "glue"):
            assert call not in inside_claims(tree), "an untrue claim would lose the number"
            glued += [keyword.arg for keyword in call.keywords if keyword.arg]
            unpacks |= not all(keyword.arg for keyword in call.keywords)  # names made at run time
        if cell.cell_type == "markdown" and not unpacks:
            assert set(re.findall(r"\{glue:text\}`(\w+)`", cell.source)) <= set(glued)
    assert len(glued) == len(set(glued))
