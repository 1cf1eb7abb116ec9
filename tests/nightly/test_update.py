import io
import json
import subprocess
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

import px0
from px0.errors import Px0Error
from px0.nightly import receipts
from px0.nightly.package_index import IndexOrigin
from px0.nightly.releases import GitOrigin, newer_release
from tests.support.home import until
from tests.support.servers import Recorder

WHEEL = "px0d-2.0-py3-none-any.whl"
LISTINGS = {
    "/pypi/px0d/json": {"info": {"version": "2.0"}, "releases": {"2.0": [{"url": f"/{WHEEL}"}]}},
    "/simple/px0d/": f'<a href="../../{WHEEL}">px0d</a>',
}
BACKEND = f"""
    import shutil

    def build_wheel(folder, *_, **__):
        shutil.copy("{WHEEL}", folder)
        return "{WHEEL}"
"""


def git(folder, *commands):
    for command in commands:
        argv = ["git", "-c", "user.name=px0", "-c", "user.email=px0@localhost", *command.split()]
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("served", LISTINGS)
def test_either_api_is_found_from_the_root_or_from_the_url_of_either(served):
    with Recorder(lambda request: (200, LISTINGS[served]) if request.path == served else (404,)) as index:
        for ending in ("", "/", "/simple", "/simple/", "/pypi"):
            assert newer_release(IndexOrigin(index.url + ending), "1.0").url == f"{index.url}/{WHEEL}"


@pytest.mark.parametrize("reply", [(404,), (200, "<h1>Sign in</h1>"), (302, "", {"Location": "/public"})])
def test_an_index_without_px0_is_an_error_and_its_redirect_is_not_followed(reply):
    with Recorder(lambda request: reply) as index, pytest.raises(Px0Error, match="lists no usable release"):
        IndexOrigin(f"{index.url}/simple").releases()
    assert "/public" not in [request.path for request in index.requests]


@pytest.mark.parametrize(
    ("requirement", "options", "is_known"),
    [
        ("", "index-url = 'https://index.test'", True),
        (", extras = ['web']", "index = [{url = 'https://index.test', default = true}]", True),
        ("", "", False),
        (", path = '/px0d.whl'", "index-url = 'https://index.test'", False),
        ("", "index-url = 'https://index.test'\nfind-links = ['file:///wheels']", False),
        ("", "index-url = 'https://index.test'\nextra-index-url = ['https://other.test']", False),
    ],
)
def test_a_uv_receipt_counts_only_if_it_leaves_no_doubt(tmp_path, requirement, options, is_known):
    receipt = f"[tool]\nrequirements = [{{name = 'px0d'{requirement}}}]\n[tool.options]\n{options}"
    (tmp_path / "uv-receipt.toml").write_text(receipt)
    assert receipts.index_of("px0d", tmp_path) == ("https://index.test" if is_known else None)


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
    git(home.path, "init", "commit --allow-empty -m x", "tag v0.9", "tag v0.10", "tag v1.0rc1", "tag wip")
    assert newer_release(GitOrigin(home.path.as_uri()), "0.1").url.endswith(f"{home.path}@v0.10")


def wheel_of(name, version, files, metadata=""):
    info, content = f"{name}-{version}.dist-info", io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in wheel.namelist()))
    return content.getvalue()


class Copy:
    """This very code, installed as version 1.0. In `newer`, the extra `tui` needs one more library."""

    def __init__(self, home):
        self.home, self.prefix = home, home.root / "venv"
        venv.create(self.prefix, symlinks=True)
        self.site = next(self.prefix.glob("lib/*/site-packages"))
        (self.site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        zipfile.ZipFile(io.BytesIO(self.wheel("1.0"))).extractall(self.site)
        (home.root / "gained-1-py3-none-any.whl").write_bytes(wheel_of("gained", "1", {"gained.py": ""}))
        self.newer = self.wheel("2.0", "Provides-Extra: tui\nRequires-Dist: gained; extra == 'tui'\n")

    def wheel(self, version, metadata=""):
        package = Path(px0.__file__).parent
        files = {str(path.relative_to(package.parent)): path.read_bytes() for path in package.rglob("*.py")}
        return wheel_of("px0d", version, files | {"px0/__init__.py": f'__version__ = "{version}"'}, metadata)

    def px0(self, *arguments):
        offline = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": "/dev/null", "PIP_FIND_LINKS": str(self.home.root)}
        argv = [self.prefix / "bin/python", "-m", "px0", *arguments, "--json"]
        env = self.home.env | offline | {"PIP_NO_COMPILE": "0"}
        return json.loads(subprocess.run(argv, env=env, cwd="/", capture_output=True).stdout)


@pytest.fixture
def copy(home):
    pytest.importorskip("pip")
    pytest.importorskip("textual")
    return Copy(home)


def test_an_update_from_git_keeps_the_extras_and_restarts_the_daemon_around_a_run(home, copy):
    origin = home.write("../origin/backend.py", BACKEND).parent
    (origin / WHEEL).write_bytes(copy.newer)
    (origin / "pyproject.toml").write_text(
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
    )
    git(origin, "init", "add .", "commit -m x", "tag v2.0")
    source = {"url": origin.as_uri(), "vcs_info": {"vcs": "git", "commit_id": "0" * 40}}
    (copy.site / "px0d-1.0.dist-info/direct_url.json").write_text(json.dumps(source))
    home.workflow("slow", "trigger: {on_start: true}\nrun: until test -e go; do sleep 0.1; done")
    copy.px0("daemon", "start")
    until(lambda: home.runs("slow", "running"))
    assert (done := copy.px0("update")).get("restarted"), done
    assert copy.px0("daemon", "status")["version"] == "2.0"
    assert (copy.site / "gained.py").exists()
    home.write("go", "")
    assert len(until(lambda: home.runs("slow", "success"))) == 1
    assert copy.px0("update")["message"] == "px0 2.0 is the newest."


def test_a_copy_from_an_index_asks_nobody_unless_its_installer_recorded_which(home, copy):
    def check():
        return copy.px0("nightly", "run", "--step", "update_check")["steps"][0]

    home.write("config.yaml", "update: {check: true}")
    assert check()["status"] == "skipped"
    served = {f"/{WHEEL}": copy.newer, "/pypi/px0d/json": LISTINGS["/pypi/px0d/json"]}
    with Recorder(lambda request: (200, served[request.path]) if request.path in served else (404,)) as index:
        package = {"package_or_url": "px0d[tui]", "pip_args": ["--index-url", f"{index.url}/simple"]}
        (copy.prefix / "pipx_metadata.json").write_text(json.dumps({"main_package": package}))
        assert "2.0 is out" in check()["detail"]
        assert (done := copy.px0("update")).get("updated"), done
        assert copy.px0("update")["message"] == "px0 2.0 is the newest."
