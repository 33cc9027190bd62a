from datetime import date

import pytest

from bot.server.web.site import chart

TODAY, MONDAY, EARLIER = date(2025, 3, 13), date(2025, 3, 10), date(2025, 2, 24)


def test_a_quiet_week_keeps_its_place_and_the_commonest_cause_is_lowest():
    drawn = chart.draw([(MONDAY, "rare", 1), (MONDAY, "common", 3), (EARLIER, "common", 2)], weeks=3, today=TODAY)
    assert drawn.causes == (chart.Series("common", (2, 0, 3)), chart.Series("rare", (0, 0, 1)))
    _, common, rare = drawn.bars
    assert common.y + common.height == pytest.approx(chart.BOTTOM)
    assert rare.y + rare.height == pytest.approx(common.y)
    assert common.height == pytest.approx(3 * rare.height)


def test_rare_causes_share_a_bar_but_keep_their_rows():
    drawn = chart.draw([(MONDAY, f"cause-{n}", n) for n in range(1, 9)], weeks=1, today=TODAY)
    assert len(drawn.causes) == 8
    assert drawn.drawn[-1] == chart.Series(chart.OTHERS, (1 + 2 + 3,))


@pytest.mark.parametrize("count", [1, 4, 5, 39, 41, 12_345])
def test_the_tallest_bar_fits_under_a_whole_number(count):
    drawn = chart.draw([(MONDAY, "a", count)], weeks=1, today=TODAY)
    assert drawn.bars[0].y >= chart.TOP - 1e-6
    assert count <= drawn.grid[-1][0] <= max(4, 2 * count)


def test_no_rows_in_range_is_no_chart():
    assert chart.draw([(EARLIER, "a", 1)], weeks=1, today=TODAY) is None
