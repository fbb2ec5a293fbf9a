"""The manual's commands and code, run page by page in an empty folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_a_page_works_as_typed(page, tmp_path):
    (tmp_path / "workflows").symlink_to(ROOT / "workflows")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # zsh is the stricter shell: it refuses unquoted brackets.
    shell = [shutil.which("zsh") or "bash", "-e", "-c"]
    program = ""
    for language, text in blocks(page):
        if "-m venv" in text:  # installation has a test of its own
            continue
        if language == "python":
            program += text  # later blocks use the names of earlier ones
        finished = subprocess.run(
            [sys.executable, "-c", program] if language == "python" else [*shell, text],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, f"{text}\n{finished.stdout}\n{finished.stderr}"
        assert "Warning" not in finished.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_ci_runs_the_readmes_test_command():
    (command,) = [
        line for _, text in blocks(PAGES[0]) for line in text.splitlines() if "pytest" in line
    ]
    assert command in (ROOT / ".ci" / "run").read_text()
