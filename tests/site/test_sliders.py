import matplotlib as mpl
import numpy as np
import pytest

import depdata
from depdata.sliders import Explorer, Slider


@pytest.mark.parametrize("name", depdata.explorers.__all__)
def test_a_frame_does_not_depend_on_the_frames_before_it(name):
    used, fresh = (getattr(depdata.explorers, name)() for _ in range(2))
    counts = [len(slider.values) for slider in used.sliders.values()]
    for positions in np.random.default_rng(0).integers(counts, size=(4, len(counts))):
        picture, sentence = used.frame(positions)
    again, repeated = fresh.frame(positions)
    assert sentence == repeated
    assert picture.tobytes() == again.tobytes()


@pytest.mark.parametrize(
    "change",
    [
        lambda ax, n: ax.plot([0, n], [0, n]),
        lambda ax, n: ax.set(xlim=(0, 1 + n / 100), xticks=[0, 1]),
        lambda ax, n: ax.set_xticks([0.5], [str(n)]),
        lambda ax, n: ax.set_ylabel(str(n)),
        lambda ax, n: ax.set_title(str(n)),
        lambda ax, n: ax.figure.suptitle(str(n)),
        lambda ax, n: ax.axis("on" if n == 1 else "off"),
    ],
)
def test_axes_follow_a_slider_that_changes_them(change):
    def draw(ax, n):
        change(ax, n)
        return ""

    explorer = depdata.explore(draw, n=Slider("n", [1, 5]))
    first, second, again = (explorer.frame([at])[0].tobytes() for at in (0, 1, 0))
    assert first == again != second


def test_widgets_follow_the_slider_keep_text_as_text_and_leave_the_learners_style_alone():
    def draw(ax, name):
        ax.bar([name], [len(name)])
        return f"You chose {name}."

    settings = dict(mpl.rcParams.items())
    widget = depdata.explore(draw, name=Slider("Name", ["a", "<b>"])).widget()
    slider, image, words, _ = widget.children
    before = bytes(image.value)
    slider.index = 1
    assert "You chose &lt;b&gt;." in words.value
    assert bytes(image.value) != before
    assert dict(mpl.rcParams.items()) == settings


@pytest.mark.parametrize("name", ["icc", "design_effect", "odds_ratios"])
def test_a_saved_notebook_can_still_call_an_explorer_by_its_earlier_name(name):
    assert isinstance(getattr(depdata.explorers, name)(), Explorer)


def test_bad_sliders_are_refused():
    with pytest.raises(ValueError, match="at least two"):
        Slider("ICC", [0.1])
    with pytest.raises(ValueError, match="no value 0.3"):
        Slider("ICC", [0.1, 0.2], start=0.3)
    with pytest.raises(TypeError, match="Give icc as a Slider"):
        depdata.explore(print, icc=(0, 1))
