"""px0 and its peers behind one interface. A job is (name, cron expression, shell script)."""

import json
import os
import random
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from px0.state.ticks import marked_generation
from tests.bench import measure, stores
from tests.support.home import PX0

ROOT = Path(__file__).parents[2]


class Scheduler:
    has_seconds = True
    """Whether it takes a cron expression that starts with seconds."""
    lister = runner = None

    def __init__(self, home):
        self.home, self.folder = home, home.path
        self.process = None

    def add_idle(self, count):
        dice = random.Random(count)
        self.add([(f"job{number}", stores.distant_cron(dice), "true") for number in range(count)])

    def start(self):
        """Returns the seconds until it is ready."""
        (self.folder / "ready").unlink(missing_ok=True)
        is_ready, null = self.readiness(), subprocess.DEVNULL
        argv = list(map(str, self.argv()))
        self.process = subprocess.Popen(argv, env=self.home.env, stdout=null, stderr=null)
        return measure.wait_for(is_ready)

    def readiness(self):
        return (self.folder / "ready").exists

    @property
    def pid(self):
        return self.process.pid

    def processes(self):
        return {
            psutil.Process(self.pid),
            *psutil.Process(self.pid).children(recursive=True),
            *self.home.processes(),
        }

    def stop(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()


class Px0(Scheduler):
    name = "px0"

    def add(self, jobs):
        for name, cron, script in jobs:
            self.home.workflow(name, f'trigger: {{schedule: "{cron}"}}\nrun: {json.dumps(script)}\n')

    def add_idle(self, count):
        stores.add_workflows(self.home, count)

    def argv(self):
        return [PX0, "daemon", "serve"]

    def readiness(self):
        before = marked_generation(self.home.store)
        return lambda: marked_generation(self.home.store) > before

    def lister(self):
        return [PX0, "workflows", "list"]

    def runner(self):
        return [PX0, "workflows", "run", "job0"]


class APScheduler(Scheduler):
    name = "APScheduler"
    threads = 10

    def _peer(self, verb, *more):
        script = Path(__file__).with_name("apscheduler_peer.py")
        return [ROOT / ".venv-apscheduler/bin/python", "-P", script, verb, self.folder, *more]

    def add(self, jobs):
        subprocess.run(self._peer("add"), input=json.dumps(jobs), text=True, check=True)

    def argv(self):
        return self._peer("serve", self.threads)

    def lister(self):
        return self._peer("list")

    def runner(self):
        return self._peer("run", "job0")


class Yacron(Scheduler):
    name, has_seconds = "yacron", False

    def add(self, jobs):
        for name, cron, script in [*jobs, ("ready", "@reboot", f"touch {self.folder}/ready")]:
            self.home.write(
                f"jobs/{name}.yaml",
                f"jobs:\n  - name: {name}\n    command: '{script}'\n    schedule: '{cron}'\n",
            )

    def argv(self):
        return [ROOT / ".venv-yacron/bin/yacron", "-c", self.folder / "jobs"]


class Cron(Scheduler):
    """In private namespaces, where it sees none of the machine's crontabs."""

    name, has_seconds = "cron", False

    def add(self, jobs):
        lines = [f"{cron} root {script}".replace("%", r"\%") for _, cron, script in jobs]
        for start in range(0, len(lines), 500):  # it refuses longer files
            self.home.write(f"cron.d/jobs{start}", "\n".join(lines[start : start + 500]) + "\n", 0o644)
        self.home.write("cron.d/ready", f"@reboot root touch {self.folder}/ready\n", 0o644)

    def argv(self):
        script = (
            "mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /var/spool/cron && mount --bind /dev/null /etc/crontab"
            ' && mount --bind "$0/cron.d" /etc/cron.d && exec /usr/sbin/cron -f'
        )
        return ["unshare", "-m", "-p", "-f", "--mount-proc", "--kill-child", "sh", "-c", script, self.folder]

    @property
    def pid(self):
        return psutil.Process(self.process.pid).children()[0].pid


def available():
    has_cron = os.geteuid() == 0 and shutil.which("/usr/sbin/cron")
    return [Px0, APScheduler, Yacron, *([Cron] if has_cron else [])]
