"""Notes what we changed in a user's object, and takes just that out again.

A note mirrors the changed parts of the object. It finds an item of a list by what the item is, not
by where it stands, so that whatever others add, edit or reorder in the meantime stays.
"""

import hashlib
import json
from collections import Counter
from typing import Any

Note = dict[str, Any]

# What tells an unnamed route, destination, rule or path from its neighbours.
_TELLING = ("match", "matches", "destination", "host", "path", "backend", "serviceName")


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


def note_of(before: Any, after: Any) -> Note:
    if isinstance(before, dict) and isinstance(after, dict):
        fields: Note = {key: {"was": before[key]} for key in before if key not in after}
        for key, value in after.items():
            if key not in before:
                fields[key] = {"new": True} | (
                    note_of({}, value) if isinstance(value, dict) else {}
                )
            elif value != before[key]:
                fields[key] = note_of(before[key], value)
        return {"fields": fields}
    if isinstance(before, list) and isinstance(after, list):
        old, new = _keyed(before), _keyed(after)
        if [key for key in new if key in old] == list(old):
            items = {
                key: note_of(item, new[key]) | {"rest": _rest(new[key])}
                for key, item in old.items()
                if item != new[key]
            }
            return {"added": [key for key in new if key not in old], "items": items}
    return {"was": before}


def undone(value: Any, note: Note) -> Any:
    """`value` without the noted changes. It is not modified."""
    if "was" in note:
        return note["was"]
    if "fields" in note and isinstance(value, dict):
        result = dict(value)
        for key, inner in note["fields"].items():
            if key in result or "was" in inner:
                result[key] = undone(result.get(key), inner)
            if inner.get("new") and not ("fields" in inner and result.get(key)):
                result.pop(key, None)
        return result
    if "items" in note and isinstance(value, list):
        items = {key: item for key, item in _keyed(value).items() if key not in note["added"]}
        # An item whose name or match someone has edited is still known by the rest of it.
        lost = {inner["rest"]: inner for key, inner in note["items"].items() if key not in items}
        return [
            undone(item, note["items"].get(key) or lost.get(_rest(item), {}))
            for key, item in items.items()
        ]
    return value


def overlap(one: Note, other: Note) -> bool:
    """Whether the later changes, `one`, touch something that the earlier changed or added."""
    for part in ("fields", "items"):
        if part in one and part in other:
            ours, theirs = one[part], other[part]
            if not ours.keys().isdisjoint(other.get("added", ())):
                return True
            return any(overlap(ours[key], theirs[key]) for key in ours.keys() & theirs.keys())
    return True


def _keyed(items: list[Any]) -> dict[str, Any]:
    """Twins count from the end, since our copy of a rule stands before the user's own."""
    seen: Counter[str] = Counter()
    keyed = {}
    for item in reversed(items):
        identity = item
        if isinstance(item, dict):
            identity = item.get("name") or [item.get(key) for key in _TELLING]
        key = fingerprint(identity)
        keyed[f"{key}.{seen[key]}"] = item
        seen[key] += 1
    return dict(reversed(keyed.items()))


def _rest(item: Any) -> str:
    if isinstance(item, dict):
        item = {key: value for key, value in item.items() if key not in ("name", *_TELLING)}
    return fingerprint(item)
