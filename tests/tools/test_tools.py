import subprocess
import sys

import pytest

from px0.errors import Px0Error, RefusedError
from px0.ops import tools
from px0.ops.validation import validate
from px0.tools import registry


def call(home, name, **args):
    with home.access() as access:
        return tools.call_tool(access, name, args)


def test_a_command_tool_gets_its_arguments_as_json(home):
    home.write("tools/echo.yaml", "command: [cat]\nread_only: true")
    printed = home.json("tools", "call", "echo", "n=3", "text=$(a) b", "--args", '{"more": [1]}')
    assert printed == {"n": 3, "text": "$(a) b", "more": [1]}


def test_a_command_that_is_not_declared_read_only_is_never_run(home, watched):
    home.write("tools/wipe.yaml", "command: [touch, ran]")
    watched.define("{watch: {tool: wipe}}")
    watched.poll()
    assert "not declared read-only" in watched.column("error")
    with pytest.raises(RefusedError):
        call(home, "wipe")
    assert not (home.path / "ran").exists()


def test_trying_a_workflows_watch_masks_its_secrets_and_marks_nothing(home, watched):
    watched.define("{watch: {command: 'echo a; echo $MY_TOKEN'}}", "env: {MY_TOKEN: open-sesame}")
    assert home.json("tools", "call", "--workflow", "w") == ["a", "********"]
    assert watched.sql("SELECT * FROM seen") == []


def test_git_log_reads_an_empty_repository_and_takes_a_ref_for_no_option(home):
    git = ["git", "-C", home.path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    assert call(home, "git.log") == []
    for subject in ("One", "Two"):
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", subject], check=True)
    assert [(c["subject"], len(c["sha"])) for c in call(home, "git.log")] == [("Two", 40), ("One", 40)]
    with pytest.raises(Px0Error, match="git log exited"):
        call(home, "git.log", ref="--output=written")
    assert not (home.path / "written").exists()


def test_file_list_gives_a_folders_files_and_fails_for_a_missing_one(home):
    home.write("inbox/a.txt", "abc")
    assert [(file["name"], file["size"]) for file in call(home, "file.list", path="inbox")] == [("a.txt", 3)]
    with pytest.raises(Px0Error, match="cannot read the folder"):
        call(home, "file.list", path="nowhere/*")
    with pytest.raises(Px0Error, match='needs the key "path"'):
        call(home, "file.list")


@pytest.mark.parametrize(
    ("trigger", "key", "said"),
    [
        ("watch: {tool: feed.raed}", "watch.tool", 'did you mean "feed.read"'),
        ("watch: {tool: feed.read}", "watch.args", 'needs the key "url"'),
        ("watch: {tool: git.log, args: {limt: 3}}", "watch.args.limt", 'did you mean "limit"'),
        ("watch: {tool: github.list_issues, args: {repo: a/..}}", "watch.args.repo", "OWNER/NAME"),
        ("watch: {tool: wipe}", "watch.tool", "read_only: true"),
        ("watch: {tool: desk}", "watch.tool", "desk.TOOL"),
        ("watch: {tool: broken}", "watch.tool", "tools/broken.yaml:1"),
        ("files: {paths: .state/*}", "files.paths", "never watched"),
        ("files: {paths: nowhere/*}", "files.paths", "does not exist yet"),
    ],
)
def test_validation_names_the_key_and_the_remedy(home, watched, trigger, key, said):
    home.write("tools/wipe.yaml", "command: [rm]")
    home.write("tools/desk.yaml", "mcp: {command: [server]}")
    home.write("tools/broken.yaml", "comand: [x]")
    watched.define(f"{{{trigger}}}")
    with home.access() as access:
        (problem,) = validate(access)
    assert problem.key == f"trigger.{key}"
    assert said in problem.message


def test_validation_starts_no_server(home, watched):
    home.write("tools/desk.yaml", "mcp: {command: [touch, started]}")
    watched.define("{watch: {tool: desk.anything}}")
    home.px0("workflows", "validate")
    assert not (home.path / "started").exists()
    names = ("desk", "desk.anything", "http.get", "absent", "../config")
    assert [registry.exists(home.store, name) for name in names] == [True, True, True, False, False]


def test_the_loop_and_validation_import_no_library_of_the_tools():
    code = (
        "import sys, px0.tools.checks, px0.tools.registry, px0.daemon.polling, px0.cli.tools;"
        "print(*{'httpx', 'mcp', 'feedparser', 'jmespath', 'watchfiles'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
