"""An npm registry on loopback, with one package."""

import gzip
import io
import json
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Registry:
    name: str
    versions: list[str]
    address: str = ""

    def answer(self, path: str) -> bytes:
        if path.endswith(".tgz"):
            return _tarball({"name": self.name, "version": path.removesuffix(".tgz").rpartition("-")[2]})
        versions = {
            it: {"name": self.name, "version": it, "dist": {"tarball": f"{self.address}/-/{self.name}-{it}.tgz"}}
            for it in self.versions
        }
        return json.dumps({"name": self.name, "versions": versions}).encode()


@contextmanager
def serving(name: str, versions: list[str]) -> Iterator[Registry]:
    registry = Registry(name, versions)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = registry.answer(self.path)
            self.send_response(200)
            # As npm's own registry does, so that even a plain install trusts the list for a while.
            self.send_header("Cache-Control", "public, max-age=300")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        registry.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield registry
        finally:
            server.shutdown()


def _tarball(manifest: dict[str, str]) -> bytes:
    content, archive = json.dumps(manifest).encode(), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    return gzip.compress(archive.getvalue(), mtime=0)
