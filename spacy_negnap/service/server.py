"""Starting the service, and stopping it without losing a request."""

import signal
import socket
import sys
from collections.abc import Callable
from contextlib import closing

import uvicorn

from ..batch.label_settings import LabelSettings
from .admission import Admission
from .dispatcher import Dispatcher
from .routes import create_app


def serve(
    listener: socket.socket,
    settings: LabelSettings,
    admission: Admission,
    *,
    workers: int,
    on_ready: Callable[[str], None],
) -> None:
    """Load the model, and serve until SIGTERM or Ctrl-C.

    listener: A socket that holds the port, and does not listen yet. It is closed at the end.
    settings: The model, and where mentions come from.
    admission: The service's limits and token.
    workers: How many processes label notes.
    on_ready: Is called with the service's URL, once every worker has loaded the model.
    """
    # uvicorn finishes its requests and then raises the signal again, which would skip `close`.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with listener, closing(Dispatcher(settings, workers)) as dispatcher:
        dispatcher.wait_for_models()
        app = create_app(dispatcher, admission)
        # An access log would hold any text that a client put in an address.
        config = uvicorn.Config(app, access_log=False, log_level="warning", ws="none")
        listener.listen(config.backlog)
        on_ready(_url_of(listener))
        uvicorn.Server(config).run([listener])


def _url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    is_ipv6 = ":" in host
    return f"http://[{host}]:{port}" if is_ipv6 else f"http://{host}:{port}"
