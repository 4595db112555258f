"""A loopback mail server that keeps what it is sent."""

import email
import email.policy
import json
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer


class _Handler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            command = line[:4].upper()
            if command == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                message = email.message_from_bytes(data, policy=email.policy.default)
                self.server.letters.append(f"{message['Subject']}\n{message.get_body().get_content()}")
            self.wfile.write(b"221 bye\r\n" if command == b"QUIT" else b"250 ok\r\n")


class Mailbox(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.letters = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def environment(self):
        extra = {"disable_ssl": True, "disable_tls": True, "from_email": "emolex@example.org"}
        connection = {
            "conn_type": "smtp",
            "host": "127.0.0.1",
            "port": self.server_address[1],
            "extra": extra,
        }
        return {"AIRFLOW_CONN_SMTP_DEFAULT": json.dumps(connection)}

    def about(self, text):
        return next((letter for letter in self.letters if text in letter), None)
