"""A stand-in for agent programs. Installed under a built-in agent's name, it prints that agent's JSON.

Like the real ones, it finds a session only from the folder in which that session began.
"""

import json
import os
import shlex
import signal
import sys
from pathlib import Path


class StandIn:
    """`StandIn(home, answer="Hi")` is the store's `claude`. Any other name also gets a profile."""

    def __init__(self, home, name="claude", **behaviour):
        self.folder = home.root / "stand-ins" / name
        self.program = home.root / "bin" / name
        self.folder.mkdir(parents=True)
        self.program.parent.mkdir(exist_ok=True)
        launch = shlex.join([sys.executable, "-IS", __file__, str(self.folder)])
        self.program.write_text(f'#!/bin/sh\nexec {launch} "$@"\n')
        self.program.chmod(0o755)
        if str(self.program.parent) not in home.env["PATH"]:
            # The `home` fixture restores this process's PATH.
            os.environ["PATH"] = home.env["PATH"] = f"{self.program.parent}:{home.env['PATH']}"
        if name not in _PRINTERS:
            home.write(f"agents/{name}.yaml", f"command: [{name}]\n")
        self.will(**behaviour)

    def will(self, answer="Done.", *, error=None, exit_code=0, cost=0.0, denied=(), hang=False):
        behaviour = {"answer": answer, "error": error, "exit_code": exit_code, "cost": cost}
        (self.folder / "behaviour").write_text(json.dumps(behaviour | {"denied": denied, "hang": hang}))

    def forget_sessions(self):
        (self.folder / "sessions").unlink()

    @property
    def calls(self):
        """Of each: argv, stdin, cwd, env, umask, the text of files named in argv, and the session's turn."""
        log = self.folder / "calls"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    @property
    def prompt(self):
        return self.calls[-1]["stdin"]


def _claude(will, session, spent):
    yield {
        "type": "result",
        "subtype": "success",
        "is_error": bool(will["error"]),
        "result": will["error"] or will["answer"],
        "session_id": session,
        "total_cost_usd": spent,
        "permission_denials": [{"tool_name": tool, "tool_input": {}} for tool in will["denied"]],
    }


def _codex(will, session, _spent):
    yield {"type": "thread.started", "thread_id": session}
    yield {"type": "error", "message": "Reconnecting... 1/5"}
    for text in ("Let me look.", will["answer"]):
        yield {"type": "item.completed", "item": {"id": "i", "type": "agent_message", "text": text}}
    if will["error"]:
        yield {"type": "turn.failed", "error": {"message": will["error"]}}
    else:
        yield {"type": "turn.completed", "usage": {}}


def _gemini(will, session, _spent):
    tools = {tool: {"decisions": {"reject": 1}} for tool in will["denied"]}
    if will["error"]:
        yield {"session_id": session, "error": {"type": "Error", "message": will["error"]}}
    else:
        yield {"session_id": session, "response": will["answer"], "stats": {"tools": {"byName": tools}}}


def _opencode(will, session, _spent):
    refusal = {"status": "error", "error": "The user rejected permission to use this tool."}
    for tool in will["denied"]:
        yield {"type": "tool_use", "sessionID": session, "part": {"tool": tool, "state": refusal}}
    for text in ("Let me look.", will["answer"]):
        yield {"type": "step_start", "sessionID": session, "part": {}}
        yield {"type": "text", "sessionID": session, "part": {"text": text}}
        yield {"type": "step_finish", "sessionID": session, "part": {"cost": will["cost"] / 2}}
    if will["error"]:
        yield {"type": "error", "sessionID": session, "error": {"data": {"message": will["error"]}}}


_PRINTERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode}


def _take_turn(folder, argv, cost):
    file = folder / "sessions"
    sessions = json.loads(file.read_text()) if file.exists() else {}
    asked = [argv[at + 1] for at, word in enumerate(argv) if word in ("--resume", "resume", "--session")]
    if asked and sessions.get(asked[0], {}).get("cwd") != os.getcwd():
        sys.exit(f"No conversation found with session ID: {asked[0]}")
    name = asked[0] if asked else os.urandom(8).hex()
    session = sessions.setdefault(name, {"cwd": os.getcwd(), "turn": 0, "spent": 0})
    session.update(turn=session["turn"] + 1, spent=session["spent"] + cost)
    file.write_text(json.dumps(sessions))
    return name, session


def main():
    folder, argv = Path(sys.argv[1]), sys.argv[2:]
    will = json.loads((folder / "behaviour").read_text())
    name, session = _take_turn(folder, argv, will["cost"])
    call = {
        "argv": argv,
        "stdin": sys.stdin.buffer.read().decode(),
        "cwd": os.getcwd(),
        "env": dict(os.environ),
        "umask": os.umask(0o22),
        "files": [Path(word).read_text() for word in argv if word.endswith(".md") and os.path.isfile(word)],
        "turn": session["turn"],
    }
    with open(folder / "calls", "a") as log:
        print(json.dumps(call), file=log)
    if folder.name in _PRINTERS:
        for event in _PRINTERS[folder.name](will, name, session["spent"]):
            print(json.dumps(event, indent=2 if folder.name == "gemini" else None), flush=True)
    else:
        print(will["error"] or will["answer"], file=sys.stderr if will["error"] else sys.stdout, flush=True)
    if will["hang"]:
        signal.pause()
    sys.exit(will["exit_code"])


if __name__ == "__main__":
    main()
