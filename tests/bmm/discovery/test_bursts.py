import pytest

from benchmarks.discovery_stream import false_alerts, minutes_to_alert, simulated_traffic
from bmm.clocks import DAY, HOUR, MINUTE
from bmm.discovery.bursts import WINDOWS, Traffic


def uploads(times, since=0):
    return Traffic(lambda start, end: sum(start < time <= end for time in times), since)


@pytest.mark.parametrize("rate", [2, 20, 600])
def test_a_steady_month_with_a_daily_cycle_is_quiet(rate):
    assert false_alerts(rate, seed=7) <= 1


@pytest.mark.parametrize("hour", range(0, 24, 3))
def test_a_tenfold_burst_is_seen_within_a_quarter_hour_by_day_and_night(hour):
    assert minutes_to_alert(60, hour) <= 15


def test_a_silent_event_needs_five_voices():
    now = 5 * DAY
    assert uploads([now] * 4).burst(now, WINDOWS[0]) is None
    assert uploads([now] * 5).burst(now, WINDOWS[0]).voices == 5


def test_the_start_of_the_record_is_no_burst():
    times = range(0, 3600, 5)
    assert not any(uploads(times).burst(now, window) for now in range(0, 3600, 60) for window in WINDOWS)


def test_a_burst_last_week_hides_nothing_but_a_daily_rush_is_usual():
    now = 8 * DAY
    assert uploads([now - 2 * DAY] * 500 + [now] * 12).burst(now, WINDOWS[0])
    assert uploads([now - day * DAY for day in range(8)] * 40).burst(now, HOUR) is None


def test_a_burst_is_over_only_when_traffic_is_back():
    lasting = simulated_traffic(30, 10, seed=0, burst_at=8 * DAY)
    assert not any(lasting.is_calm(8 * DAY + hours * HOUR, 15 * MINUTE) for hours in range(1, 40))
    assert simulated_traffic(30, 10, seed=0).is_calm(9 * DAY, 15 * MINUTE)
