"""Running the service: its address, its token, and its clean end."""

import errno
import logging
import os
import signal
import socket
import threading
import warnings
from contextlib import ExitStack
from ipaddress import ip_address
from pathlib import Path

from textcat_cli.errors import ConfigError, TextcatError, TextcatWarning, needs_extra

MOST_CONNECTIONS = 1000
SECONDS_TO_FINISH = 30  # for the requests in flight at a shutdown
# Longer than the 60 s of the usual load balancers, so that none reuses a connection as it closes.
SECONDS_KEPT_ALIVE = 75

log = logging.getLogger(__name__)


def serve(
    model: str | Path, *, host: str = "127.0.0.1", port: int = 8000, precision: float | None = None
) -> None:
    """Serve the model in that file until SIGTERM or Ctrl-C, as `textcat serve` does."""
    try:
        import uvicorn

        from textcat_cli.service.app import make_app
        from textcat_cli.service.guard import TOKEN_VARIABLE
        from textcat_cli.service.reloading import WatchedModel
    except ModuleNotFoundError as error:
        raise TextcatError(needs_extra(f"serving ({error.name} is missing)", "serve")) from None

    token, address = os.environ.get(TOKEN_VARIABLE, "").strip(), _address_of(host)
    if not (token or ip_address(address).is_loopback):
        raise ConfigError(
            f"--host {host} can be reached from other machines, so it needs a token. Set the "
            f"environment variable {TOKEN_VARIABLE} to a long random secret, or leave out --host."
        )
    config = uvicorn.Config(
        make_app(WatchedModel(Path(model), precision), os.fsencode(token)),
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_keep_alive=SECONDS_KEPT_ALIVE,
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    server = uvicorn.Server(config)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(address, port))
        stack.enter_context(warnings.catch_warnings())
        # The warnings of the readers may quote a request.
        warnings.filterwarnings("ignore", category=TextcatWarning, module="textcat_cli.corpus")
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again once it has finished, which would kill the process.
            earlier = signal.signal(signal.SIGTERM, server.handle_exit)
            stack.callback(signal.signal, signal.SIGTERM, earlier)
        name = f"[{address}]" if ":" in address else address
        url = f"http://{name}:{listener.getsockname()[1]}"
        log.info("Serving %s at %s. To try it, open %s/docs", model, url, url)
        server.run([listener])


def _address_of(host: str) -> str:
    """Resolved once, so that the address that is checked is the one that is used. IPv4 leads."""
    try:
        return str(min(socket.getaddrinfo(host or "0.0.0.0", None))[4][0])
    except (OSError, UnicodeError):
        raise ConfigError(
            f"--host {host}: no such address. Give one of this machine's, or 0.0.0.0 for all."
        ) from None


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise TextcatError(
            f"cannot listen on port {port} of {address}: {why}. Choose another --port or --host."
        ) from None
