from lanwarden.report.cooldown import BURST, BURST_SECONDS, Cooldown


def test_a_subject_is_repeated_only_after_the_cool_down():
    cooldown = Cooldown(60)
    assert [cooldown.admit("scan", now) for now in (0, 1, 59, 60)] == [0, None, None, 2]
    assert cooldown.admit("flood", 61) == 0


def test_a_storm_of_subjects_is_cut_short_and_counted():
    cooldown = Cooldown(0)
    assert [cooldown.admit(subject, 0) for subject in range(100)].count(0) == BURST
    assert cooldown.admit("later", BURST_SECONDS) == 100 - BURST
