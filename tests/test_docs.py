"""Runs each page's commands and code, in order, in a folder that holds a copy of examples/.

A comment on the line before a block changes that: `file: NAME` writes the block to that file, and
`not run: REASON` skips it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent
PAGES = [REPO / "README.md", REPO / "CONTRIBUTING.md", *sorted(REPO.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

BLOCK = re.compile(r"^(?:<!-- (file|not run): ([^\n]*?) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)


def as_script(text):
    """One program, so that a page's Python blocks share their names."""
    lines = ["import pathlib as _pathlib, subprocess as _subprocess"]
    for mark, name, language, body in BLOCK.findall(text):
        if mark == "file":
            lines.append(f"_pathlib.Path({name!r}).parent.mkdir(parents=True, exist_ok=True)")
            lines.append(f"_pathlib.Path({name!r}).write_text({body!r}, 'utf-8')")
        elif not mark and language == "python":
            lines.append(f"exec(compile({body!r}, 'block', 'exec'))")
        elif not mark and language == "console":
            commands = re.findall(r"^\$ (.*)", body.replace("\\\n", " "), re.M)
            lines += [f"_subprocess.run({line!r}, shell=True, check=True)" for line in commands]
    return lines[1:] and "\n".join(lines)


@pytest.mark.skipif(os.name == "nt", reason="the commands are written for a POSIX shell")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if as_script(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_commands_and_code_run(request, page):
    if page != PAGES[0]:
        request.getfixturevalue("slow")
    shutil.copytree(REPO / "examples", "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", as_script(page.read_text("utf-8"))],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    for command in ("experiment", "plan") if page == PAGES[0] else ():
        assert shown_in_readme(command)[1] in done.stdout


def shown_in_readme(command):
    readme = PAGES[0].read_text("utf-8")
    return re.search(rf"^\$ satisfice ({command} .*?)\n(.*?)^```", readme, re.M | re.S).groups()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []


@pytest.mark.parametrize("command", ["experiment", "plan"])
def test_the_readme_shows_what_is_printed(slow, cli, command):
    line, shown = shown_in_readme(command)
    shutil.copytree(REPO / "examples", "examples")
    assert shown
    assert cli(*line.split()).stdout.startswith(shown)
