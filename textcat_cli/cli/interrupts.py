"""Making Ctrl-C end a command, wherever it lands.

Python raises KeyboardInterrupt in whatever code is running. Compiled libraries such as matplotlib
turn it into an error of their own, and a finaliser prints it and carries on.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RETRY_SECONDS = 0.05


@contextmanager
def ended_by_ctrl_c() -> Iterator[None]:
    """Once Ctrl-C is pressed, the block raises KeyboardInterrupt, however else it would end."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield  # the signal is ignored, as in a background job, or is the calling program's
        return
    pressed = False
    retries: list[threading.Timer] = []
    print_unraisable = sys.unraisablehook

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def retry_if_swallowed(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            retries.append(threading.Timer(_RETRY_SECONDS, _thread.interrupt_main))
            retries[-1].start()
        elif not pressed:  # later ones come from objects that the interrupt left half made
            print_unraisable(unraisable)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = retry_if_swallowed
    try:
        yield
    finally:
        for retry in retries:
            retry.cancel()
        sys.unraisablehook = print_unraisable
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt from None
