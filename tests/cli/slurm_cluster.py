"""Starts Debian's Slurm in a network namespace, with two nodes of two stand-in GPUs each."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

CONFIG = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthInfo=socket={d}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={d}/state
SlurmdSpoolDir={d}/%n
SlurmctldPidFile={d}/controller.pid
SlurmdPidFile={d}/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
MailProg=/bin/true
KillWait=5
TaskProlog={d}/prolog
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=2 Gres=gpu:2
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2 Gres=gpu:2
PartitionName=p Nodes=n1,n2 Default=YES State=UP
"""
GPUS = "NodeName=n1 Name=gpu File={d}/gpu[0-1]\nNodeName=n2 Name=gpu File={d}/gpu[2-3]\n"
# Real nodes would not share their devices' locks.
PROLOG = """#!/bin/sh
mkdir -p "$KBENCH_LOCK_DIR/$SLURMD_NODENAME"
echo "export KBENCH_LOCK_DIR=$KBENCH_LOCK_DIR/$SLURMD_NODENAME"
"""
# Slurm cannot resolve a name while 127.0.0.1 is the only address.
NETWORK = "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && echo up && exec cat"
ADMIN_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def can_isolate():
    return os.geteuid() == 0 and subprocess.run(["unshare", "-n", "true"]).returncode == 0


class Cluster:
    """`bin` holds Slurm's commands, each of which first enters the namespace."""

    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="slurm"))  # a socket needs a short path
        self.dir.chmod(0o755)
        self.bin = self.dir / "bin"
        self._env = {"PATH": ADMIN_PATH, "SLURM_CONF": f"{self.dir}/slurm.conf"}
        self._children = []

    def start(self, wait_until):
        d = self.dir
        holder = self._spawn("unshare", "-n", "sh", "-c", NETWORK, stdout=subprocess.PIPE)
        assert holder.stdout.readline() == b"up\n"
        enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        self._write_files(enter)
        subprocess.run(["mungekey", "-c", "-k", d / "munge.key"], env=self._env, check=True)
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={d}/munge.{end}" for option, end in files.items()]
        self._spawn(*enter, "munged", "-F", "--force", *options)
        wait_until((d / "munge.sock").exists)
        self._spawn(*enter, "slurmctld", "-D")
        for node in ("n1", "n2"):
            self._spawn(*enter, "slurmd", "-D", "-N", node)
        wait_until(lambda: self("sinfo", "-h", "-N", "-o", "%t").split() == ["idle"] * 2)

    def __call__(self, command, *args):
        return subprocess.run([self.bin / command, *args], capture_output=True, text=True).stdout

    def stop(self):
        for child in reversed(self._children):
            with child:
                child.kill()
        shutil.rmtree(self.dir, ignore_errors=True)

    def _spawn(self, *argv, stdout=subprocess.DEVNULL):
        pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.DEVNULL}
        self._children.append(subprocess.Popen(argv, env=self._env, cwd=self.dir, **pipes))
        return self._children[-1]

    def _write_files(self, enter):
        d = self.dir
        (d / "slurm.conf").write_text(CONFIG.format(d=d))
        (d / "gres.conf").write_text(GPUS.format(d=d))
        (d / "prolog").write_text(PROLOG)
        (d / "prolog").chmod(0o755)
        for gpu in range(4):
            (d / f"gpu{gpu}").symlink_to("/dev/null")
        self.bin.mkdir()
        for command in ("sbatch", "scancel", "sinfo", "squeue"):
            line = " ".join([f"SLURM_CONF={d}/slurm.conf", "exec", *enter, shutil.which(command)])
            (self.bin / command).write_text(f'#!/bin/sh\n{line} "$@"\n')
            (self.bin / command).chmod(0o755)
