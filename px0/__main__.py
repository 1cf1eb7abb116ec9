"""The `px0` command."""

import sys


def main() -> None:
    # The daemon lives for weeks, and would carry the command-line library's memory all that time.
    if sys.argv[1:] == ["daemon", "serve"]:
        from px0.daemon.serve import leave, serve
        from px0.store import Store

        leave(serve(Store.locate()))
    from px0.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
