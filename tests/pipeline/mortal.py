"""Runs one rollout in many lives, each ended by SIGKILL right after its first write to the cluster.

Prints the number of lives, and the result if the last one got that far.
"""

import itertools
import os
import signal
import sys

import serinus
from serinus.clients.kubetransport import Transport
from serinus.targets.kubernetes import lease

real_send = Transport.send


async def send_and_die(self, method, path, query, *rest):
    reply = await real_send(self, method, path, query, *rest)
    harmless = method == "GET" or "dryRun" in query or "/leases" in path or "review" in path
    if not harmless and reply[0] < 300:
        os.kill(os.getpid(), signal.SIGKILL)
    return reply


if __name__ == "__main__":
    Transport.send = send_and_die
    # The wait for a dead driver's Lease has a test of its own.
    lease._watch_for = lambda _: 0
    config, run = serinus.load(sys.argv[1]), serinus.run
    run(config, dry_run=True)  # so that each life starts with its imports done
    import serinus.providers.prometheus

    for life in itertools.count(1):
        if (child := os.fork()) == 0:
            print(life, run(config, image=sys.argv[2]).outcome, flush=True)
            os._exit(0)
        if not os.WIFSIGNALED(status := os.waitpid(child, 0)[1]) or life > 200:
            sys.exit(os.waitstatus_to_exitcode(status))
