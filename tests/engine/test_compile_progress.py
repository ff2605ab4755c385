import numba
from numba.core import event

from surefix.engine import compile_progress


def test_only_the_engines_kernels_are_reported(caplog, monkeypatch):
    listener = compile_progress.CompileListener()
    monkeypatch.setattr(compile_progress, "_REPORT_INTERVAL_S", 0)

    def kernel():
        return 1

    with event.install_listener("numba:compile", listener):
        numba.njit(kernel)()
        assert caplog.messages == []
        kernel.__module__ = "surefix.engine.example"
        numba.njit(kernel)()
    assert any(message.startswith("Compiling the engine for") for message in caplog.messages)
    assert "Compiling the engine: function 1 is done." in caplog.messages
