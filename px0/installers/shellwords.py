"""Which programs a command starts, as far as that can be told without running it."""

import os
import re
import shlex
from collections.abc import Iterator

SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_LEADS_A_COMMAND = {"if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec", "nohup"}
_BUILT_IN = {
    *(":", "[", "[[", "}", "break", "cd", "continue", "done", "echo", "exit", "false", "fi", "for", "kill"),
    *("declare", "export", "local", "printf", "pushd", "popd", "pwd", "read", "return", "set", "shift"),
    *("shopt", "test", "trap", "true", "ulimit", "umask", "unset", "wait", "source", ".", "eval", "command"),
}
_BEYOND_READING = re.compile(
    r"\bPATH=|<<|(?<![\w-])[\w-]+ ?\(\s*\)|\(\(|`"
    r"|(?:^|[\s;&|(])(?:source|eval|case|function|alias|command|which|type|hash|\.)\s"
)
"""After one of these, a name may mean something else or be optional, and a line may be no command."""
_SAYS_LITTLE = re.compile(
    r"env|nice|ionice|flock|timeout|chronic|sudo|caffeinate|run|(ba|da|z|k)?sh|php|perl|ruby|node|uv|python[\d.]*"
    r"|-.*|[\d.]+[smhd]?|\w+=.*|.*\.(lock|lockfile|pid)|"
)
"""Wrappers, interpreters, and the arguments that they take."""


def commands_in(script: str) -> Iterator[list[str]]:
    """The words of each simple command, less the assignments before it and its redirections."""
    joined = re.sub(r"""(?m)\\\n|^[ \t]*#.*|[ \t]#[^'"\n]*$""", " ", script)
    lexer = shlex.shlex(joined, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = [*lexer, ";"]
    except ValueError:
        return
    words: list[str] = []
    is_target, depth = False, 0
    for previous, token in zip(["", *tokens], tokens, strict=False):
        is_operator = bool(token) and not token.strip(lexer.punctuation_chars)
        if depth or (previous.endswith(("$", "=")) and token.startswith("(")):
            depth = max(0, depth + token.count("(") - token.count(")")) if is_operator else depth
            if depth or token.endswith(")"):
                continue
        if is_operator and token.strip("<>&|") == "" and {"<", ">"} & set(token):
            is_target = True
            if previous.isdigit() and words[-1:] == [previous]:
                words.pop()
        elif is_operator:
            if words and not words[0].startswith("#"):
                yield words
            words, is_target = [], False
        elif is_target:
            is_target = False
        elif words or not (token in _LEADS_A_COMMAND or re.match(r"\w+=", token)):
            words.append(token)


def programs_of(command: str | list[str]) -> Iterator[str]:
    """Names to look for on the PATH, and paths. It errs on the side of leaving one out."""
    if isinstance(command, list):
        yield command[0]
        if os.path.basename(command[0]) in SHELLS and command[1:2] == ["-c"] and command[2:]:
            yield from programs_of(command[2])
        return
    has_moved = False
    for program, *_ in commands_in(_BEYOND_READING.split(command, maxsplit=1)[0]):
        program = re.sub(r"^\$(HOME|\{HOME\})/", "~/", program)
        has_moved = has_moved or program in ("cd", "pushd")
        is_lost = has_moved and "/" in program and not program.startswith(("/", "~"))
        if program not in _BUILT_IN and not is_lost and re.fullmatch(r"[\w~/.][\w~/.+%@ -]*", program):
            yield program


def subject_of(script: str) -> str | None:
    """The word that says most about what a command does: `backup` in `cd /srv && nice python3 backup.py`."""
    fallback = None
    for words in commands_in(script):
        fallback = fallback or os.path.basename(words[0])
        for word in () if words[0] in {*_BUILT_IN, "sleep"} else words:
            name = os.path.basename(word)
            if not _SAYS_LITTLE.fullmatch(name):
                return os.path.splitext(name.split()[0] if name.strip() else name)[0]
    return fallback
