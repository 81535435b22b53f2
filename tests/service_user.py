"""A real `linkwork serve` on a free port of this computer, and plain HTTP to it."""

import contextlib
import http.client
import json
import subprocess
import sys
import time
from urllib.parse import parse_qs, urlsplit


def eventually(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "the condition never held"
        time.sleep(0.02)
    return found


class Service:
    def __init__(self, link, process=None):
        self.link, self.process = link, process
        url = urlsplit(link)
        assert url.hostname == "127.0.0.1"
        self.port, self.token = url.port, parse_qs(url.query)["token"][0]
        self.root = f"http://127.0.0.1:{self.port}"

    def request(self, method, path, body=None, headers=None, *, token=True):
        """Return the status and the body, which is decoded if it is JSON."""
        headers = ({"Authorization": f"Bearer {self.token}"} if token else {}) | (headers or {})
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body if isinstance(body, bytes | None) else json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read().decode()
        return response.status, json.loads(text) if "json" in response.getheader("Content-Type") else text

    def call(self, method, path, body=None):
        status, answer = self.request(method, f"/api/{path}", body)
        assert status == 200, answer
        return answer

    def get(self, signal):
        return self.call("GET", f"signals?name={signal}")[signal]

    def end(self):
        self.process.terminate()
        self.process.wait()


@contextlib.contextmanager
def serving(source, port=0):
    command = [sys.executable, "-P", "-m", "app", "serve", str(source), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Service(process.stdout.readline().strip(), process)
        finally:
            process.terminate()
