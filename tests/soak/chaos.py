"""The bad things that happen to the store during the soak."""

import os
import subprocess
import time
from collections import Counter
from contextlib import suppress

import psutil

from px0.daemon import presence


class Chaos:
    def __init__(self, home, texts, dice):
        self.home, self.texts, self.dice = home, texts, dice
        self.done, self.children = Counter(), []
        self.items, self.files = [], []
        self.offset = 0
        self.set_clock()

    def px0(self, *arguments):
        self.children = [child for child in self.children if child.poll() is None]
        self.children.append(
            self.home.spawn(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )

    def act(self, weights):
        (action,) = self.dice.choices(list(weights), list(weights.values()))
        if getattr(self, action)() is not False:
            self.done[action] += 1

    def keep_a_daemon(self):
        if not presence.find(self.home.store):
            self.px0("daemon", "serve")

    def _kill(self, word, wanted=lambda process: True):
        victims = []
        for process in self.home.processes():
            with suppress(psutil.Error):
                if word in process.cmdline() and wanted(process):
                    victims.append(process)
        with suppress(psutil.Error):
            return bool(victims) and self.dice.choice(victims).kill()
        return False

    def kill_daemon(self):
        return self._kill("serve")

    def kill_launcher(self):
        """One that waits for its run, shortly before a due time."""
        time.sleep(max(0, 0.95 - time.time() % 1))
        return self._kill("px0.run.launcher", lambda process: not process.children())

    def kill_supervisor(self):
        return self._kill("px0.run.launcher", psutil.Process.children)

    def kill_chore(self):
        return self._kill(self.dice.choice(["px0.tools.poller", "px0.actions.courier"]))

    def rival_tickers(self):
        self.kill_daemon()
        for _ in range(4):
            self.px0("daemon", "tick")
            self.px0("daemon", "tick")
            time.sleep(self.dice.uniform(0.3, 1))

    def rewrite_a_file(self):
        """As an editor might: emptied, or gone, for a moment."""
        name = self.dice.choice(list(self.texts))
        path = self.home.workflow(name, "")
        if self.dice.random() < 0.5:
            path.unlink()
        time.sleep(self.dice.uniform(0, 0.6))
        self.home.workflow(name, f"{self.texts[name]}\n# {self.dice.random()}")

    def step_clock(self):
        self.offset += self.dice.choice([-12, -5, 7, 20, 100])
        self.set_clock()

    def set_clock(self):
        draft = self.home.root / "clock.new"
        draft.write_text(f"{self.offset:+d}")
        draft.replace(self.home.root / "clock")

    def fill_disk(self):
        filler = self.home.store.state / "filler"
        end = time.monotonic() + self.dice.uniform(2, 6)
        with open(filler, "wb", buffering=0) as file:
            while time.monotonic() < end:
                try:
                    file.write(bytes(1 << 20))
                except OSError:
                    time.sleep(0.01)
        os.unlink(filler)

    def add_item(self):
        self.items.append(f"item-{len(self.items)}")
        draft = self.home.write("feed.new", "\n".join(self.items))
        draft.replace(self.home.path / "feed")

    def add_file(self):
        self.files.append(str(self.home.write(f"inbox/{len(self.files)}", "x")))

    def wake_up(self):
        self.px0("wakeup")
