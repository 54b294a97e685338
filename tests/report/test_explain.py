from lanwarden.classes import ATTACKS
from lanwarden.report.explain import EXPLANATIONS


def test_every_class_has_its_own_title():
    assert set(EXPLANATIONS) == set(ATTACKS)
    assert len({explanation.title for explanation in EXPLANATIONS.values()}) == len(ATTACKS)
