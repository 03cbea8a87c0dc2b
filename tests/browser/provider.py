"""A mock OpenID Connect provider on loopback. It vouches for `email`, or else refuses."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            provider.asked = asked = dict(parse_qsl(address.query))
            self.send_response(302)
            outcome = {"code": "code"} if provider.email else {"error": "access_denied"}
            back = urlencode(outcome | {"state": asked["state"]})
            self.send_header("Location", f"{asked['redirect_uri']}?{back}")
            self.end_headers()
        elif address.path == "/keys":
            self.answer(keys=[provider.key.as_dict(private=False)])
        else:
            self.answer(
                issuer=provider.url,
                authorization_endpoint=f"{provider.url}/authorize",
                token_endpoint=f"{provider.url}/token",
                jwks_uri=f"{provider.url}/keys",
                id_token_signing_alg_values_supported=["RS256"],
            )

    def do_POST(self):
        provider, now = self.server, int(time.time())
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {"iss": provider.url, "aud": "dissensus", "iat": now, "exp": now + 600}
        claims |= {"sub": provider.email, "email": provider.email, "email_verified": True}
        claims["nonce"] = provider.asked["nonce"]
        token = jwt.encode({"alg": "RS256", "kid": provider.key.kid}, claims, provider.key)
        self.answer(access_token="token", token_type="Bearer", id_token=token)

    def answer(self, **document):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


@contextmanager
def mock_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        provider.key = RSAKey.generate_key(auto_kid=True)
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        yield provider
        provider.shutdown()
