from matplotlib.figure import Figure

from tdtutor.display import credit, page, show, table


def test_a_stand_in_is_marked_on_the_page_and_on_figures(shown):
    for simulated in (True, False):
        credit("somebody's data", simulated=simulated)
        page.encode(figure := Figure((1, 1)))
        assert (page.STAND_IN in shown[-1]["text/html"]) == simulated
        assert (figure.get_suptitle() == page.STAND_IN) == simulated


def test_text_in_a_table_stays_text(shown):
    table([{"name": "<script>"}])
    assert "&lt;script&gt;" in shown[0]["text/html"]


def test_a_caption_stays_text(shown):
    show(Figure((1, 1)), "alt", caption="a < b")
    assert "<figcaption>a &lt; b</figcaption>" in shown[0]["text/html"]
