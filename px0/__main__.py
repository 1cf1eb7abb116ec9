"""The `px0` command."""

import gc
import sys


def main() -> None:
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
