"""Every vendor's login server and model gateway in one, on loopback, with made-up tokens.

    server.py FOLDER MODEL_SERVER

It prints its port. Programs reach it directly or as their proxy, and it answers for whichever host they ask for. It
passes requests only to MODEL_SERVER, and only with a token that is good. In FOLDER:

    ca.pem    the certificate to trust
    issued    the number of the tokens that are good. A renewal adds one, and so ends the old ones
    good      if it is there, the text that a request's credentials must hold in place of the access token
    revoked   if it is there, the first access token is refused although it has not expired
    hold      while it is there, a renewal is made but not answered
    renewals  a line for each renewal, `ok`, `spent` or `blank`
"""

import base64
import http.client
import json
import re
import ssl
import struct
import subprocess
import sys
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER, MODEL_SERVER = Path(sys.argv[1]), sys.argv[2].removeprefix("http://")
HOSTS = "*.claude.com *.anthropic.com *.openai.com chatgpt.com *.googleapis.com *.us-east-1.amazonaws.com"
# The end of a vendor's path, with the model server's path for the same dialect.
MODELS = {
    "/messages": "/v1/messages",
    ":streamRawPredict": "/v1/messages",
    "/invoke-with-response-stream": "/v1/messages",
    "/responses": "/v1/responses",
    ":streamGenerateContent": "/v1beta/models/m:streamGenerateContent",
}
LOCK = threading.Lock()


def certificates():
    def make(name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=FOLDER, check=True, capture_output=True)

    make("ca")
    names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in HOSTS.split())
    make(
        "hosts", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", names, "-addext", "basicConstraints=CA:FALSE"
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / "hosts.pem", FOLDER / "hosts.key")
    return context


def issued():
    return int((FOLDER / "issued").read_text())


def note(name, line):
    with (FOLDER / name).open("a") as file:
        print(line, file=file)


def access_token(number):
    claims = {"exp": int(time.time()) + 28800, "https://api.openai.com/auth": {"chatgpt_account_id": "me"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.access-{number}"


def bedrock_frame(event):
    """One message of Amazon's event stream format."""
    fields = {b":event-type": b"chunk", b":message-type": b"event", b":content-type": b"application/json"}
    head = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    body = json.dumps({"bytes": base64.b64encode(event).decode()}).encode()
    sizes = struct.pack(">II", 16 + len(head) + len(body), len(head))
    frame = sizes + struct.pack(">I", zlib.crc32(sizes)) + head + body
    return frame + struct.pack(">I", zlib.crc32(frame))


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        try:
            Handler(TLS.wrap_socket(self.connection, server_side=True), self.client_address, self.server)
        except OSError:
            pass

    def do_GET(self):
        if self.headers["upgrade"]:
            # Codex then uses plain requests at once.
            self.protocol_version = "HTTP/1.1"
            return self.reply(426, {})
        if not self.path.endswith("/accounts/check"):
            return self.reply(404, {})
        if not self.is_good():
            return self.reply(401, {})
        route = {
            "workspace_backend_origin": "https://chatgpt.com",
            "account_routing_override": "NO_CONSTRAINT",
        }
        return self.reply(
            200, {"accounts": [{"id": "me", "plan_type": "plus", "structure": "personal"} | route]}
        )

    def is_good(self):
        good = FOLDER / "good"
        wanted = good.read_text().strip() if good.exists() else f"access-{issued()}"
        shown = f"{self.headers['authorization']} {self.headers['x-api-key']}"
        return wanted in shown and not ("access-0" in shown and (FOLDER / "revoked").exists())

    def do_POST(self):
        body, path = self.body(), self.path.split("?")[0]
        model_path = next((ours for end, ours in MODELS.items() if path.endswith(end)), None)
        if path.endswith("/token"):
            self.renew(body.decode())
        elif model_path:
            self.model(path, model_path, json.loads(body))
        elif path.endswith("/tokeninfo"):
            self.reply(200, {"expires_in": 3600, "scope": "all"})
        elif path.endswith(":loadCodeAssist"):
            self.reply(200, {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "made-up"})
        else:
            self.reply(404, {})

    def body(self):
        if self.headers["transfer-encoding"] != "chunked":
            return self.rfile.read(int(self.headers["content-length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def renew(self, asked):
        # Google's refresh tokens can be used again.
        lasts = "googleapis" in self.headers["host"]
        with LOCK:
            is_good = re.search(rf"refresh-{0 if lasts else issued()}\b", asked) is not None
            number = issued() + is_good
            (FOLDER / "next").write_text(str(number))
            (FOLDER / "next").replace(FOLDER / "issued")
            note("renewals", "ok" if is_good else "spent" if "refresh-" in asked else "blank")
        while (FOLDER / "hold").exists():
            time.sleep(0.02)
        if not is_good:
            return self.reply(400, {"error": "invalid_grant"})
        tokens = {"access_token": access_token(number), "expires_in": 28800, "token_type": "Bearer"}
        more = {"refresh_token": f"refresh-{number}", "scope": "user:inference user:profile"}
        return self.reply(200, tokens if lasts else tokens | more)

    def model(self, path, model_path, body):
        is_bedrock = path.endswith("-response-stream")
        if not self.is_good():
            error = {"type": "authentication_error", "message": "The token has expired"}
            return self.reply(403 if is_bedrock else 401, {"type": "error", "error": error})
        if "gatecrew" in body.get("model", ""):
            return self.reply(404, {"error": {"type": "not_found_error", "message": "No such model"}})
        server = http.client.HTTPConnection(MODEL_SERVER)
        server.request(
            "POST", model_path, json.dumps({"model": "m", "stream": True} | body.get("request", body))
        )
        answer = server.getresponse()
        stream, kind = answer.read(), answer.headers["content-type"]
        events = re.findall(rb"^data: (.*)$", stream, re.MULTILINE)
        if is_bedrock:
            stream, kind = b"".join(map(bedrock_frame, events)), "application/vnd.amazon.eventstream"
        elif "request" in body:
            stream = b"".join(b'data: {"response": %s}\n\n' % event for event in events)
        return self.send(answer.status, kind, stream)

    def reply(self, status, value):
        self.send(status, "application/json", json.dumps(value).encode())

    def send(self, status, kind, body):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


TLS = certificates()
(FOLDER / "issued").write_text("0")
SERVER = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=SERVER.serve_forever, daemon=True).start()
print(SERVER.server_port, flush=True)
# It ends with the test that started it.
sys.stdin.read()
