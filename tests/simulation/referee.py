"""Keeps its own account of what providers said and people asked, and holds each ending to it.

From a saved state it takes only what a rollout is (its id and revisions) and what it claims.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from math import inf

from serinus.engine.plan import plan_of
from serinus.engine.state import Outcome, Purpose
from serinus.engine.world import Steering
from serinus.results import run_result
from tests.simulation.chaos import STALEST
from tests.simulation.files import BACKGROUND, files_named
from tests.simulation.loop import CURRENT
from tests.simulation.world import shown


@dataclass
class Answer:
    rollout: str
    template: str
    look: str
    good: bool
    weighed: bool = False


@dataclass
class Account:
    """What really happened in one rollout."""

    files: object
    stable: str
    canary: str
    began_at: float
    shortfall: int
    """Stable pods that were missing then."""
    evidence: dict = field(default_factory=lambda: defaultdict(set))
    failures: dict = field(default_factory=lambda: defaultdict(set))
    weights: set = field(default_factory=set)
    aborted_at: float = inf
    abort_taken: bool = False
    handed_back_at: float = inf
    overruled: bool = False
    hurried: bool = False
    prepared: bool = False


@dataclass
class Mind:
    """What one process has been shown."""

    answers: list = field(default_factory=list)
    deciding: bool = False
    view_at: float = -inf
    saving: object = None
    interrupted_at: float = inf


class Referee:
    def __init__(self, chaos, world):
        self._chaos, self._world = chaos, world
        self.minds = defaultdict(Mind)
        self.saved = None
        self.account = None
        self.endings = []
        self.jobs = set()
        self._decided_at = {}
        self._writer = None

    @property
    def files(self):
        return self.account and self.account.files

    @property
    def over(self):
        return self.saved is None or self.saved.done

    @property
    def view_at(self):
        return self.minds[CURRENT.get()].view_at

    def decided_at(self, routing):
        return self._decided_at[shown(routing)]

    def must_linger(self, revision):
        account = self.account
        delayed = account.files and "scaleDownDelay" in account.files.settings
        return delayed and revision == account.stable and not account.hurried

    def looked(self, at, scene):
        mind = self.minds[CURRENT.get()]
        mind.view_at, mind.deciding = at, True
        for answer in mind.answers:
            answer.weighed = True
            counts = answer.good and answer.rollout == self.saved.id
            if counts and scene.ready(self.account.canary, at) and self._exposed(answer.template):
                self.account.evidence[answer.template].add(answer.look)

    def answered(self, query, good):
        mind = self.minds[CURRENT.get()]
        # One that comes while a decision is being saved may be for a check that this has ended.
        if good or not mind.deciding:
            mind.answers.append(Answer(query.id.partition("/")[0], query.template, query.id, good))

    def acting(self, wanted):
        """The driver has got through a pass, so it answers for each failure that it had."""
        mind = self.minds[CURRENT.get()]
        for answer in mind.answers:
            if answer.weighed and not answer.good and answer.rollout == self.saved.id:
                self.account.failures[answer.template].add(answer.look)
        mind.answers, mind.deciding = [each for each in mind.answers if not each.weighed], False

    def exposed(self, routing):
        if routing and routing.canary == self.account.canary:
            self.account.weights.add(routing.weight)

    def handed_back(self, revision):
        account = self.account
        account.handed_back_at = self._chaos.loop.now
        if revision == account.canary != self._world.scene.own:
            self._check_promotion(account)

    def job_started(self, handle):
        self.jobs.add(handle)

    def job_cancelled(self, handle):
        self.jobs.discard(handle)

    def aborted(self):
        self.account.aborted_at = min(self.account.aborted_at, self._chaos.loop.now)

    def saving(self, state):
        """So that the text that lands need not be decoded."""
        self.minds[CURRENT.get()].saving = state

    def record_changed(self, old, new):
        for key in sorted(new.keys() - old.keys() - {"state", "writer"}):
            self._requested(json.loads(new[key]))
        if new["state"] != old.get("state"):
            self._saved(self.minds[CURRENT.get()].saving)
            for key in old.keys() - new.keys():
                request = json.loads(old[key])
                if request["verb"] == "abort" and request["rollout"] == self.saved.id:
                    self.account.abort_taken |= not self.saved.let_go
        self._world.tell_watchers()

    def _requested(self, request):
        self._chaos.note("asks for", request["verb"], "at step", request["step"] + 1)
        if request["rollout"] == self.saved.id:
            if request["verb"] in ("abort", "cancel"):
                self.aborted()
            elif request["verb"] != "pause":
                self.account.hurried = True
                self.account.overruled |= request["overrules"] or request["verb"] == "resume"

    def _saved(self, state):
        before, self.saved = self.saved, state
        same_writer, self._writer = self._writer is CURRENT.get(), CURRENT.get()
        routing = state.wanted.routing
        self._chaos.note("saves", state.phase, "at step", state.step + 1)
        if before is None or routing != before.wanted.routing:
            self._decided_at[shown(routing)] = self.view_at
        if before is None or before.id != state.id:
            scene, now = self._world.scene, self._chaos.loop.now
            shortfall = scene.replicas - scene.ready(state.stable.revision, now)
            if before and not before.done:
                self.endings.append("superseded")
                shortfall = self.account.shortfall
            files = files_named(state.bundle.strategy.name) if state.purpose.has_steps else None
            sides = state.stable.revision, state.canary.revision
            self.account = Account(files, *sides, now, shortfall)
        elif before.done:  # its driver may not know that the last save landed, and take an abort
            self._chaos.require(state.done or same_writer, "a rollout that had ended went on")
        elif state.done:
            self._check_ending(state)

    def _exposed(self, template):
        account, world = self.account, self._world
        weight = account.files.weights[template]
        if world.steering is not Steering.ROUTER or weight is None:
            return True
        return weight in account.weights or world.reset_at >= account.began_at

    def _check_promotion(self, account):
        require, files = self._chaos.require, account.files
        require(account.canary not in self._world.broken, "a release without pods was promoted")
        mind = self.minds[CURRENT.get()]
        require(mind.view_at <= mind.interrupted_at, "an interrupt was lost")
        require(not files or account.prepared or "before" not in files.hooks, "a hook was skipped")
        if files and files.policy != "promote" and not account.overruled:
            require(not self._failed(account), "a failure was lost")

    def _failed(self, account):
        return any(len(each) > account.files.failure_limit for each in account.failures.values())

    def _check_ending(self, state):
        require, account, scene = self._chaos.require, self.account, self._world.scene
        result = run_result(plan_of(state), state, state.since)
        self.endings.append(f"{result.outcome}{', verified' * result.verified}")
        promoted = state.outcome is Outcome.PROMOTED
        kept = account.canary if promoted else account.stable
        require(not scene.held and scene.own == kept, "what serves is not what it says")
        require(result.reason, "it ended without a reason")
        if promoted or (state.purpose is Purpose.TRIAL and state.outcome is Outcome.UNCHANGED):
            # Once an `after` hook has the workload, an abort stops only that.
            too_late = account.handed_back_at - STALEST if state.let_go else inf
            in_time = account.abort_taken or account.aborted_at < too_late
            require(not in_time, "an abort was lost")
        if result.verified:
            files = account.files
            require(not self._failed(account), "it is verified in spite of a failure")
            require(files.weights, "it is verified without a check")
            for template in files.weights:
                needed = 1 if template == BACKGROUND else files.count - files.failure_limit
                require(len(account.evidence[template]) >= needed, "verified without evidence")
