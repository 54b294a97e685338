from lanwarden.detect.recent import Recent, Remembered


def test_a_result_is_worked_out_once_until_the_limit_is_reached():
    asked = []
    length = Remembered(lambda text: asked.append(text) or len(text), 2)
    assert list(map(length, (b"a", b"bb", b"a", b"ccc", b"a"))) == [1, 2, 1, 3, 1]
    assert asked == [b"a", b"bb", b"ccc", b"a"]


def test_recent_drops_the_entry_put_longest_ago():
    recent = Recent(2)
    for key in "abac":
        recent.put(key, key)
    assert list(recent) == ["a", "c"]
