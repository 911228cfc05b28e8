"""What an API server's answers mean, and its silence."""

from typing import Any

import msgspec

Object = dict[str, Any]


class KubernetesError(Exception):
    """The server refused a call or, with status 0, did not answer; a write may then have landed."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(status, reason, message)
        self.status = status
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def transient(self) -> bool:
        """Whether the same call may succeed later. A conflict (409) needs a fresh read instead."""
        return self.status in (0, 408, 429) or self.status >= 500


def parsed(content: bytes) -> Object:
    try:
        document = msgspec.json.decode(content)  # unlike json, it shares keys among objects
    except (msgspec.DecodeError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def unreachable(server: str, error: ConnectionError) -> KubernetesError:
    return KubernetesError(0, "Unreachable", f"cannot reach the cluster at {server}: {error}")


def refusal(server: str, status: int, content: bytes, method: str, path: str) -> KubernetesError:
    # Only a Status is quoted: a gateway's error page may echo the request's headers.
    said = reply if (reply := parsed(content)).get("kind") == "Status" else {}
    message = said.get("message") or f"{server} answered {status} to {method} {path}"
    if status == 401:
        message = f"{server} refused the kubeconfig's credentials; sign in again"
    return KubernetesError(status, said.get("reason", ""), message)
