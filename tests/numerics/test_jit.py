import sys

import numba
import pytest
from numba.core import event

from fcesqp_model._numerics.jit import _CompileNotice


@pytest.mark.parametrize(
    ("module", "terminal", "lines"),
    [("fcesqp_model.x", True, 1), ("fcesqp_model.x", False, 0), ("their_code", True, 0)],
)
def test_compiling_our_kernels_is_announced_once_on_a_terminal(
    module, terminal, lines, capsys, monkeypatch
):
    def double(x):
        return 2 * x

    double.__module__ = module
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setitem(event._registered, "numba:compile", [_CompileNotice()])
    compiled = numba.njit(double)
    assert (compiled(1), compiled(0.25)) == (2, 0.5)
    assert capsys.readouterr().err.count("compiling") == lines
