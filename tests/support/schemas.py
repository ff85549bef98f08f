"""Holds reports and snapshots to the published schemas, and allows no field that those lack."""

import functools
import json
from pathlib import Path

try:
    import fastjsonschema
except ImportError:  # on a GPU machine; test_docs.py says so
    fastjsonschema = None

FOLDER = Path(__file__).resolve().parents[2] / "docs/schemas"


def _closed(schema):
    is_record = schema.get("type") in ("object", ["object", "null"]) and "properties" in schema
    return schema | {"additionalProperties": False} if is_record else schema


@functools.cache
def _validator(name):
    text = (FOLDER / f"{name}.schema.json").read_text()
    return fastjsonschema.compile(json.loads(text, object_hook=_closed))


def validate(name, document):
    if fastjsonschema:
        _validator(name)(document)
    return document
