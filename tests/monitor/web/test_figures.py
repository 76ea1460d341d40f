import math
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.analysis import browsing, timeline
from monitor.web import charts, maps

PLACES = st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=1, max_size=40)
COUNTS = st.lists(st.tuples(st.integers(-(3 * 10**10), 2 * 10**9), st.integers(1, 10**6)), min_size=1, max_size=40)


@given(PLACES, st.booleans())
def test_a_map_accounts_for_every_place_in_circles_that_keep_apart(places, whole):
    drawn = maps.draw(places, whole=whole)
    assert sum(cluster.documents for cluster in drawn.clusters) + drawn.outside == len(places)
    assert not (whole and drawn.outside)
    for one, other in combinations(drawn.clusters, 2):
        assert math.dist(one[:2], other[:2]) > one.radius + other.radius
    for cluster in drawn.clusters:
        south, west, north, east = browsing.wanted(area=cluster.area).area
        assert sum(south <= a <= north and west <= b <= east for a, b in places) >= cluster.documents


def test_the_scale_bar_measures_a_known_distance():
    drawn = maps.draw([(48.8566, 2.3522), (51.5074, -0.1278)])  # Paris and London, 344 km apart
    pixels, length = drawn.scale
    apart = math.dist(*(cluster[:2] for cluster in drawn.clusters))
    assert apart / pixels * float(length.removesuffix(" km")) == pytest.approx(344, rel=0.01)
    assert "London" in [name.text for name in drawn.names]


def test_neighbours_across_the_date_line_are_shown_close_up():
    assert maps.draw([(-17, 179.5), (-17, -179.5)]).view.zoom >= 8


def test_a_stray_does_not_push_the_map_out():
    drawn = maps.draw([(51 + step / 1000, -114) for step in range(50)] + [(-33, 151)])
    assert (drawn.outside, drawn.view.zoom > 10) == (1, True)


@given(COUNTS)
def test_a_timeline_accounts_for_every_document_in_few_bars(counted):
    line = timeline.of_counts(counted)
    total = sum(number for _, number in counted)
    assert sum(line.counts) + line.strays == total
    assert line.strays <= 2 * timeline.STRAY_SHARE * total
    assert len(line.counts) <= timeline.MOST_BARS + 1
    assert all(0 < bar.share <= 1 for bar in charts.bars(line).bars)
