"""The connection between a kernel and the browser, in the JupyterLab of `depdata start`."""

from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection


class UndelayedConnection(ZMQChannelsWebsocketConnection):
    """Sends each message at once.

    TCP otherwise holds a small message back until the one before it is acknowledged (Nagle's
    algorithm), and that adds 40 ms to a slider's move.
    """

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()
