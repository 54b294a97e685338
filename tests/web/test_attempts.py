from lanwarden.web import attempts as limits
from lanwarden.web.attempts import Attempts, budgets


def test_waits_double_up_to_a_cap():
    now = 0
    attempts = Attempts(lambda: now)
    guesser = budgets("192.168.1.66", None)
    waits = []
    for _ in range(13):
        if wait := attempts.charge(guesser):
            waits.append(wait)
            now += wait
            assert attempts.charge(guesser) == 0
    assert waits == [15, 30, 60, 120, 240, 480, 900, 900]


def test_a_guesser_holds_up_neither_other_addresses_nor_a_known_browser():
    attempts = Attempts(lambda: 0)
    assert [attempts.charge(budgets("192.168.1.66", None)) for _ in range(99)].count(0) == 5
    assert attempts.charge(budgets("192.168.1.20", None)) == 0
    assert attempts.charge(budgets("192.168.1.66", "owner's browser")) == 0


def test_new_ipv6_addresses_buy_few_new_guesses():
    attempts = Attempts(lambda: 0)
    assert [attempts.charge(budgets(f"fd00::{host:x}", None)) for host in range(1, 500)].count(0) == 50
    assert attempts.charge(budgets("fd00::1", "owner's browser")) == 0


def test_the_table_is_bounded():
    attempts = Attempts()
    for host in range(2 * limits.MAX_CLIENTS):
        attempts.charge(budgets(f"10.0.{host // 256}.{host % 256}", None))
    assert len(attempts._records) == limits.MAX_CLIENTS
