"""Dotted paths into JSON. `*` stands for every item of a list."""

from collections.abc import Iterable, Iterator
from typing import Any

AllowList = dict[str, "AllowList"]


def find_all(tree: Any, path: str) -> list[Any]:
    return list(_values_at(tree, path.split(".")))


def find(tree: Any, *paths: str) -> Any:
    """The first value at any of the paths."""
    for path in paths:
        for value in _values_at(tree, path.split(".")):
            return value
    return None


def _values_at(node: Any, keys: list[str]) -> Iterator[Any]:
    for depth, key in enumerate(keys):
        if node is None:
            return
        if key == "*":
            for item in node if isinstance(node, list) else ():
                yield from _values_at(item, keys[depth + 1 :])
            return
        if key.isdigit():
            node = node[int(key)] if isinstance(node, list) and len(node) > int(key) else None
        else:
            node = node.get(key) if isinstance(node, dict) else None
    if node is not None:
        yield node


def find_text(tree: Any, *paths: str) -> str | None:
    value = find(tree, *paths)
    return value if isinstance(value, str) else None


def under(prefix: str, paths: Iterable[str]) -> list[str]:
    return [f"{prefix}.{path}" for path in paths]


def allow_list(paths: Iterable[str]) -> AllowList:
    root: AllowList = {}
    for path in paths:
        node = root
        for key in path.split("."):
            node = node.setdefault(key, {})
    return root


def keep(tree: Any, allowed: AllowList) -> Any:
    """Only the plain values at the allowed paths. A path ending in `#` keeps all counters below it."""
    if isinstance(tree, list):
        return [keep(item, allowed["*"]) for item in tree] if "*" in allowed else None
    if not isinstance(tree, dict):
        return None if allowed else tree
    kept = {key: keep(tree[key], below) for key, below in allowed.items() if key in tree}
    kept = {key: value for key, value in kept.items() if value is not None}
    if "#" in allowed:
        merge(kept, _counters(tree) or {})
    return kept or None


def _counters(tree: Any) -> Any:
    if isinstance(tree, list):
        items = [_counters(item) for item in tree]
        return items if any(items) else None
    if not isinstance(tree, dict):
        return None
    found = {}
    for key, value in tree.items():
        if key.endswith("count") and type(value) is int:
            found[key] = value
        elif below := _counters(value):
            found[key] = below
    return found or None


def merge(target: Any, part: Any) -> Any:
    """Add `part` to `target`, in place where their shapes agree, and return the result."""
    if isinstance(target, dict) and isinstance(part, dict):
        for key, value in part.items():
            target[key] = merge(target.get(key), value)
    elif isinstance(target, list) and isinstance(part, list):
        target += [None] * (len(part) - len(target))
        for place, item in enumerate(part):
            target[place] = merge(target[place], item)
    elif part is not None:
        return part
    return target
