"""One call, as `driver/foreign/gt4py_builds.cpp` describes it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class UnsuitedCallError(Exception):
    """The call is beyond what we can describe, which is no fault of the back end."""


@dataclass(frozen=True)
class Request:
    """Keys of `arrays` are the stencil's names, and those of `parameters` the program's, as in `q.v`."""

    backend: str  # As given to --against.
    device: str  # cpu, cuda or hip.
    architecture: str
    program: str
    file: str
    root: str  # The folder of --gt4py.
    precision: str
    recording: str  # The file of a recorded call, which then says more.
    recordings: str  # The folder of --recording.
    nlev: int
    counts: dict[str, int]
    arrays: dict[str, Json]  # Each with `type`, `elements`, `table`, and the `levels` and `valid_levels` as ranges.
    parameters: dict[str, Json]  # Each with the stencil's `name`, and a scalar with its `value`.
    tables: dict[str, str]  # The names of their files, or nothing where shared memory holds them.
    folder: Path  # Where those lie.

    @classmethod
    def read(cls, path: Path) -> "Request":
        """Returns the request in a file."""
        return cls(**json.loads(path.read_bytes()), folder=path.parent)

    @cached_property
    def recorded(self) -> Json:
        """The recorded call, or nothing."""
        return json.loads(Path(self.recording).read_bytes()) if self.recording else {}

    @property
    def is_built_in(self) -> bool:
        """Whether the back end is one of our two words."""
        return ":" not in self.backend
