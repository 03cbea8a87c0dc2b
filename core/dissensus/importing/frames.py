"""A pandas DataFrame as a file to import, so that it meets the same guesses and checks."""

from typing import Any

import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.importing.values import as_cell

NAME = "the DataFrame"


def to_parquet(frame: pd.DataFrame) -> bytes:
    """The frame with every cell as text. Its index becomes columns, unless it only counts rows."""
    if frame.empty:
        raise DissensusError("The DataFrame is empty.")
    unnamed = not any(frame.index.names)
    if not (unnamed and pd.api.types.is_integer_dtype(frame.index)):
        kept = [name for name in frame.index.names if name is None or name not in frame.columns]
        frame = frame.reset_index(kept if len(kept) < frame.index.nlevels else None)
    headings = [
        " ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    if repeated := [name for name in headings if headings.count(name) > 1]:
        raise DissensusError(f'The DataFrame has more than one column called "{repeated[0]}".')
    columns = (_as_text(cells).array for _, cells in frame.items())
    return pd.DataFrame(dict(zip(headings, columns, strict=True))).to_parquet(index=False)


def category_orders(frame: object) -> dict[str, list[str]]:
    """For each of a frame's ordered categoricals, its values from low to high."""
    kinds = frame.dtypes.items() if isinstance(frame, pd.DataFrame) else ()
    return {
        str(name): _as_text(kind.categories.to_series()).tolist()
        for name, kind in kinds
        if isinstance(kind, pd.CategoricalDtype) and kind.ordered
    }


def _as_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype == object:
        return cells.astype(object).map(_cell, na_action="ignore").astype("str")
    if pd.api.types.is_float_dtype(cells):  # whole numbers become floats when a column has gaps
        return cells.astype("str").str.removesuffix(".0")
    return cells.astype("str")


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple | dict | np.ndarray):
        return as_cell(pd.Series([value]).to_json(orient="values", force_ascii=False)[1:-1])
    return as_cell(str(value).removesuffix(".0") if isinstance(value, float) else str(value))
