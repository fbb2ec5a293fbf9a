"""Where the built-in configuration lives, and which studies it holds."""

import difflib
from collections.abc import Iterable
from pathlib import Path

import yaml

# A wheel carries conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def choices(group: str, folders: Iterable[Path] = ()) -> dict[str, Path]:
    """The files of a config group by name. Those in `folders` win over the built-in ones."""
    return {
        file.stem: file
        for folder in (CONF, *folders)
        for file in sorted((folder / group).glob("*.yaml"))
    }


def descriptions() -> dict[str, str]:
    """Each built-in study's one line."""
    return {
        name: yaml.safe_load(file.read_bytes()).get("description", "")
        for name, file in choices("study").items()
    }


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """The message for a name that is not among the valid ones."""
    valid = list(valid)
    close = difflib.get_close_matches(name, valid, n=1)
    close = [choice for choice in valid if choice.lower() == name.lower()] or close
    guess = f" Did you mean '{close[0]}'?" if close else ""
    return f"Unknown {what} '{name}'.{guess} Choose from: {', '.join(valid)}."
