"""Holding IPOPT's linear algebra to one thread, so that every run adds up in the same order."""

from functools import cache
from typing import Any

import threadpoolctl


class _CasadiBlas(threadpoolctl.OpenBLASController):
    """CasADi's wheel gives its OpenBLAS a name that threadpoolctl does not look for."""

    filename_prefixes = ("libcasadi-tp-openblas",)


threadpoolctl.register(_CasadiBlas)


@cache
def _libraries(route: str) -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


def one_thread(route: str) -> Any:
    """The context for a run. The route's libraries must have been loaded."""
    return _libraries(route).limit(limits=1)
