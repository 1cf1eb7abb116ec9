"""The process of one call to a built-in or MCP tool: a `Request` on stdin, a `Reply` on stdout."""

import sys
import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from importlib import import_module
from typing import Any

import msgspec

from px0.errors import InvalidError, Px0Error
from px0.store import Store
from px0.tools import registry, results
from px0.tools.protocol import MOST_CACHED, Page, Reply, Request, Visit


def _run(request: Request, visit: Visit) -> Any:
    if request.server:
        from px0.extras import require

        require("mcp")
        from px0.tools import mcp_client

        return mcp_client.ask(request.server, request)
    tool = registry.BUILT_IN[request.tool]
    args, problems = registry.read_args(tool, request.args)
    if problems:
        raise InvalidError("; ".join(f"args.{p.key}".rstrip(".") + f": {p.message}" for p in problems))
    module, _, name = tool.function.partition(":")
    return getattr(import_module(f"px0.tools.{module}"), name)(args, visit)


def _unpack(cache: str | None) -> dict[str, Page]:
    with suppress(ValueError, zlib.error, msgspec.DecodeError):
        return msgspec.json.decode(zlib.decompress(b64decode(cache or "")), type=dict[str, Page])
    return {}


def _pack(pages: dict[str, Page]) -> str | None:
    packed = b64encode(zlib.compress(msgspec.json.encode(pages))).decode()
    return packed if pages and len(packed) <= MOST_CACHED else None


def main() -> None:
    store, _ = Store.from_argv()
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=Request)
    visit = Visit(str(store.state), request.declared, _unpack(request.cache))
    try:
        result = msgspec.json.encode(_run(request, visit))
        results.check_size(len(result))
        reply = Reply(result=msgspec.Raw(result), cache=_pack(visit.pages), wait=visit.wait)
    except Px0Error as error:
        reply = Reply(error=str(error), exit_code=error.exit_code, wait=visit.wait)
    sys.stdout.buffer.write(msgspec.json.encode(reply))


if __name__ == "__main__":
    main()
