import os
from typing import Any

import numpy.typing as npt

_Port = tuple[str, str, tuple[int | str | None, ...], bool, bool]

class Error(RuntimeError): ...

class Session:
    def __init__(
        self,
        path: str | os.PathLike[str],
        threads: int,
        memory_limit: int,
        seed: int,
        packed_cache: str | os.PathLike[str] | None,
        delegate_options: list[tuple[str, str]],
        /,
    ) -> None: ...
    def signatures(
        self,
    ) -> list[tuple[str, list[_Port], list[_Port], dict[str, tuple[int, int | None]]]]: ...
    def run(
        self, method: int, inputs: list[Any], is_main_thread: bool, /
    ) -> list[npt.NDArray[Any]]: ...
    def fallback_reason(self) -> str: ...
    def reset(self) -> None: ...
    def cancel(self) -> None: ...
