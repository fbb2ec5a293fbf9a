"""The user's own code: importing it, telling when it has changed, and sending it to workers."""

import functools
import hashlib
import importlib
import io
import re
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

from sdpstudy.errors import InputError
from sdpstudy.model import Model
from sdpstudy.study.catalog import unknown

_PACKAGE = Path(__file__).parents[1]
# The files that a study has imported, and when.
_imported: dict[str, tuple[Path, float]] = {}


def import_model(target: str, folders: Sequence[Path] = ()) -> type[Model]:
    """The class that `module.Class` names. A module in `folders` is read again if it changed."""
    name, _, class_name = target.rpartition(".")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"model._target_ must look like my_file.MyModel, not '{target}'.")
    for folder in map(str, reversed(folders)):
        sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    own = next((file for folder in folders if (file := folder / f"{name}.py").is_file()), None)
    if own and name in _imported:
        file, when = _imported[name]
        if file != own or own.stat().st_mtime > when:
            sys.modules.pop(name, None)

    is_new = name not in sys.modules
    module = _import(name)
    loaded = getattr(module, "__file__", None) or "Python itself"
    if own and Path(loaded).resolve() != own.resolve():
        raise InputError(f"Rename {own}: the module name is already taken by {loaded}.")
    if own and is_new:
        _imported[name] = own, time.time()
    if not hasattr(module, class_name):
        classes = [key for key, value in vars(module).items() if is_model(value)]
        raise InputError(unknown(f"class in {name}", class_name, classes))
    return getattr(module, class_name)


def is_model(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Model)


def _import(name: str) -> ModuleType:
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            raise InputError(
                f"model._target_: there is no module {name}. Put {name}.py beside the study file."
            ) from None
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames[1:] if "importlib" not in frame.filename]
        shown = traceback.format_list(own[:1]) + traceback.format_exception_only(error)
        raise InputError(f"Importing {name} failed:\n{''.join(shown).rstrip()}") from error


def source_digest(model: type[Model]) -> str | None:
    """A digest of sdpstudy and of the model's package or folder, if the files are what runs.

    They may not be for a notebook, or for a file that was edited after this process began.
    """
    import psutil

    file = _top_file(model)
    if file is None:
        return None
    own = file.parent.rglob("*.py") if file.stem == "__init__" else file.parent.glob("*.py")
    started = psutil.Process().create_time()
    digest = hashlib.sha256(_package_digest_at_first_use() + model.__qualname__.encode())
    for source in sorted(path for path in own if path.is_file() and _PACKAGE not in path.parents):
        if source.stat().st_mtime > started:
            return None
        digest.update(source.read_bytes())
    return digest.hexdigest()


def package_digest() -> bytes:
    """A digest of the files of sdpstudy that a trial may run, as they are now."""
    parts = ("sdp", "theory", "problems", "graphs", ".")
    files = [file for part in parts for file in sorted((_PACKAGE / part).glob("*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()


_package_digest_at_first_use = functools.cache(package_digest)


def pickle_with_code(value: Any, model: type[Model]) -> bytes:
    """Pickle `value` together with the user's code as this process has it.

    Workers then need no copy of the file, and editing it during a run changes nothing. What
    cannot travel so, such as a module that holds a lock, they import.
    """
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            # Caches would be pickled by name, or hold a lock.
            if isinstance(obj, functools._lru_cache_wrapper):
                by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
                if obj.__module__ in by_value:
                    return _cached, (obj.__wrapped__, obj.cache_parameters())
            if isinstance(obj, functools.cached_property):
                return functools.cached_property, (obj.func,), {"attrname": obj.attrname}
            return super().reducer_override(obj)

    def dumps() -> bytes:
        buffer = io.BytesIO()
        Pickler(buffer).dump(value)
        return buffer.getvalue()

    with ExitStack() as stack:
        for module in _own_modules(model):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return dumps()
        except Exception:
            stack.close()
            return dumps()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _top_file(model: type[Model]) -> Path | None:
    top = sys.modules.get(model.__module__.partition(".")[0])
    file = getattr(top, "__file__", None)
    return Path(file) if file else None


def _own_modules(model: type[Model]) -> list[ModuleType]:
    """The model's module and those beside it, unless they are part of an installed package."""
    home = getattr(sys.modules.get(model.__module__), "__file__", None)
    folder = Path(home).parent if home else Path.cwd()
    if _PACKAGE in (folder, *folder.parents) or "site-packages" in folder.parts:
        return []
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and name == vars(module).get("__name__")
        if str(file := vars(module).get("__file__")).endswith(".py") and Path(file).parent == folder  # type: ignore[arg-type]
    ]
