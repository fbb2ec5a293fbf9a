"""`sdpstudy init`: copy an example study, the Slurm script and the notebooks into a folder."""

import argparse
import shlex
import shutil
from pathlib import Path

from sdpstudy.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# What to copy, and the folder that it goes to. A wheel carries these inside the package.
_STARTERS = {
    "workflows/peng_wei/peng_wei.*": "",
    "slurm/launch.sh": "slurm",
    "analysis/*.ipynb": "analysis",
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="sdpstudy init",
        description="Copy out an example study, slurm/launch.sh and the notebooks. "
        "Files that already exist are kept.",
    )
    parser.add_argument("folder", nargs="?", default=".", help="made if needed; by default, here")
    folder = Path(parser.parse_args(argv).folder).expanduser()

    root = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent
    for pattern, subfolder in _STARTERS.items():
        for source in sorted(root.glob(pattern)):
            target = folder / subfolder / source.name
            if target.exists() or target.is_symlink():
                print(f"kept   {target}")
                continue
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            except OSError as error:
                raise InputError(
                    f"Cannot write {target}: {error.strerror}. Choose another folder."
                ) from None
            print(f"wrote  {target}")
    study = shlex.quote(f"+study={folder / 'peng_wei.yaml'}")
    print(f"\nNext:\n  python -m sdpstudy check {study}\n  python -m sdpstudy {study}")
    return 0
