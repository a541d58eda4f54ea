"""The play button of a slider that has no kernel behind it."""

from matplotlib.figure import Figure

from tdtutor.display import Control, Slider
from tdtutor.display.control import PLAY_SECONDS


def test_play_steps_pauses_stops_and_starts_again(tab, monkeypatch):
    monkeypatch.setenv("TDTUTOR_STATIC", "1")
    slider = Slider(
        lambda step, size: Figure((size, 1), facecolor=str(step / 4)),
        step=Control("Step", range(4), play=True),
        size=Control("Size", [1, 2]),
        caption="Play it.",
        alt="A square grows lighter.",
    )
    tab.clock.pause_at(0)
    tab.set_content(slider.view)
    button = tab.get_by_role("button")

    def after(steps):
        tab.clock.run_for(round(1000 * PLAY_SECONDS * steps))
        return tab.locator("img").get_attribute("src"), button.inner_text()

    button.click()
    assert after(1) == (slider.frame([1, 0]), "Pause")
    button.click()
    assert after(5) == (slider.frame([1, 0]), "Play")
    button.click()
    assert after(5) == (slider.frame([3, 0]), "Play")
    button.click()
    assert after(0) == (slider.frame([0, 0]), "Pause")
    tab.get_by_label("Step").press("ArrowRight")
    assert after(5) == (slider.frame([1, 0]), "Play")
