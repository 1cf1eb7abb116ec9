"""`make bench`, or `make bench ONLY=peers` for one part. Linux only. It prints Markdown tables."""

import compileall
import platform
import sys

import psutil

from tests.bench import interfaces, measure, peers, scale
from tests.bench.schedulers import ROOT

PARTS = {"peers": peers.run, "quick": peers.quick, "scale": scale.run, "interfaces": interfaces.run}

compileall.compile_dir(ROOT / "px0", quiet=1)
measure.adopt_orphans()
print(f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
for name in sys.argv[1:] or ("peers", "scale", "interfaces"):
    PARTS[name]()
