"""install.sh, on a wheel and a git URL that are made from this checkout and installed outside it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from px0 import __version__
from px0.nightly.releases import GitOrigin
from tests.support.home import until
from tests.support.programs import need
from tests.support.services import REPOSITORY, cron_only, stand_in

SCRIPT = REPOSITORY / "install.sh"
# pip fetches the build backend, and needs to know from where.
OUTSIDE = dict(os.environ)
FOR_PIP = {
    name: value
    for name, value in OUTSIDE.items()
    if name.startswith(("PIP_", "SSL_")) or name.lower().endswith(("_proxy", "_ca_bundle"))
}


@pytest.fixture
def checkout(tmp_path):
    made = tmp_path / "my checkout"
    for name in ("px0", "packaging"):
        shutil.copytree(REPOSITORY / name, made / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "install.sh"):
        shutil.copy(REPOSITORY / name, made)
    return made


class Script:
    def __init__(self, home, monkeypatch):
        self.home, self.prefix, self.crontab = home, home.root / "50% off", cron_only(home, monkeypatch)
        # Its environments borrow pip and the libraries from this one, which saves minutes.
        lender = f"""#!/bin/sh
            [ "$2" = venv ] || exec "{sys.executable}" "$@"
            "{sys.executable}" "$@" --without-pip && cd "$4"/lib/python*/site-packages &&
            echo "{sysconfig.get_path("purelib")}" >borrowed.pth
        """
        stand_in(home.root / "bin", "python3", lender)

    def run(self, *arguments, expect=0, script=SCRIPT):
        return self._run(["sh", script, "--prefix", self.prefix, *arguments], expect)

    def px0(self, *arguments):
        return json.loads(self._run([self.prefix / "bin/px0", *arguments, "--json"], 0))

    def _run(self, argv, expect):
        done = subprocess.run(
            argv, env=FOR_PIP | self.home.env, cwd=self.home.root, capture_output=True, text=True
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout if expect == 0 else done.stderr

    def installed(self, pattern):
        return next(self.prefix.glob(f"lib/px0/lib/python*/site-packages/{pattern}"))

    def origin(self):
        return json.loads(self.installed("px0d-*/direct_url.json").read_text())


@pytest.fixture
def script(home, monkeypatch):
    return Script(home, monkeypatch)


def test_it_is_clean_posix_shell():
    need("shellcheck")
    assert subprocess.run(["shellcheck", "--shell=sh", SCRIPT], capture_output=True).stdout == b""


def test_a_wheel_installs_fires_upgrades_during_a_run_and_uninstalls(home, script, checkout):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", home.root, checkout],
        env=OUTSIDE,
        check=True,
    )
    (wheel,) = home.root.glob("*.whl")
    shutil.rmtree(checkout)
    assert f"Installed px0 {__version__}" in script.run(wheel.name)
    assert script.origin()["url"] == wheel.as_uri()
    assert script.installed("px0/daemon/__pycache__/loop.*.pyc")
    for name in ("man/man1/px0.1", "bash-completion/completions/px0", "fish/vendor_completions.d/px0.fish"):
        assert (script.prefix / "share" / name).read_text()

    home.workflow(
        "job",
        "trigger: {on_start: true}\nrun: echo >>began; until [ -e go ]; do sleep 0.1; done; px0 summary Done",
    )
    script.px0("daemon", "install")
    before = script.px0("daemon", "start")["pid"]
    until(lambda: home.lines("began"))
    script.run(wheel)
    assert script.px0("daemon", "status")["pid"] not in (None, before)
    home.write("go", "")
    assert [run.summary for run in until(lambda: home.runs("job", "success"))] == ["Done"]
    assert len(home.lines("began")) == 1

    script.run("--uninstall", "--edit-crontab")
    assert [path for path in script.prefix.rglob("*") if not path.is_dir()] == []
    assert script.crontab.read_text() == ""
    assert home.px0("daemon", "status", expect=3)
    assert len(home.runs("job")) == 1


def test_a_git_url_installs_at_a_chosen_version_fires_and_upgrades_to_another_commit(home, script, checkout):
    need("git")
    git = ["git", "-C", checkout, "-c", "user.name=px0", "-c", "user.email=px0@example.invalid"]
    for step in (
        ["init"],
        ["add", "."],
        ["commit", "-m", "Release"],
        ["tag", "v9.0"],
        ["rm", "px0/tui/app.py"],
        ["commit", "-m", "Change it, under the same version number"],
    ):
        subprocess.run([*git, *step], check=True, capture_output=True)
    script.run(checkout.as_uri(), "--version=9.0", "--extras", "none")
    assert script.origin()["vcs_info"]["requested_revision"] == "v9.0"
    assert [str(release.version) for release in GitOrigin(script.origin()["url"]).releases()] == ["9.0"]
    home.workflow("job", "trigger: {on_start: true}\nrun: echo fired >result")
    script.px0("daemon", "tick", "--wait")
    assert home.lines("result") == ["fired"]
    module = script.installed("px0/tui/app.py")
    script.run(checkout.as_uri(), "--extras", "none")
    assert not module.exists()


def test_with_no_source_it_installs_its_own_checkout(script, checkout):
    script.run("--extras", "web,tui", script=checkout / "install.sh")
    assert script.origin()["url"] == checkout.as_uri()
    shutil.rmtree(checkout)
    assert script.px0("workflows", "list") == []


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["px0d"], 3, "not a checkout, a wheel or a git URL"),
        (["user"], 3, "no checkout of px0"),
        (["missing.whl"], 3, "there is no file"),
        (["--extras", "wbe"], 2, "no extra"),
        (["--version"], 2, "needs a value"),
        (["--python", "false"], 1, "Python 3.11"),
        (["--uninstall"], 3, "installed nothing"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_made(script, arguments, code, cause):
    assert cause in script.run(*arguments, expect=code)
    assert not script.prefix.exists()


@pytest.mark.parametrize("name", ["bin/px0", "lib/px0/notes"])
def test_it_never_replaces_what_it_did_not_make(script, name):
    (script.prefix / name).parent.mkdir(parents=True)
    (script.prefix / name).write_text("mine")
    script.run(expect=5)
    script.run("--uninstall", expect=3)
    assert (script.prefix / name).read_text() == "mine"
