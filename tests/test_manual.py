"""The manual holds together: its links lead somewhere, and the README lists every page."""

import re

import pytest

import boxless
from boxless.core.installation import WORKFLOW_ROOT as ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_to_one_heading(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(p.name, name) for p, name in links(page) if name and anchors(p).count(name) != 1] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links(PAGES[0])} == set()


def test_the_pages_that_code_names_exist():
    files = [ROOT / "config.yaml", ROOT / "Snakefile", *(ROOT / "src").rglob("*.py")]
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", file.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []


def test_the_files_that_pages_name_exist():
    folders = "benchmarks|envs|examples|profiles/slurm|src|tests"
    pages = [page for page in PAGES if page.name != "stages.md"]  # its reader writes new files
    named = {n for page in pages for n in re.findall(rf"`((?:{folders})/[\w./-]+)`", prose(page))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_api_reference_has_each_public_name():
    page = (ROOT / "docs/python-api.md").read_text()
    assert set(re.findall(r"^::: boxless\.(\w+)$", page, re.MULTILINE)) == set(boxless.__all__)
