"""APScheduler as people run it for such jobs; started in an environment of its own."""

import json
import subprocess
import sys
from pathlib import Path

from apscheduler.events import EVENT_SCHEDULER_STARTED
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.schedulers.blocking import BlockingScheduler

verb, folder = sys.argv[1], Path(sys.argv[2])
stores = {"default": SQLAlchemyJobStore(url=f"sqlite:///{folder}/jobs.db")}
if verb == "serve":
    pool = {"default": ThreadPoolExecutor(int(sys.argv[3]))}
    scheduler = BlockingScheduler(jobstores=stores, executors=pool, job_defaults={"misfire_grace_time": 60})
    scheduler.add_listener(lambda _: (folder / "ready").touch(), EVENT_SCHEDULER_STARTED)
    scheduler.start()
else:
    scheduler = BackgroundScheduler(jobstores=stores)
    scheduler.start(paused=True)
    if verb == "add":
        for name, cron, script in json.load(sys.stdin):
            fields = zip(("month", "day", "hour", "minute", "second"), cron.split()[-2::-1], strict=False)
            scheduler.add_job("subprocess:call", "cron", [["/bin/sh", "-c", script]], id=name, **dict(fields))
    elif verb == "list":
        print("\n".join(f"{job.id} {job.next_run_time}" for job in scheduler.get_jobs()))
    else:
        subprocess.call(*scheduler.get_job(sys.argv[3]).args)
