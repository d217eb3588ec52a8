"""Colour maps give the colours that matplotlib does."""

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.content.colormaps import NO_VALUE, map_values, range_of, table_of, to_cmap
from engine.content.colors import linear_to_srgb


@pytest.mark.parametrize("name", ["viridis", "magma_r", "coolwarm", "RdBu", "turbo", "gray", "tab10"])
def test_names_give_matplotlibs_colours(name, caplog):
    values = np.r_[3, 8, np.arange(50) / 10 + 3.05]
    expected = matplotlib.colormaps[name]((values - 3) / 5)[:, :3]
    assert linear_to_srgb(map_values(values, name)) == pytest.approx(expected, abs=0.01)
    assert not caplog.records


def test_a_map_may_be_an_object_or_a_list_of_colours():
    assert to_cmap(matplotlib.colormaps["plasma"]) == pytest.approx(table_of("plasma"), abs=1e-6)
    colors = map_values([0, 0.5, 1], ["red", "blue"])
    assert linear_to_srgb(colors) == pytest.approx(np.array([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]]), abs=0.003)


def test_values_outside_the_limits_get_the_ends_and_nan_is_grey():
    colors = map_values([[-np.inf, 0], [np.nan, 9]], "gray", clim=(1, 2))
    assert colors == pytest.approx(np.array([[[0] * 3, [0] * 3], [NO_VALUE, [1] * 3]]))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(), max_size=8))
def test_any_numbers_get_colours_in_their_order(values):
    low, high = range_of(values)
    shades = map_values(np.sort([value for value in values if value == value]), "gray", (low, high))[:, 0]
    assert low < high and (np.diff(shades) >= 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0], "virdis"), "did you mean 'viridis'"),
        (([0], ["red"]), "at least two colours"),
        (([0], "gray", (1, 0)), "_r reverses"),
        (([0], "gray", 3), "low, high"),
        ((["a"],), "real numbers"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        map_values(*arguments)
