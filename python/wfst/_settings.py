"""What the command line's common flags set."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from . import _native
from ._errors import ArgumentError

MOST_THREADS = 1024


class Settings(NamedTuple):
    """The native module reads these fields by their names."""

    semiring: str | None = None
    exact: bool = False
    tokens: str | None = None
    threads: int | None = None
    limits: tuple[tuple[str, float], ...] = ()


_IN_FORCE: ContextVar[Settings | None] = ContextVar("wfst.settings", default=None)

current = _IN_FORCE.get


@contextmanager
def settings(
    *,
    semiring: str | None = None,
    exact: bool | None = None,
    tokens: str | None = None,
    threads: int | None = None,
    limits: Mapping[str, float] | None = None,
) -> Iterator[None]:
    """Changes the settings of this thread inside a `with` block. What is left out stays as it is.

    `semiring`, `exact` and `tokens` apply to the machines that are made in the block. `threads` is the number for each
    call, and `limits` maps the names of limits to sizes, as in `dict(states=5e8)`.
    """
    outer = current() or Settings()
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise ArgumentError(f"`threads` must be from 1 to {MOST_THREADS}, not {threads}")
    for name, size in (limits or {}).items():
        if not size >= 1:
            raise ArgumentError(f"the limit `{name}` must be at least 1, not {size}")
    inner = Settings(
        semiring=semiring or outer.semiring,
        exact=outer.exact if exact is None else exact,
        tokens=tokens or outer.tokens,
        threads=threads or outer.threads,
        limits=outer.limits + tuple((limits or {}).items()),
    )
    token = _IN_FORCE.set(inner)
    try:
        # An unknown name fails here, and not at some later call.
        _native.eval("")
        yield
    finally:
        _IN_FORCE.reset(token)
