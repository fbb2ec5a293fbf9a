"""The zarr store of a study: reading it, checking it, and laying it out."""

import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import zarr
from zarr.codecs import ZstdCodec

from sdpstudy.errors import InputError
from sdpstudy.model import Output
from sdpstudy.study.files import beside
from sdpstudy.study.layout import BOOKKEEPING, Layout, Status, is_done

if TYPE_CHECKING:
    import xarray

FORMAT_VERSION = 1

# Every chunk is written, even an empty one, so a missing file is damage and not a gap.
_ARRAY_CONFIG = {"array.write_empty_chunks": True}
_BOOKKEEPING_TYPES: dict[str, tuple[Any, Any, str]] = {
    "status": ("int8", 0, "0 not run, 1 done, 2 done but not converged, 3 failed, 4 skipped"),
    "output_set": ("int16", 0, "index into the attribute output_sets"),
    "traceback": (str, "", "why the trial failed"),
}


@dataclass(frozen=True)
class Store:
    path: Path
    group: zarr.Group
    layout: Layout

    @classmethod
    def open(cls, path: Path, mode: Any = "r") -> "Store":
        if not path.exists() and beside(path, "previous").exists():
            path = beside(path, "previous")  # a writer is swapping folders, or died doing so
        _check_format(path)
        group = zarr.open_group(path, mode=mode)
        attrs: dict[str, Any] = dict(group.attrs)
        outputs = {}
        for name in json.loads(attrs["outputs"]):
            array: Any = group[name]
            dims = array.metadata.dimension_names
            described = {key: array.attrs.get(key) for key in ("long_name", "better", "kind")}
            outputs[name] = Output(name, dims=dims[dims.index("trial") + 1 :], **described)

        def values(name: str) -> list[Any]:
            return np.atleast_1d(_read(path, group, name)).tolist()

        axes = {name: values(name) for name in json.loads(attrs["parameters"])}
        labels = {dim: values(dim) for dim in json.loads(attrs["labels"])}
        return cls(path, group, Layout(axes, len(values("trial")), outputs, labels))

    def attribute(self, name: str) -> Any:
        """A structured attribute."""
        return json.loads(str(self.group.attrs[name]))

    def read(self, name: str) -> np.ndarray:
        return _read(self.path, self.group, name)

    def part(self, name: str, cells: np.ndarray, trials: int) -> np.ndarray:
        """The first trials of some cells, end to end."""
        return self.layout.by_cell(self.read(name))[cells, :trials].ravel()

    def write(self, name: str, cells: np.ndarray, trials: np.ndarray, values: np.ndarray) -> None:
        """Set one variable for the given trials, which run along the first axis of `values`."""
        *varied, _ = self.layout.sizes.values()
        index = [*(np.unravel_index(cells, varied) if varied else ()), trials]
        rows, *labels = np.ix_(*map(np.arange, values.shape))
        with zarr.config.set(_ARRAY_CONFIG):
            array: Any = self.group[name]
        array.vindex[tuple(np.broadcast_arrays(*(i[rows] for i in index), *labels))] = values

    def dataset(self) -> "xarray.Dataset":
        import xarray

        layout = self.layout
        # Writers set the values first, so whatever this status calls done is there to be read.
        status = self.read("status")
        unfinished = ~is_done(status)
        variables = {"status": (list(layout.sizes), status, dict(self.group["status"].attrs))}
        for name in layout.outputs:
            values = self.read(name)
            values[unfinished] = np.nan
            variables[name] = (list(layout.sizes_of(name)), values, dict(self.group[name].attrs))
        attrs = {key: value for key, value in self.group.attrs.items() if key != "coordinates"}
        return xarray.Dataset(variables, _coordinates(layout), attrs)


def open_results(path: str | Path) -> "xarray.Dataset":
    """Load a store, also while a run writes to it. Outputs are NaN unless the trial is done."""
    return consistently(Path(path).expanduser(), Store.dataset)


def consistently(path: Path, read: Callable[[Store], Any]) -> Any:
    """Read a store, and start again if a run replaced it with a larger one meanwhile."""

    def identity() -> int | None:
        try:
            return path.stat().st_ino
        except OSError:
            return None

    while True:
        before = identity()
        try:
            result = read(Store.open(path))
        except Exception:
            if identity() == before:
                raise
        else:
            if identity() == before:
                return result


