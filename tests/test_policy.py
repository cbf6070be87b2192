import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitdd.base.errors import UserError
from vitdd.runtime.policy import Policy, Watch

CLASSES = ["safe", "text", "radio"]


def drive(script, fps=20, **policy):
    """Each step of the script is seconds, and a class or a status."""
    watch, alerts, frame = Watch(Policy(**policy), CLASSES), [], 0
    for seconds, what in script:
        for _ in range(round(seconds * fps)):
            probabilities = {name: 0.96 if name == what else 0.02 for name in CLASSES}
            alerts += watch.update(frame / fps, "ok" if what in CLASSES else what, probabilities)
            frame += 1
    return [(round(a.time_s, 2), a.kind, a.level) for a in alerts], watch.finish(frame / fps)


@pytest.mark.parametrize("fps", [2, 20, 60])
def test_one_long_glance_escalates_at_3_5_and_11_seconds(fps):
    alerts, (event,) = drive([(10, "safe"), (12, "text"), (10, "safe")], fps)
    assert alerts == [(13, "text", 1), (15, "text", 2), (21, "text", 3)]
    assert (event.kind, event.start_s, event.end_s, event.level) == ("text", 10, 22, 3)


def test_a_glance_just_under_the_first_level_is_listed_but_silent():
    alerts, (event,) = drive([(5, "safe"), (2.9, "text"), (5, "safe")])
    assert (alerts, event.level) == ([], 0)


def test_repeated_glances_alert_at_10_seconds_within_30():
    assert drive([(2.4, "text"), (2.6, "safe")] * 6)[0] == [(20.4, "text", 1)]
    assert drive([(2, "text"), (6, "safe")] * 20)[0] == []


def test_time_that_has_alerted_is_not_counted_again():
    assert len(drive([(12, "text"), (3, "safe"), (1, "text"), (3, "safe")])[0]) == 3


def test_flicker_neither_starts_nor_breaks_an_event():
    assert drive([(0.1, "text"), (0.4, "safe")] * 200) == ([], [])
    assert drive([(0.05, "text"), (0.05, "safe")] * 600) == ([], [])
    assert [event.level for event in drive([(0.9, "text"), (0.1, "safe")] * 12)[1]] == [3]


def test_changing_distraction_is_one_event():
    assert [(e.kind, e.level) for e in drive([(2, "radio"), (2.5, "text"), (2, "safe")])[1]] == [("text", 1)]


@pytest.mark.parametrize("status", ["blocked", "unfamiliar"])
def test_a_covered_lens_is_a_camera_event_and_nothing_else(status):
    alerts, events = drive([(5, "safe"), (2, "text"), (20, status), (5, "safe")])
    assert alerts == [(12, status, 1)]
    assert [(e.kind, round(e.start_s), round(e.end_s)) for e in events] == [("text", 5, 7), (status, 7, 27)]


def test_a_camera_that_fails_half_of_the_time_is_reported_within_10_seconds():
    ((time, kind, _),) = drive([(0.05, "blocked"), (0.05, "safe")] * 100)[0]
    assert kind == "blocked" and time < 10


def test_a_distraction_outlasts_a_few_unjudged_frames():
    assert drive([(2, "text"), (0.3, "unfamiliar"), (2, "text")])[0] == [(3, "text", 1)]


def test_a_safe_hour():
    assert drive([(59.8, "safe"), (0.2, "radio")] * 60, fps=10) == ([], [])


def test_timings_and_classes_are_configurable():
    assert drive([(4, "radio"), (2, "text")], levels_s=[1], distracting=["text"])[0] == [(5, "text", 1)]
    for policy in ({"levels_s": [5, 3]}, {"window_s": float("nan")}, {"distracting": ["nap"]}):
        with pytest.raises(UserError):
            drive([], **policy)
    with pytest.raises(UserError, match="--classes"):
        Watch(Policy(), ["alert", "asleep"])


@given(st.lists(st.tuples(st.floats(0.1, 8), st.sampled_from([*CLASSES, "blocked"])), min_size=2, max_size=12))
def test_alerts_are_causal_and_belong_to_events(script):
    alerts, events = drive(script)
    earlier = drive(script[:-1])[0]
    assert alerts[: len(earlier)] == earlier
    assert len(alerts) == sum(len(event.alerts) for event in events)
    assert all(event.start_s <= alert.time_s <= event.end_s for event in events for alert in event.alerts)
