"""The manual stays in step with the program."""

import re

from px0.workflow import loading
from px0.workflow.model import Action
from tests.support.reference import DOCS, pages

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_reference_tables_are_current():
    assert [path.name for path, text in pages() if path.read_text() != text] == [], "run `make generated`"


def test_every_workflow_in_the_manual_is_valid():
    blocks = [block for page in PAGES for block in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())]
    workflows = [block for block in blocks if re.search(rf"(?m)^({'|'.join(Action)}):", block)]
    workflows = [block for block in workflows if not re.match(r"# (config|templates/)", block)]
    assert len(workflows) > 5
    for block in workflows:
        loading.parse([(block, block.encode())]).valid()


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
