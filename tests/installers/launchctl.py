"""A stand-in for launchctl, after its manual page. It keeps what is loaded and disabled in ~/launchd."""

import os
import plistlib
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

STATE = Path.home() / "launchd"
DOMAIN = f"gui/{os.getuid()}"


def refuse(code, message):
    print(message, file=sys.stderr)
    sys.exit(code)


def file_of(target, kind):
    return STATE / f"{target.rpartition('/')[2]}.{kind}"


def is_alive(target):
    with suppress(FileNotFoundError, psutil.Error):
        return psutil.Process(int(file_of(target, "pid").read_text())).status() != psutil.STATUS_ZOMBIE
    return False


def launch(target):
    job = plistlib.loads(file_of(target, "loaded").read_bytes())
    env = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"} | job.get("EnvironmentVariables", {})
    null = subprocess.DEVNULL
    process = subprocess.Popen(
        job["ProgramArguments"], env=env, cwd="/", stdin=null, stdout=null, stderr=null, process_group=0
    )
    file_of(target, "pid").write_text(str(process.pid))


def require_loaded(target):
    # A job that is booted out stays known until it has exited, and a little longer.
    if file_of(target, "leaving").exists() and not is_alive(target):
        file_of(target, "leaving").unlink()
        file_of(target, "loaded").unlink()
    elif not file_of(target, "loaded").exists():
        refuse(113, "Could not find service in domain")


def main(verb, target, plist=None):
    STATE.mkdir(exist_ok=True)
    if not target.startswith(DOMAIN) or (STATE / "logged-out").exists():
        refuse(125, "Domain does not support specified action")
    if verb == "bootstrap":
        job = plistlib.loads(Path(plist).read_bytes())
        target = f"{DOMAIN}/{job['Label']}"
        if (
            any(file_of(target, kind).exists() for kind in ("loaded", "disabled"))
            or os.stat(plist).st_mode & 0o22
        ):
            refuse(5, "Bootstrap failed: 5: Input/output error")
        file_of(target, "loaded").write_bytes(Path(plist).read_bytes())
        if job.get("RunAtLoad"):
            launch(target)
    elif verb == "enable":
        file_of(target, "disabled").unlink(missing_ok=True)
    elif verb == "disable":
        file_of(target, "disabled").touch()
    elif verb == "print-disabled":
        for file in STATE.glob("*.disabled"):
            print(f'\t"{file.stem}" => disabled')
    elif target != DOMAIN:
        require_loaded(target)
        if verb == "kickstart" and not is_alive(target):
            launch(target)
        elif verb == "print" and is_alive(target):
            print(f"\tpid = {file_of(target, 'pid').read_text()}")
        elif verb == "bootout":
            file_of(target, "leaving").touch()
            if is_alive(target):
                os.kill(int(file_of(target, "pid").read_text()), signal.SIGTERM)


if __name__ == "__main__":
    main(*sys.argv[1:])
