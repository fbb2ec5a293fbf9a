"""The package works outside the checkout, and its imports flow one way."""

import ast
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"errors", "streams", "model", "compiled", "theory.statements"}
MAY_IMPORT = {
    "sdp": set(),
    "theory": {"sdp"},
    "problems": {"sdp", "theory", "graphs.read"},
    "graphs": {"sdp", "problems"},
    "study": {"analysis"},
    "analysis": {"theory", "problems", "study.layout"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_flow_one_way(package):
    allowed = tuple(f"sdpstudy.{name}." for name in {package, *BASE, *MAY_IMPORT[package]})
    for path in (ROOT / "sdpstudy" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sdpstudy"):
                for name in node.names:
                    assert f"{node.module}.{name.name}.".startswith(allowed), path


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_a_study_runs_from_an_install(route, tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    if route == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    source = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT)
        (source,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "env")
    python = tmp_path / "env" / "bin" / "python"
    run(python, "-m", "pip", "install", "-q", "--no-deps", source)
    # Borrow the dependencies. A folder named in a .pth file does not bring its editable installs.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    assert str(packages) in run(python, "-c", "import sdpstudy; print(sdpstudy.__file__)")
    command = python.with_name("sdpstudy")
    printed = run(command, "+study=ssbm", "grid.n=20", "grid.delta=1", "trials=2")
    assert "Report:" in printed
    run(command, "init", "mine")
    assert (tmp_path / "mine" / "slurm" / "launch.sh").is_file()
