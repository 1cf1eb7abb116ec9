"""The secrets that a source may echo: its workflow's, and those written in tools/."""

from contextlib import suppress

from px0.config import Config
from px0.errors import Px0Error
from px0.masking import Masker
from px0.store import Store
from px0.tools import registry
from px0.workflow.model import Workflow
from px0.workflow.secrets import masker_for
from px0.yamlfile.sources import decode, read_sources


def masker_for_tools(store: Store, config: Config, workflow: Workflow | None) -> Masker:
    texts = []
    for path in registry.files(store).values():
        with suppress(Px0Error):
            texts += [decode(source) for _, source in read_sources(path, path.name)]
    return masker_for(store, config, workflow, texts).in_every_spelling()
