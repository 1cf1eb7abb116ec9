"""The tools git.log and file.list."""

import os
from pathlib import Path
from typing import Any

from px0.clock import iso
from px0.errors import Px0Error
from px0.process import capture
from px0.tools.globs import Glob
from px0.tools.model import FileArgs, GitArgs
from px0.tools.protocol import Visit

_COMMIT = {"sha": "%H", "author": "%an", "email": "%ae", "date": "%aI", "subject": "%s"}


def git_log(args: GitArgs, _visit: Visit) -> list[dict[str, str]]:
    argv = [
        "git",
        "-C",
        os.path.expanduser(args.repo),
        "log",
        "-z",
        "--no-show-signature",
        "--encoding=UTF-8",
    ]
    argv += [f"--max-count={args.limit}", "--format=" + "%x00".join(_COMMIT.values())]
    # A repository with no commit yet is an empty source, whose first commit is news.
    argv += ["--ignore-missing"] if args.ref == "HEAD" else []
    printed = capture([*argv, "--end-of-options", args.ref, "--", *filter(None, [args.path])], timeout=None)
    if printed.failure:
        raise Px0Error(f"git log {printed.failure}")
    values = printed.stdout.decode(errors="replace").split("\0")[:-1]
    return [
        dict(zip(_COMMIT, values[at : at + len(_COMMIT)], strict=True))
        for at in range(0, len(values), len(_COMMIT))
    ]


def file_list(args: FileArgs, visit: Visit) -> list[dict[str, Any]]:
    glob = Glob.read(args.path, Path.cwd())
    try:
        found = {
            os.fsencode(path).decode(errors="replace"): file for path, file in glob.files(Path(visit.state))
        }
    except OSError as error:
        raise Px0Error(f"cannot read the folder {glob.root}: {error.strerror}") from None
    return [
        {"path": path, "name": os.path.basename(path), "size": file.st_size, "modified": iso(file.st_mtime)}
        for path, file in sorted(found.items())
    ]
