"""The agents that prompts go to."""

import msgspec
from litestar import delete, get, post
from litestar.params import FromPath, FromQuery, JSONBody

from px0.actions.agents.profiles import Format
from px0.ops import agents
from px0.ops.access import Access
from px0.ops.agents import AgentRow
from px0.web.api.endpoint import Most, Offset, endpoint
from px0.web.api.paging import page_of


class NewAgent(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    command: list[str]
    setup: str | None = None
    form: Format = msgspec.field(default=Format.TEXT, name="format")
    resume: list[str] = msgspec.field(default_factory=list)
    pass_env: list[str] = msgspec.field(default_factory=list)


class RemovedAgent(msgspec.Struct):
    file: str


@endpoint(get, "/agents")
def list_agents(access: Access, limit: Most = None, offset: Offset = 0) -> list[AgentRow]:
    """Those built in, and those in agents/."""
    return page_of(agents.list_agents(access), limit, offset)


@endpoint(post, "/agents", 201)
def add_agent(access: Access, data: JSONBody[NewAgent]) -> AgentRow:
    """Write agents/NAME.yaml. It never replaces an agent, whose command is only shown masked."""
    return agents.add(access, **msgspec.structs.asdict(data))


@endpoint(delete, "/agents/{name:str}")
def remove_agent(access: Access, name: FromPath[str], force: FromQuery[bool] = False) -> RemovedAgent:
    """Without `force`, refused while anything names it."""
    return RemovedAgent(agents.remove(access, name, force=force))


@endpoint(post, "/agents/{name:str}/default")
def set_default_agent(access: Access, name: FromPath[str]) -> AgentRow:
    """Make it the agent of prompts that name none."""
    return agents.set_default(access, name)
