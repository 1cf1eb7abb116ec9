import io
import json
import subprocess
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

import px0
from px0.nightly.releases import GitOrigin, newer_release
from tests.support.home import until
from tests.support.servers import Recorder


def test_the_index_is_asked_weekly_and_a_wrong_checksum_installs_nothing(home):
    files = [
        {"url": "/px0d-99.0-py3-none-any.whl", "hashes": {"sha256": "0" * 64}},
        {"url": "/px0d-100.0-py3-none-any.whl", "yanked": True},
    ]
    with Recorder(lambda request: (200, {"files": files})) as index:
        home.write("config.yaml", f"update: {{index_url: '{index.url}/simple'}}")
        for status in ("ok", "skipped"):
            assert home.json("nightly", "run", "--step", "update_check")["steps"][0]["status"] == status
        assert [request.path for request in index.requests] == ["/simple/px0d/"]
        assert "px0 99.0 is out" in home.px0("status", expect=None).stdout
        assert "checksum" in home.px0("update", expect=5).stderr


def test_the_newest_final_tag_of_a_git_origin_is_its_release(home):
    git = ["git", "-C", home.path, "-c", "user.name=px0", "-c", "user.email=px0@localhost"]
    for arguments in ("init", "commit --allow-empty -m x", "tag v0.9", "tag v0.10", "tag v1.0rc1", "tag wip"):
        subprocess.run([*git, *arguments.split()], check=True, capture_output=True)
    assert newer_release(GitOrigin(home.path.as_uri()), "0.1").url == f"git+{home.path.as_uri()}@v0.10"


def wheel_of(version):
    """This very code as a wheel with no dependencies."""
    package, info, content = Path(px0.__file__).parent, f"px0d-{version}.dist-info", io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
            wheel.write(path, path.relative_to(package.parent))
        wheel.writestr("px0/__init__.py", f'__version__ = "{version}"')
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: px0d\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return content.getvalue()


def test_an_update_installs_from_the_index_and_restarts_the_daemon_around_a_run(home):
    pytest.importorskip("pip")
    venv.create(home.root / "venv", symlinks=True)
    site = next(home.root.glob("venv/lib/*/site-packages"))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    zipfile.ZipFile(io.BytesIO(wheel_of("1.0"))).extractall(site)

    def installed(*arguments):
        env = home.env | {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": "/dev/null"}
        argv = [home.root / "venv/bin/python", "-m", "px0", *arguments, "--json"]
        return json.loads(subprocess.run(argv, env=env, cwd="/", capture_output=True).stdout)

    home.workflow("slow", "trigger: {on_start: true}\nrun: until test -e go; do sleep 0.1; done")
    listing = '<a href="/px0d-2.0-py3-none-any.whl">px0d</a>'
    with Recorder(lambda request: (200, wheel_of("2.0") if "whl" in request.path else listing)) as index:
        home.write("config.yaml", f"update: {{index_url: '{index.url}/simple'}}")
        installed("daemon", "start")
        until(lambda: home.runs("slow", "running"))
        assert (done := installed("update")).get("restarted"), done
    assert installed("daemon", "status")["version"] == "2.0"
    home.write("go", "")
    assert len(until(lambda: home.runs("slow", "success"))) == 1
