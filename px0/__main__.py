"""The `px0` command."""

import gc
import os
import sys


def main() -> None:
    # A standard stream that the caller closed would have its number go to the next file that is opened.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, null := open(os.devnull, mode))  # noqa: SIM115
            os.set_inheritable(null.fileno(), True)
    # The daemon lives for weeks, and would carry the command-line library's memory all that time.
    if sys.argv[1:] == ["daemon", "serve"]:
        from px0.daemon.serve import leave, serve
        from px0.store import Store

        leave(serve(Store.locate()))
    # Most commands are mostly imports, in which the collector finds nothing, then or at exit.
    gc.set_threshold(50_000)
    from px0.cli.main import run

    exit_code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(exit_code)


if __name__ == "__main__":
    main()
