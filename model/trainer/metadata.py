"""The versioned description that travels inside every model file."""

import json
from collections.abc import Mapping
from typing import Any

from lanwarden.errors import UserError

KEY = "lanwarden"  # in the ONNX file's metadata
ARRAY = "metadata"  # in the .npz
FORMAT = 1


def encode(metadata: Mapping[str, Any]) -> str:
    return json.dumps({**metadata, "format": FORMAT})


def decode(text: str | None, origin: object) -> dict[str, Any]:
    """Read a model's description. When FORMAT rises, older descriptions are upgraded here."""
    try:
        metadata = json.loads(text or "")
        newer = metadata["format"] > FORMAT
    except (ValueError, TypeError, KeyError):
        raise UserError(f"{origin} is not a Lanwarden model; make one with `lanwarden train`.") from None
    if newer:
        raise UserError(f"{origin} has model format {metadata['format']}, but we read {FORMAT}; upgrade Lanwarden.")
    return metadata
