"""Whose a Service or a route is, when two workloads name it."""

from serinus.engine.errors import Refused
from serinus.targets.kubernetes.api import DEPLOYMENT, WORKLOADS


class Taken(Refused):
    """Another workload's rollout has it."""

    def __init__(self, what: str, claimant: str, undoing: str) -> None:
        self.by = f"{what} is in use by the rollout of {claimant}"
        super().__init__(f"{self.by}; wait for that or abort it, or if it is gone, {undoing}")


def claimant_of(kind: str, name: str) -> str:
    """Tells namesakes of two kinds apart, in a label or an annotation. No name has capitals."""
    return name if kind == DEPLOYMENT.kind else f"{kind}.{name}"


def workload_of(claimant: str) -> tuple[str, str]:
    """Its kind and name."""
    kind, _, name = claimant.partition(".")
    return (kind, name) if kind in WORKLOADS else (DEPLOYMENT.kind, claimant)
