"""Start the lab's servers once for all workers of a run, and end them when the run ends.

A supervisor process owns them. It waits on a socket of the run's first pytest process, which the
kernel closes however that process ends. Ports are fixed, as each run has a network of its own.
"""

import contextlib
import ctypes
import fcntl
import json
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path

import httpx

from tests.lab.binaries import program
from tests.lab.network import NODE_ADDRESS

API_SERVER = "https://127.0.0.1:6443"
PROMETHEUS = "http://127.0.0.1:19090"
ETCD = "http://127.0.0.1:2379"
OIDC_ISSUER = "https://127.0.0.1:19443"  # a test that signs in starts it
KUBELET_PORT = 10250
LIFELINE = "\0serinus-lab"  # abstract, so private to the network namespace
CONTROLLERS = (
    "deployment,replicaset,job,endpointslice,garbagecollector,namespace,serviceaccount,disruption"
)
API_SERVER_ARGUMENTS = (
    f"--etcd-servers={ETCD}",
    f"--advertise-address={NODE_ADDRESS}",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--client-ca-file=ca.crt",
    "--token-auth-file=tokens.csv",
    "--service-account-issuer=https://kubernetes",
    "--service-account-key-file=server.key",
    "--service-account-signing-key-file=server.key",
    f"--oidc-issuer-url={OIDC_ISSUER}",
    "--oidc-client-id=serinus",
    "--oidc-ca-file=ca.crt",
    "--oidc-username-claim=email",
    "--authorization-mode=RBAC",
    "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
    "--enable-priority-and-fairness=false",
    "--kubelet-preferred-address-types=InternalIP",
)
START_TIMEOUT = 120
CHECKOUT = Path(__file__).parents[2]
PR_SET_PDEATHSIG = 1


@contextlib.contextmanager
def lifetime(folder):
    """A lab started in `folder` lasts as long as this context, or this process."""
    with socket.socket(socket.AF_UNIX) as lifeline:
        lifeline.bind(LIFELINE)
        lifeline.listen()
        yield
    deadline = time.monotonic() + 10
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.05)


def ensure_started(folder):
    folder.mkdir(mode=0o700, exist_ok=True)
    outcome = folder / "outcome"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not outcome.exists():
            supervisor = subprocess.Popen(
                [sys.executable, "-m", __name__, folder],
                cwd=CHECKOUT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # outlives a signal to pytest's group, to clean up
                text=True,
            )
            with supervisor.stdout as report:
                outcome.write_text(report.read())
    if not outcome.read_text().endswith("ready\n"):
        raise RuntimeError(f"the lab did not start:\n{outcome.read_text()}")


def connect(folder):
    """An HTTP client for the API server, as its administrator."""
    return httpx.Client(
        base_url=API_SERVER,
        verify=ssl.create_default_context(cafile=folder / "ca.crt"),
        headers={"Authorization": f"Bearer {(folder / 'token').read_text()}"},
        timeout=30,
    )


def write_kubeconfig(path, authority, user, namespace="default", **cluster):
    cluster = {"server": API_SERVER, "certificate-authority": str(authority)} | cluster
    context = {"cluster": "lab", "user": "lab", "namespace": namespace}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "contexts": [{"name": "lab", "context": context}],
        "users": [{"name": "lab", "user": user}],
    }
    path.write_text(json.dumps(document))
    return path


def _write_files(folder):
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.crt")
    authority.private_key_pem.write_to_path(folder / "ca.key")
    server = authority.issue_cert("127.0.0.1", NODE_ADDRESS, "kubernetes")
    server.cert_chain_pems[0].write_to_path(folder / "server.crt")
    server.private_key_pem.write_to_path(folder / "server.key")
    token = secrets.token_hex()
    (folder / "token").write_text(token)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    write_kubeconfig(folder / "kubeconfig", folder / "ca.crt", {"token": token})
    # Prometheus takes up new targets only every 5 s, so the node reports for all of its pods.
    scrape = {
        "job_name": "pods",
        "honor_labels": True,
        "scheme": "https",
        "tls_config": {"ca_file": "ca.crt"},
        "static_configs": [{"targets": [f"{NODE_ADDRESS}:{KUBELET_PORT}"]}],
    }
    settings = {"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}
    (folder / "prometheus.yml").write_text(json.dumps(settings))


class Supervisor:
    def __init__(self, folder):
        self.folder = folder
        self.processes = {}

    def start_all(self):
        _write_files(self.folder)
        self.start(
            "prometheus",
            f"--web.listen-address={PROMETHEUS.removeprefix('http://')}",
            "--config.file=prometheus.yml",
        )
        self.start(
            "etcd",
            f"--listen-client-urls={ETCD}",
            f"--advertise-client-urls={ETCD}",
            "--unsafe-no-fsync",
        )
        self.start(
            "kube-apiserver",
            *API_SERVER_ARGUMENTS,
        )
        with connect(self.folder) as api:
            self.wait("kube-apiserver", lambda: api.get("/readyz").is_success)
            self.start(
                "kube-controller-manager",
                "--kubeconfig=kubeconfig",
                f"--controllers={CONTROLLERS}",
                "--leader-elect=false",
                "--secure-port=0",
                "--kube-api-qps=500",
                "--kube-api-burst=1000",
            )
            self.start("node", "-m", "tests.lab.node", self.folder, executable=sys.executable)
            account = "/api/v1/namespaces/default/serviceaccounts/default"
            self.wait("kube-controller-manager", lambda: api.get(account).is_success)
            self.wait("node", lambda: api.get("/api/v1/nodes").json()["items"])
        with httpx.Client(base_url=PROMETHEUS, params={"query": "up == 1"}) as prometheus:
            self.wait("prometheus", lambda: '"value"' in prometheus.get("/api/v1/query").text)

    def start(self, name, *arguments, executable=None):
        prctl = ctypes.CDLL(None).prctl
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [executable or program(name), *arguments],
                cwd=self.folder,
                env={"GOGC": "200", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                stdout=log,
                stderr=log,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def wait(self, name, ready):
        deadline = time.monotonic() + START_TIMEOUT
        while True:
            with contextlib.suppress(httpx.TransportError):
                if ready():
                    return
            ended = [key for key, process in self.processes.items() if process.poll() is not None]
            if ended or time.monotonic() > deadline:
                culprit = ended[0] if ended else name
                log = (self.folder / f"{culprit}.log").read_text()[-3000:]
                raise RuntimeError(f"{culprit} did not get ready:\n{log}")
            time.sleep(0.2)

    def stop_all(self):
        for process in self.processes.values():
            process.kill()
            process.wait()


def _supervise(folder):
    with contextlib.ExitStack() as stack, contextlib.suppress(ConnectionError):
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        supervisor = Supervisor(folder)
        stack.callback(supervisor.stop_all)
        lifeline = stack.enter_context(socket.socket(socket.AF_UNIX))
        lifeline.connect(LIFELINE)
        try:
            supervisor.start_all()
            print("ready", flush=True)
        except RuntimeError as error:
            print(error, flush=True)
        for stream in sys.stdout, sys.stderr:  # the end of output ends the caller's wait
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        lifeline.recv(1)


if __name__ == "__main__":
    _supervise(Path(sys.argv[1]))
