"""A BMC on loopback, since the lab's hosts have none. Its power is a lab host's libvirtd."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from lab import run

SYSTEM = "/redfish/v1/Systems/1"
RESET = SYSTEM + "/Actions/ComputerSystem.Reset"
CREDENTIALS = "admin:s3cret: with spaces "


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def admits(self, path):
        expected = "Basic " + base64.b64encode(CREDENTIALS.encode()).decode()
        if self.headers["Authorization"] != expected:
            self.server.refusals += 1
            self.answer(401)
        elif self.path != path:
            self.answer(404)
        else:
            return True
        return False

    def do_GET(self):
        if self.admits(SYSTEM):
            off = (self.server.host.directory / "hold").exists()
            system = {"PowerState": "Off" if off else "On",
                      "Actions": {"#ComputerSystem.Reset": {"target": RESET}}}
            self.answer(200, json.dumps(system).encode())

    def do_POST(self):
        if self.admits(RESET):
            reset = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["ResetType"]
            self.server.resets.append(reset)
            run(*self.server.host.control({"On": "start", "GracefulShutdown": "stop"}[reset]))
            self.answer(204)


class Bmc(HTTPServer):
    """As a context manager it serves. `power` is the configuration for it."""

    def __init__(self, host, directory):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = host
        self.resets = []
        self.refusals = 0
        certificate, key = directory / "bmc.pem", directory / "bmc.key"
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-noenc", "-subj", "/CN=bmc", "-addext", "subjectAltName=IP:127.0.0.1",
            "-keyout", key, "-out", certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.credentials = directory / "bmc.credentials"
        # As an editor on Windows would save it.
        self.credentials.write_text(f"\ufeff{CREDENTIALS}\r\n")
        self.power = {"redfish_url": f"https://127.0.0.1:{self.server_port}{SYSTEM}",
                      "credentials_file": "../bmc.credentials", "ca_file": "../bmc.pem"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
