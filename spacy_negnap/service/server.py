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
    """Serve until SIGTERM or Ctrl-C. `on_ready` gets the address once the model is loaded."""
    # uvicorn finishes its requests and then raises the signal again, which would skip `close`.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with listener, closing(Dispatcher(settings, workers)) as dispatcher:
        dispatcher.wait_for_models()
        app = create_app(dispatcher, admission)
        # An access log would hold any text that a client put in an address.
        config = uvicorn.Config(app, access_log=False, log_level="warning", ws="none")
        listener.listen(config.backlog)
        host, port = listener.getsockname()[:2]
        on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        uvicorn.Server(config).run([listener])
