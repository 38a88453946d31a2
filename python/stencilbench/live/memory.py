"""Where an array lies, on the host or on a GPU, and what a table holds."""

from typing import Any

import numpy as np
import xxhash


def address_of(array: Any) -> int:
    """Returns where an array's first value lies."""
    interface = getattr(array, "__array_interface__", None) or array.__cuda_array_interface__
    return int(interface["data"][0])


def owner_of(array: Any) -> Any:
    """Returns the array of which this one is a view, or itself."""
    while isinstance(array.base, np.ndarray | type(array)):
        array = array.base
    return array


def digest_of_table(table: Any) -> int:
    """Hashes a connectivity's entries."""
    return xxhash.xxh3_128_intdigest(table.asnumpy().ravel("K"))
