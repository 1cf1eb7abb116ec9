"""The files in packaging/ are current, and the programs that they are for take them."""

import runpy
import subprocess
from pathlib import Path

import pytest

from px0.cli.commands import COMMANDS
from tests.support.home import PX0
from tests.support.programs import need

PACKAGING = Path(__file__).parents[1] / "packaging"


def test_the_generated_files_are_current():
    files = runpy.run_path(str(PACKAGING / "generate.py"))["files"]()
    stale = [name for name, text in files.items() if (PACKAGING / name).read_text() != text]
    assert not stale, "run `make generated`"


def test_the_folder_is_no_package_which_would_hide_the_library_of_its_name():
    assert not list(PACKAGING.rglob("__init__.py"))


def test_the_man_page_renders_cleanly_with_every_command():
    need("groff")
    page = subprocess.run(
        ["groff", "-ww", "-man", "-Tutf8", "-P-cbou", PACKAGING / "px0.1"], capture_output=True, text=True
    )
    assert page.stderr == ""
    assert [name for name in COMMANDS if f"px0 {name}" not in page.stdout] == []


_BASH = """
source "$0/completions/px0.bash"
read -ra COMP_WORDS <<<"$1"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_px0
printf '%s\\n' "${COMPREPLY[@]}"
"""
_FISH = "source $argv[1]/completions/px0.fish; complete -C $argv[2] | cut -f1"
# zsh completes only at a terminal, so one is made; every match is put on the line, and the line is run.
_ZSH = """
cat >.zshrc <<'END'
fpath=($COMPLETIONS $fpath); autoload compinit; compinit -u -D
zle -C all complete-word _generic; bindkey -e; bindkey '^T' all
zstyle ':completion:all:*' completer _all_matches _complete
zstyle ':completion:all:*' insert true
zle-line-init() { print ready }; zle -N zle-line-init
END
export ZDOTDIR=$PWD COMPLETIONS=$0/completions
zmodload zsh/zpty
zpty shell zsh -d -i
zpty -r shell seen '*ready*'
zpty -w shell "$1"$'\\C-t\\C-a'"print -l >matches "$'\\C-e'"; echo DO''NE"
zpty -r shell seen '*DONE*'
typed=(${=1% *})
tail -n +$(($#typed + 1)) matches
"""


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", _BASH), ("zsh", _ZSH), ("fish", _FISH)], ids=["bash", "zsh", "fish"]
)
def test_each_shell_completes_commands_options_and_ids(home, shell, script):
    need(shell)
    for name in ("backup", "banner", "x$(touch expanded)"):
        home.workflow(name, "run: 'true'")
    run = home.json("workflows", "run", "backup")["id"]

    def completions(line):
        env = home.env | {"PATH": f"{Path(PX0).parent}:/usr/bin:/bin", "TERM": "xterm"}
        argv = [shell, "-c", script, PACKAGING, line]
        return set(
            subprocess.run(
                argv, env=env, cwd=home.root, capture_output=True, text=True, timeout=60
            ).stdout.split()
        )

    assert completions("px0 d") == {"daemon", "doctor"}
    assert completions("px0 daemon st") == {"start", "status", "stop"}
    assert completions("px0 daemon install --f") == {"--fallback-cron"}
    assert completions("px0 workflows run --quiet ba") == {"backup", "banner"}
    assert completions("px0 runs list --workflow ban") == {"banner"}
    assert {run, "backup"} <= completions("px0 runs why ")
    assert not (home.root / "expanded").exists()
