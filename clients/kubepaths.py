"""Kinds of Kubernetes objects, and where the API serves them."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from serinus.clients.kubereplies import KubernetesError


@dataclass(frozen=True, init=False)
class Kind:
    api_version: str
    kind: str
    plural: str

    def __init__(self, api_version: str, kind: str, plural: str | None = None) -> None:
        object.__setattr__(self, "api_version", api_version)
        object.__setattr__(self, "kind", kind)
        object.__setattr__(self, "plural", plural or _plural(kind.lower()))

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


def _plural(singular: str) -> str:
    if singular == "endpoints":
        return singular
    if singular.endswith(("s", "x", "ch", "sh")):
        return f"{singular}es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", singular) + "s"


def root_of(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def path_of(kind: Kind, namespace: str | None, name: str | None = None) -> str:
    scope = "" if namespace is None else f"/namespaces/{segment(namespace)}"
    collection = f"{root_of(kind.api_version)}{scope}/{kind.plural}"
    return collection if name is None else f"{collection}/{segment(name)}"


def segment(name: str) -> str:
    # Such a name would address another object, or a whole collection.
    if name in ("", ".", "..") or "/" in name:
        raise KubernetesError(400, "BadRequest", f"{name!r} is not a valid Kubernetes name")
    return quote(name, safe="")
