"""The process that fetches and converts one source: a request on stdin, an answer on stdout."""

import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path

import msgspec

from px0.brain.fetching import Answer, Failure, Reader, Request


def _answer(request: Request) -> Answer:
    if request.reader is Reader.VIDEO:
        from px0.brain import videos

        return videos.read(request.source, request.item)
    from px0.brain import documents

    if request.reader is Reader.PAGE:
        return documents.read_url(request.source)
    return documents.read_file(Path(request.source))


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=Request)
    # The caller enforces the limit, but may itself be killed.
    signal.alarm(int(request.time_limit) + 30)
    try:
        with redirect_stdout(sys.stderr):
            answer = msgspec.json.encode(_answer(request))
    except Exception as error:  # The parsers raise all sorts on bad input.
        answer = msgspec.json.encode(Failure(str(error) or type(error).__name__))
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    main()
