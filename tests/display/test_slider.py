import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest

from tdtutor.display import Control, Slider, live


def draw(x, word="a"):
    if x == 99:
        raise ZeroDivisionError("broken frame")
    fig, ax = plt.subplots(figsize=(1, 1))
    ax.set_title(f"{x}{word}")
    return fig


def make(**controls):
    return Slider(draw, caption="<b>try</b>", alt='a "figure"', **controls)


def test_a_live_slider_draws_on_demand_and_shows_its_errors():
    slider = make(x=Control("x", [1, 2, 99]))
    [control], picture = slider.view.sliders, slider.view.picture
    before = picture.value
    control.value = 1
    assert picture.value != before and "image/webp" in picture.value
    with pytest.raises(ZeroDivisionError):
        control.value = 2
    assert "broken frame" in picture.value
    assert not plt.get_fignums()


def test_a_live_slider_leaves_a_picture_that_needs_no_kernel(shown):
    slider = make(x=Control("x", [1, 2], start=2))
    slider._ipython_display_()
    widget, still = shown
    assert "application/vnd.jupyter.widget-view+json" in widget
    assert slider.frame([1]) in still["text/html"] and "&lt;b&gt;try" in still["text/html"]


@pytest.mark.parametrize(("allowed", "follows"), [(np.inf, True), (0, False)])
def test_only_a_quick_figure_follows_the_drag(monkeypatch, allowed, follows):
    monkeypatch.setattr(live, "QUICK_SECONDS", allowed)
    assert make(x=Control("x", [1, 2])).view.sliders[0].continuous_update is follows


def test_values_are_set_as_in_print():
    assert Control("x", [-1.5, -0.0], unit="days").texts == ["−1.5 days", "0 days"]
    assert Control("x", [0.1, 2], unit="″").texts == ["0.1″", "2″"]


def test_the_player_holds_every_combination_in_order(static, shown):
    slider = make(x=Control("x", np.array([1.0, 2.0]), start=1.9), word=Control("<w>", "abc"))
    slider._ipython_display_()
    html = shown[0]["text/html"]
    frames = json.loads(re.search('application/json">(.*?)</script>', html)[1])
    assert len(frames) == 6 and frames[3] == "" and frames[5] == slider.frame([1, 2])
    assert slider.frame([1, 0]) in html
    assert "<b>" not in html and "<w>" not in html and 'a "figure"' not in html


def test_an_exception_in_any_frame_stops_the_book(static):
    with pytest.raises(ZeroDivisionError):
        make(x=Control("x", [1, 99]))


def test_a_function_that_forgets_its_figure_is_named():
    with pytest.raises(TypeError, match="expected a Matplotlib figure"):
        Slider(lambda x: None, caption="", alt="", x=Control("x", [1, 2]))
