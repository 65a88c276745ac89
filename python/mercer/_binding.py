"""Calls into the C library. cffi releases the GIL for the length of each."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

from mercer._declarations import ffi as ffi
from mercer._progress import ProgressPrinter

Pointer: TypeAlias = Any  # a cffi object

_SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"
_PATH = Path(__file__).parent / "lib" / f"libmercer{_SUFFIX}"
# Never unloaded: at exit, destructors and OpenMP's threads outlive this module.
lib = ffi.dlopen(str(_PATH), os.RTLD_NOW | os.RTLD_NODELETE)

VERSION: str = ffi.string(lib.mercer_version()).decode()

_EXCEPTION_OF = {
    lib.MERCER_OUT_OF_MEMORY: MemoryError,
    lib.MERCER_IO_ERROR: OSError,
    lib.MERCER_CANCELLED: KeyboardInterrupt,
}

# An exception cannot cross C's frames: it waits here until the cancelled call has returned.
_pending = threading.local()


def callback(c_type: str) -> Callable[[Callable[..., bool]], Pointer]:
    """Makes a function callable from C. If it raises, the job stops and its caller raises that."""

    def hold(_type: object, exception: BaseException, traceback: Any) -> None:
        _pending.exception = exception.with_traceback(traceback)

    return lambda function: ffi.callback(c_type, function, error=False, onerror=hold)


@callback("mercer_progress_callback")
def _on_progress(printer: Pointer, stage: Pointer, fraction: float) -> bool:
    # Merely entering Python runs the signal handlers, and so raises KeyboardInterrupt.
    if printer:
        ffi.from_handle(printer).show(decode(stage), fraction)
    return True


class Context:
    """The resources of one job. It is never shared, so threads and callbacks may call freely."""

    def __init__(self, n_jobs: int | None = None, device: str = "cpu", verbose: int = 0) -> None:
        self._pointer = ffi.gc(lib.mercer_context_create(), lib.mercer_context_destroy)
        if not self._pointer:
            raise MemoryError
        if n_jobs is not None:
            self.call(lib.mercer_context_set_threads, _thread_count(n_jobs))
        if device != "cpu":
            self.call(lib.mercer_context_set_device, encode(str(device)))
        # Signals reach only the main thread: the others need not wait for the GIL to look.
        if verbose or threading.current_thread() is threading.main_thread():
            self._printer = ffi.new_handle(ProgressPrinter()) if verbose else ffi.NULL
            lib.mercer_context_set_progress(self._pointer, _on_progress, self._printer)

    def call(self, function: Pointer, *arguments: object) -> None:
        """Calls function(context, *arguments), and raises if it fails."""
        status = function(self._pointer, *arguments)
        if status != lib.MERCER_OK:
            message = decode(lib.mercer_context_message(self._pointer))
            raise vars(_pending).pop("exception", _EXCEPTION_OF.get(status, ValueError)(message))

    def create(self, c_type: str, function: Pointer, *arguments: object) -> Pointer:
        """Calls a function whose last argument receives a new object, and takes ownership."""
        result = ffi.new(f"{c_type} **")
        self.call(function, *arguments, result)
        return ffi.gc(result[0], getattr(lib, f"{c_type}_destroy"))

    def set_seed(self, seed: int) -> None:
        lib.mercer_context_set_seed(self._pointer, seed)

    def check_memory(self, size: float, purpose: str) -> None:
        self.call(lib.mercer_context_check_memory, size, purpose.encode())


def _thread_count(n_jobs: int) -> int:
    if not isinstance(n_jobs, Integral) or n_jobs == 0 or abs(n_jobs) >= 2**31:
        raise ValueError(f"n_jobs is {n_jobs!r}, but must be None, a count of threads, or negative")
    if n_jobs >= -1:
        return max(int(n_jobs), 0)
    from joblib import cpu_count

    return max(int(cpu_count() + 1 + n_jobs), 1)


def make_options(topic: str, settings: dict[str, Any]) -> Pointer:
    """A mercer_TOPIC_options. C checks each setting, and None leaves it at its default."""
    options, context = ffi.new(f"mercer_{topic}_options *"), Context()
    getattr(lib, f"mercer_{topic}_options_init")(options, ffi.sizeof(options[0]))
    option = getattr(lib, f"mercer_{topic}_option_table")()
    while option.name:
        if (value := settings.get(decode(option.name))) is not None:
            text = str(value).lower() if option.type == lib.MERCER_OPTION_FLAG else str(value)
            context.call(lib.mercer_option_set, option, encode(text), options)
        option += 1
    return options


def encode(text: str | bytes) -> bytes:
    encoded = text.encode() if isinstance(text, str) else text
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


def encode_path(path: str | os.PathLike[str]) -> bytes:
    return encode(os.fsencode(path))


def decode(text: Pointer) -> str:
    return str(ffi.string(text), errors="replace")


class Names:
    """A C array of strings, or NULL. Keep the object for as long as its pointer is in use."""

    def __init__(self, names: Sequence[str] | None) -> None:
        self.pointer = ffi.NULL
        if names is not None:
            self._strings = [ffi.new("char[]", encode(name)) for name in names]
            self.pointer = ffi.new("char *[]", self._strings)
