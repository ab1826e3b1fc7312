import pytest

from sweep.views.report.effects import Effect, effects
from tests.views.tables import dictated, results_of


def effects_on_won(folder, config, **figures):
    return effects(results_of(dictated(folder, config, **figures)), ["won_rate"])["won_rate"]


def test_a_dial_is_not_blamed_for_what_pruning_ties_it_to(tmp_path):
    config = "dials: {a: 1..3, b: 1..3}\nrequire: [b <= a]"
    found = effects_on_won(tmp_path, config, won_rate=[0, 0.5, 0.5, 1, 1, 1])
    assert found == [Effect("a", 0.75, 0.75), Effect("b", 0, 0)]


def test_the_sure_part_is_the_gap_between_intervals(tmp_path):
    ends = {"won_rate_lo": [0.1, 0.5], "won_rate_hi": [0.3, 0.7]}
    (found,) = effects_on_won(tmp_path, "dials: {a: 1..2}", won_rate=[0.2, 0.6], **ends)
    assert (found.swing, found.sure) == pytest.approx((0.4, 0.2))


def test_a_dial_that_never_turns_alone_has_no_effect_to_report(tmp_path):
    found = effects_on_won(tmp_path, "dials: {a: 1..2, b: 1..2}", won_rate=[0, None, None, 1])
    assert found == [Effect("a", None, None), Effect("b", None, None)]
