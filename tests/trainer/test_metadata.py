import pytest

from lanwarden.errors import UserError
from lanwarden.model.trainer.metadata import decode


@pytest.mark.parametrize("text", [None, "{", "[]", "{}", '{"format": "1"}'])
def test_a_foreign_file_is_named(text):
    with pytest.raises(UserError, match=r"m\.onnx is not a Lanwarden model"):
        decode(text, "m.onnx")


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(UserError, match="upgrade Lanwarden"):
        decode('{"format": 99}', "m.onnx")
