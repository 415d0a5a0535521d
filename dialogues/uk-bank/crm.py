"""A stand-in for the bank's CRM, on loopback: `python crm.py [PORT]`.

It issues OAuth 2 tokens for client credentials, and answers look-ups from crm.yaml, and prints the
one-time codes that a real bank would send by text message.
"""

import base64
import json
import secrets
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import yaml

CLIENT_ID, CLIENT_SECRET = "hotline", "example-secret"
REPLIES = yaml.safe_load(Path(__file__).with_name("crm.yaml").read_text(encoding="utf-8"))
TOKEN = secrets.token_urlsafe()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        credentials = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if self.path == "/sms":
            print("Text message:", json.loads(body)["code"], flush=True)
            self.reply(202, {})
        elif self.headers["Authorization"] == f"Basic {credentials}":
            self.reply(200, {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600})
        else:
            self.reply(401, {"error": "invalid_client"})

    def do_GET(self) -> None:
        asked = dict(parse_qsl(urlsplit(self.path).query))
        if self.headers["Authorization"] == f"Bearer {TOKEN}":
            bodies = (reply["body"] for reply in REPLIES if reply["when"] == asked)
            self.reply(200, next(bodies, {"data": []}))
        else:
            self.reply(401, {"error": "invalid_token"})

    def reply(self, status: int, body: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    port = int(sys.argv[1]) if sys.argv[1:] else 8090
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        print(f"Serving on http://127.0.0.1:{server.server_port}", flush=True)
        print(f"Where the hotline runs: export CRM_SECRET={CLIENT_SECRET}", flush=True)
        server.serve_forever()
