"""The shipped model's measured results."""

import json
from pathlib import Path

from flask import Blueprint, render_template

import lanwarden.model
from lanwarden.web import sensor

RESULTS = Path(lanwarden.model.__file__).parent / "shipped" / "live.json"

pages = Blueprint("model", __name__)


@pages.get("/model")
def page() -> str:
    results = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else None
    return render_template("model.html", results=results, status=sensor.status())
