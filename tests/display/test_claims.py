import pytest

from tdtutor.display import claim


def test_a_true_claim_is_silent(shown):
    with claim("Two is more than one."):
        assert 2 > 1
    assert not shown


def test_a_live_notebook_shows_an_untrue_sentence_and_goes_on(shown):
    with claim("We find that 2 < 1."):
        assert 2 < 1
    [output] = shown
    assert "no longer true:</b> We find that 2 &lt; 1.</p>" in output["text/html"]


def test_a_check_that_cannot_be_made_names_its_error(shown):
    with claim("The second peak is lower."):
        [0.5].pop(1)
    assert "IndexError" in shown[0]["text/html"]


@pytest.mark.parametrize("error", [AssertionError, IndexError])
def test_an_untrue_sentence_stops_the_book(static, error):
    with pytest.raises(AssertionError, match="The peak wins") as caught, claim("The peak wins."):
        raise error
    assert isinstance(caught.value.__cause__, error)


def test_an_interrupt_is_no_untrue_sentence():
    with pytest.raises(KeyboardInterrupt), claim("The peak wins."):
        raise KeyboardInterrupt
