"""The first process of a fake host, and with -uuid a stand-in for QEMU. See fake_host.py."""

import json
import os
import subprocess
import sys
import threading
import time


def vcpu(number, burn_s):
    with open("/proc/thread-self/comm", "w") as name:
        name.write(f"CPU {number}/KVM")
    while time.thread_time() < burn_s:
        pass
    threading.Event().wait()


def stand_in(arguments):
    options = dict(zip(arguments[::2], arguments[1::2]))
    for number in range(int(options["-smp"])):
        threading.Thread(target=vcpu, args=(number, float(options["-burn"]))).start()


class Init:
    def __init__(self):
        self.children = {}

    def spawn(self, command, log):
        with open(log, "w") as output:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output,
                                     stderr=output, env={"PATH": os.environ["PATH"]})
        self.children[child.pid] = child
        return child.pid

    def signal(self, pid, number):
        self.children[pid].send_signal(number)

    def poll(self, pid):
        return self.children[pid].poll()

    def threads(self, pid):
        return [[self.read(f"/proc/{pid}/task/{thread}/comm").strip(),
                 sorted(os.sched_getaffinity(int(thread)))]
                for thread in os.listdir(f"/proc/{pid}/task")]

    def pin(self, pid, cpus):
        for thread in os.listdir(f"/proc/{pid}/task"):
            os.sched_setaffinity(int(thread), cpus)

    def read(self, path):
        with open(path) as file:
            return file.read()


def serve(mounts):
    for source, target in mounts:
        subprocess.run(["mount", "--bind", source, target], check=True)
    os.sched_setaffinity(0, {0, 1})
    init = Init()
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(getattr(init, name)(*arguments)), flush=True)


if __name__ == "__main__":
    if "-uuid" in sys.argv:
        stand_in(sys.argv[1:])
    else:
        serve(json.loads(sys.argv[1]))