def requested(results: "xarray.Dataset") -> "xarray.Dataset":
    """The part of a store that the last run asked for."""
    asked = json.loads(results.attrs["requested"])
    selection = {
        name: values if len(values) > 1 else values[0]
        for name, values in asked["grid"].items()
        if name in results.dims
    }
    if any(np.size(values) < results.sizes[name] for name, values in selection.items()):
        results = results.sel(selection)
    return results.isel(trial=slice(asked["trials"]))


def create(
    path: Path, layout: Layout, attrs: Mapping[str, Any], fill: Callable[[str, np.ndarray], None]
) -> None:
    """Write a whole store. `fill` is given each variable, empty, to put earlier results in."""
    scalars = [name for name in layout.axes if name not in layout.sizes]
    structure = {
        "format_version": FORMAT_VERSION,
        "parameters": json.dumps(list(layout.axes)),
        "outputs": json.dumps(list(layout.outputs)),
        "labels": json.dumps(list(layout.labels)),
        "coordinates": " ".join(scalars),  # how xarray knows a scalar for a coordinate
    }
    group = zarr.create_group(path, attributes={**attrs, **structure})

    def add(name: str, values: np.ndarray, dtype: Any, **options: Any) -> None:
        with zarr.config.set(_ARRAY_CONFIG):
            codec = ZstdCodec(level=1, checksum=True)
            array = group.create_array(
                name, shape=values.shape, dtype=dtype, compressors=codec, **options
            )
        array[...] = values

    for name, values in _coordinates(layout).items():
        dtype: Any = str if values.dtype == object else values.dtype
        add(name, values, dtype, dimension_names=[name] * values.ndim, chunks=values.shape)
    for name in (*layout.outputs, *BOOKKEEPING):
        if name in BOOKKEEPING:
            dtype, empty, long_name = _BOOKKEEPING_TYPES[name]
            described = {"long_name": long_name, "kind": "diagnostic"}
        else:
            output = layout.outputs[name]
            dtype, empty = "float64", np.nan
            described = {"long_name": output.long_name, "kind": output.kind}
            described |= {"better": output.better} if output.better else {}
        sizes = layout.sizes_of(name)
        values = np.full(list(sizes.values()), empty, "T" if dtype is str else dtype)
        fill(name, layout.by_cell(values))
        options = {"chunks": layout.chunks_of(name), "dimension_names": list(sizes)}
        add(name, values, dtype, fill_value=empty, attributes=described, **options)
    with warnings.catch_warnings():
        # Without it xarray warns on every opening, which is worse.
        warnings.filterwarnings("ignore", "Consolidated metadata")
        zarr.consolidate_metadata(path)


def count(status: np.ndarray) -> dict[Status, int]:
    return {code: int(np.count_nonzero(status == code)) for code in Status}


def _coordinates(layout: Layout) -> dict[str, np.ndarray]:
    coordinates = {}
    for name, values in (layout.axes | layout.labels).items():
        # Fixed-width strings would cut short a longer label that arrives later.
        array = np.array(values, dtype=object if isinstance(values[0], str) else None)
        is_scalar = name in layout.axes and len(values) == 1
        coordinates[name] = array.reshape(()) if is_scalar else array
    return coordinates | {"trial": np.arange(layout.trials)}


def _check_format(path: Path) -> None:
    if not path.exists():
        guess = f" Did you mean {path}.zarr?" if Path(f"{path}.zarr").is_dir() else ""
        raise InputError(f"There is no store at {path}.{guess}")
    try:
        attrs = json.loads((path / "zarr.json").read_bytes())["attributes"]
        version, _ = attrs["format_version"], attrs["model_name"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        if (path / "status").is_dir() and (path / "output_set").is_dir():
            raise _damaged(path, "zarr.json", error) from None
        raise InputError(
            f"{path} is not an sdpstudy store, and was left as it is. Give another path."
        ) from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has store format {version}, and this sdpstudy reads format {FORMAT_VERSION}. "
            "Upgrade sdpstudy. The store was left as it is."
        )


def _read(path: Path, group: zarr.Group, name: str) -> np.ndarray:
    try:
        array: Any = group[name]
        for chunk in np.ndindex(array.cdata_shape if array.ndim else ()):
            (path / name / array.metadata.encode_chunk_key(chunk)).stat()
        return np.asarray(array[...])
    except (OSError, ValueError, RuntimeError, KeyError) as error:
        raise _damaged(path, name, error) from None


def _damaged(path: Path, name: str, error: Exception) -> InputError:
    return InputError(
        f"{path} is damaged: '{name}' cannot be read ({error}). Nothing was changed. Restore "
        f"{path / name} from a backup, or run the study again with another store=."
    )
