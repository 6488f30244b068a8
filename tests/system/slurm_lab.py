"""A real Slurm cluster with its own munge and configuration, in a network namespace of its own."""

import contextlib
import ctypes
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from controller import PATIENCE_S, eventually

CLONE_NEWNET = 0x40000000
ACCOUNT = "daemon"  # the service account; every Debian has these two
STRANGER = "games"  # another user of the cluster
NODES = 2
NODE_CORES = 4
TOOLS = ("sbatch", "squeue", "scancel", "sinfo", "scontrol", "sacct", "srun")

CONFIGURATION = """
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={root}/munge.socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool-%n
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd-%n.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd-%n.log
PlugStackConfig={root}/plugstack.conf
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=1
KillWait=2
MessageTimeout=5
NodeName=n[1-{nodes}] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7001-700{nodes}] \
CPUs={cores} RealMemory=4096
PartitionName=batch Nodes=ALL Default=YES MaxTime=120
"""


@contextlib.contextmanager
def private_network():
    """Moves this thread, and so all that it starts, to a network that has only loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            # Slurm's name lookups want an address besides 127.0.0.1.
            subprocess.run(["ip", "-batch", "-"], check=True, text=True,
                           input="link set lo up\naddress add 127.0.0.2/8 dev lo\n")
            yield
        finally:
            assert libc.setns(home.fileno(), CLONE_NEWNET) == 0


class Cluster:
    def __init__(self, root):
        self.root = Path(root)
        self.conf = self.root / "slurm.conf"
        self.environment = {"PATH": "/usr/sbin:/usr/bin:/bin", "SLURM_CONF": str(self.conf)}
        self.daemons = {}

    def start(self):
        self.root.chmod(0o755)
        self.conf.write_text(CONFIGURATION.format(root=self.root, nodes=NODES, cores=NODE_CORES))
        # No job gets a cgroup, but the plugin for v2 would ask the machine's systemd for one, and
        # slurmd stops if it has to detect the version and finds none.
        (self.root / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        key = self.root / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(64))
        self.spawn("munged", "munged", "--foreground", "--force", f"--key-file={key}",
                   *(f"--{option}={self.root}/munge.{suffix}" for option, suffix in
                     (("socket", "socket"), ("pid-file", "pid"), ("seed-file", "seed"))))
        eventually((self.root / "munge.socket").exists)
        self.start_controller()
        for number in range(1, NODES + 1):
            self.spawn(f"n{number}", "slurmd", "-D", "-N", f"n{number}")
        self.await_idle()

    def spawn(self, name, *command):
        with (self.root / f"{name}.out").open("a") as log:
            self.daemons[name] = subprocess.Popen(command, env=self.environment, cwd=self.root,
                                                  stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start_controller(self, *options):
        self.spawn("slurmctld", "slurmctld", "-D", *options)

    def stop(self, name, kill=False):
        daemon = self.daemons.pop(name)
        daemon.kill() if kill else daemon.terminate()
        daemon.wait(PATIENCE_S)

    @contextlib.contextmanager
    def nodes_frozen(self):
        """Their jobs run on, and get no signal from slurmctld."""
        nodes = [self.daemons[f"n{number}"] for number in range(1, NODES + 1)]
        for node in nodes:
            node.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for node in nodes:
                node.send_signal(signal.SIGCONT)

    def forget_all_jobs(self):
        self.stop("slurmctld")
        self.start_controller("-c")
        self.await_idle()

    def run(self, *command, user="root", check=True):
        return subprocess.run(command, env=self.environment, cwd="/", user=user, text=True,
                              group=pwd.getpwnam(user).pw_gid, extra_groups=[], check=check,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              timeout=PATIENCE_S).stdout

    def await_idle(self):
        eventually(lambda: self.run("sinfo", "-hN", "-o%t", check=False).split()
                   == ["idle"] * NODES)

    def empty(self):
        if "slurmctld" not in self.daemons:
            self.start_controller()
        self.run("scancel", "--partition=batch")
        self.await_idle()

    def close(self):
        try:
            self.empty()
        finally:
            for name in reversed(list(self.daemons)):
                self.stop(name)

    def occupy(self, cores, minutes=60):
        """Submits someone else's job, and returns its id."""
        return self.run("sbatch", "--parsable", f"--ntasks={cores}", f"--time={minutes}",
                        "--output=/dev/null", "--wrap=sleep 3600", user=STRANGER).strip()

    def state_of(self, slurm_id):
        return self.run("squeue", "-h", "--states=all", f"--jobs={slurm_id}", "-o%T").strip()

    def ids_of(self, name):
        return self.run("squeue", "-h", "--states=all", f"--name={name}", "-o%A").split()

    def directory(self):
        """A new one that the service account owns."""
        path = Path(tempfile.mkdtemp(dir=self.root))
        shutil.chown(path, ACCOUNT, ACCOUNT)
        return path

    def tools(self, **scripts):
        """A directory of Slurm's commands, some of them replaced by shell scripts."""
        path = self.directory()
        for name, script in scripts.items():
            assert name in TOOLS
            (path / name).write_text(f"#!/bin/sh\n{script}\n")
            (path / name).chmod(0o755)
        return str(path)


@contextlib.contextmanager
def running_cluster():
    with private_network(), tempfile.TemporaryDirectory(prefix="slurm-") as root:
        cluster = Cluster(root)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.close()
