"""A plain question finds its page in the first three hits, from disk too."""

import re
from urllib.parse import quote

import pytest

QUESTIONS = {
    "how to fit my own light curves": "measuring/own-data",
    "input format": "measuring/own-data",
    "what columns does the CSV need?": "measuring/own-data",
    "DRW": "likelihood/weight-space",
    "mean-field": "sources/variational",
    "why is H0 biased": "cosmology/h0-bias",
    "why is the likelihood W shaped": "likelihood/w-shape",
    "how many live points do I need": "samplers/cure",
    "SMC": "samplers/tempering",
    "reverberation mapping": "likelihood/primer",
    "reverb": "likelihood/primer",
    "sample_quads": "reference/api",
    "how do I install it": "index",
}


def search(tab, site, question):
    tab.goto(f"{site('search').as_uri()}?q={quote(question)}")
    tab.locator(".search-summary").wait_for()
    return tab.locator("ul.search li")


@pytest.mark.parametrize(("question", "page"), QUESTIONS.items())
def test_a_question_finds_its_page(tab, site, question, page):
    hits = search(tab, site, question)
    links = [link.get_attribute("href").partition("#")[0] for link in hits.locator("a").all()]
    assert f"{page}.html" in links[:3]
    for snippet in hits.locator(".context").all_inner_texts():
        assert snippet and not re.search(r"plt\.|\bax\.|import \w+ as|Show the code", snippet)
    assert not tab.errors and not tab.outside


def test_code_is_not_searched(tab, site):
    assert not search(tab, site, "subplots xlabel").count()
