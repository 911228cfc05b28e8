"""Like tests.pipeline.mortal, for a rollout with a job or build.

Each life ends by SIGKILL as soon as a write to the cluster or a POST to Jenkins has landed. A
life that has been named the sender of a build is spared until its POST, which no other may send.
"""

import os
import signal
import sys

import serinus
from serinus.clients.connections import Connections
from serinus.clients.kubetransport import Transport
from serinus.providers import jenkins
from serinus.targets.kubernetes import lease

to_cluster, to_jenkins = Transport.send, Connections.send


async def write_and_die(self, method, path, query, body, *rest):
    reply = await to_cluster(self, method, path, query, body, *rest)
    harmless = method == "GET" or "dryRun" in query or "/leases" in path or "review" in path
    # Only the writes that concern a check: the rest of a rollout has its own test.
    concerns_us = "/jobs" in path or "/secrets" in path or "timeout\\\\" in str(body)
    about_to_send = "sender" in str(body) and "queue\\\\" not in str(body) and life > 1
    if concerns_us and not harmless and not about_to_send and reply[0] < 300:
        os.kill(os.getpid(), signal.SIGKILL)
    return reply


async def post_and_die(self, request, account):
    reply = await to_jenkins(self, request, account)
    if request.method == "POST":
        os.kill(os.getpid(), signal.SIGKILL)
    return reply


if __name__ == "__main__":
    Transport.send, Connections.send = write_and_die, post_and_die
    lease._watch_for, jenkins.SETTLE = lambda _: 0, 0.1
    config = serinus.load(sys.argv[1])
    serinus.run(config, dry_run=True)  # so that each life starts with its imports done
    for life in range(1, 60):
        if (child := os.fork()) == 0:
            print(life, serinus.run(config, image=sys.argv[2]).outcome, flush=True)
            os._exit(0)
        if not os.WIFSIGNALED(status := os.waitpid(child, 0)[1]):
            sys.exit(os.waitstatus_to_exitcode(status))
    sys.exit("it never got through")
