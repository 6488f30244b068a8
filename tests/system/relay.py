"""A TCP relay on loopback that can be cut, as a network can."""

import contextlib
import socket
import threading


class Relay:
    """A context manager. While it is cut nothing passes and no end is told. What was sent meanwhile
    arrives late, as TCP would send it again."""

    def __init__(self, target_port):
        self.target_port = target_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.is_whole = threading.Event()
        self.is_whole.set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    @contextlib.contextmanager
    def cut(self):
        self.is_whole.clear()
        try:
            yield
        finally:
            self.is_whole.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self._join, args=[client], daemon=True).start()

    def _join(self, client):
        self.is_whole.wait()
        with client, socket.create_connection(("127.0.0.1", self.target_port)) as server:
            replies = threading.Thread(target=self._pass_on, args=[server, client], daemon=True)
            replies.start()
            self._pass_on(client, server)
            replies.join()

    def _pass_on(self, source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(1 << 16):
                self.is_whole.wait()
                sink.sendall(data)
        self.is_whole.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
