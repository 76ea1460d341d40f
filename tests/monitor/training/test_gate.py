import random

from hypothesis import given
from hypothesis import strategies as st

from monitor.training.gate import Case, Evidence, decide

RIGHT = Case(label=1, earlier_label=1, live=1, challenger=1)
LOST = RIGHT._replace(challenger=2)
WON = RIGHT._replace(live=2)


def evidence(cases, **others):
    return Evidence(
        **{"cases": cases, "new_labels": 0, "disputed": 0, "new_events": frozenset(), "shortfall": 0} | others
    )


def test_a_loss_within_noise_passes_and_a_larger_one_does_not():
    assert decide(evidence([RIGHT] * 980 + [LOST] * 12 + [WON] * 8)).promote
    assert not decide(evidence([RIGHT] * 972 + [LOST] * 20 + [WON] * 8)).promote


def test_small_losses_cannot_add_up():
    shortfall, passed = 0.0, 0
    while (decision := decide(evidence([RIGHT] * 980 + [LOST] * 12 + [WON] * 8, shortfall=shortfall))).promote:
        shortfall, passed = decision.shortfall, passed + 1
    assert passed == 2
    assert "added up" in decision.reason


def test_agreeing_with_spoiled_labels_does_not_help():
    spoiled = Case(label=2, earlier_label=1, live=1, challenger=2)
    decision = decide(evidence([RIGHT] * 700 + [spoiled] * 300))
    assert not decision.promote
    assert "before the latest changes" in decision.reason


def test_a_few_corrections_are_not_taken_for_a_spoiled_batch():
    assert decide(evidence([RIGHT] * 100, new_labels=12, disputed=12)).promote
    assert not decide(evidence([RIGHT] * 100, new_labels=120, disputed=100)).promote


def test_a_new_event_may_take_documents_that_were_labelled_none():
    taken = Case(label=0, earlier_label=0, live=0, challenger=3)
    assert decide(evidence([RIGHT] * 200 + [taken] * 50, new_events=frozenset([3]))).promote


@given(st.integers(0, 10**6), st.floats(0, 0.5))
def test_a_model_that_is_never_worse_passes(seed, shortfall):
    cases = random.Random(seed).choices([RIGHT, WON, Case(1, 1, 2, 2), Case(1, None, 1, 1)], k=200)
    decision = decide(evidence(cases, shortfall=shortfall))
    assert decision.promote
    assert decision.shortfall <= shortfall
