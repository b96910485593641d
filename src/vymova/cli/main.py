"""The process around a command: its streams, its messages and its exit."""

from __future__ import annotations

import gc
import io
import logging
import os
import signal
import sys

from vymova.errors import VymovaError

_INTERRUPTED = 130


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar replaces the stream while it shows.
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    # Our threads do the spreading, and starting BLAS's own only delays every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # importing numba sets off many full collections that free nothing
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if hasattr(signal, "SIGPIPE"):  # end as other programs do when `head` has read enough
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    logging.getLogger("vymova").addHandler(_StandardError())

    try:
        sys.exit(_run_command())
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # spares the exit a last walk over every object


def _run_command() -> int:
    import click

    from vymova.cli.commands import app

    try:
        return int(app(prog_name="vymova", standalone_mode=False))
    except click.Abort:
        return _INTERRUPTED
    except click.ClickException as error:
        error.show()
    except (VymovaError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
    return 2
