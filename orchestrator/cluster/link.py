"""The only code on the coordinator that speaks to Dask. It only ever connects to the one address that it is given."""

import asyncio
import logging
import os
import re
import ssl
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from oracles.errors import StepstoneError, Stopped
from orchestrator.contracts import Settings

RESUME = "then run the same command to resume."
_CONNECTING = 10
"""Seconds."""


class Link:
    """All but its making happens on one event loop."""

    def __init__(self, settings: Settings) -> None:
        self.address = _address(settings)
        try:
            import distributed
        except ImportError as error:
            raise StepstoneError(
                "--executor dask needs Dask, which is not installed.", "Install stepstone with its extra `dask`."
            ) from error
        self._dask: Any = distributed
        self._security = self._secured(settings)
        self._timeout = min(_CONNECTING, settings.outage_timeout)
        self._client: Any = None

    async def connect(self) -> None:
        try:
            self._client = self._dask.Client(
                self.address, security=self._security, timeout=self._timeout, asynchronous=True, set_as_default=False
            )
            await asyncio.wait_for(self._client, 3 * self._timeout)
        except Exception as error:
            cause = error.__cause__ or error
            why = "it did not answer" if isinstance(cause, TimeoutError) else str(cause).rpartition(": ")[2].rstrip(".")
            why = re.sub(r"^\[Errno \d+\] | \(_ssl\.c:\d+\)$", "", why)
            tls = "that its certificate and yours have one authority" if self._security else "whether it needs TLS"
            raise Stopped(
                f"Could not connect to a Dask scheduler at {self.address}: {why[:200] or type(cause).__name__}.",
                f"Check that `dask scheduler` runs there, and {tls}, {RESUME}",
            ) from error

    async def workers(self) -> dict[str, int]:
        """The threads of each, by address."""
        if self._client.status != "running":
            raise ConnectionError
        return dict(await self._client.nthreads())

    async def on_scheduler(self, function: Callable[[], object]) -> Any:
        return await self._client.run_on_scheduler(function)

    async def on_worker(self, worker: str, function: Callable[..., object], *arguments: object) -> Any:
        """At once, on the worker's event loop."""
        return (await self._client.run(function, *arguments, workers=[worker]))[worker]

    async def task(self, worker: str, name: str, function: Callable[..., object], *arguments: object) -> Any:
        """In turn, on one of the worker's threads."""
        future = self._client.submit(function, *arguments, key=f"{name}-{uuid.uuid4().hex}", workers=[worker])
        try:
            return await future
        finally:
            # Dask would run a task again whose worker dies while its future is held.
            future.release()

    async def close(self) -> None:
        with suppress(Exception):
            if self._client is not None:
                await self._client.close(timeout=2)

    @contextmanager
    def hushed(self) -> Iterator[None]:
        """Dask logs a traceback for each failure that we report in a sentence."""
        warnings.filterwarnings("ignore", category=self._dask.versions.VersionMismatchWarning)
        warnings.filterwarnings("ignore", "Sending large graph")
        with ExitStack() as restoring:
            for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado")):
                restoring.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL + 1)
            yield

    def _secured(self, settings: Settings) -> Any:
        if not self.address.startswith("tls:"):
            return False
        given = {"--tls-ca": settings.tls_ca, "--tls-cert": settings.tls_cert, "--tls-key": settings.tls_key}
        for flag, path in given.items():
            if not path:
                raise StepstoneError(f"TLS needs {flag} too.", f"Give all of {', '.join(given)}.")
            if not os.path.isfile(path) or not os.access(path, os.R_OK):
                raise StepstoneError(f"Cannot read the file {path}.", f"Give {flag} a PEM file.")
        ca, cert, key = given.values()
        security = self._dask.Security(
            tls_ca_file=ca, tls_client_cert=cert, tls_client_key=key, require_encryption=True
        )

        def refuse_passphrase() -> str:
            # OpenSSL would ask on the terminal, for every connection.
            raise StepstoneError(
                f"{key} has a passphrase, which Dask cannot use.",
                "Give --tls-key a copy without one, as `openssl pkey -in KEY -out COPY` writes it.",
            )

        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(str(cert), key, refuse_passphrase)
            security.get_connection_args("client")
        except ssl.SSLError as error:
            why = error.reason.replace("_", " ").lower() if error.reason else "not PEM"
            raise StepstoneError(
                f"Cannot use {ca}, {cert} and {key} for TLS: {why}.",
                "Give --tls-ca the authority's certificate, --tls-cert your own, and --tls-key the key to that.",
            ) from error
        return security


def _address(settings: Settings) -> str:
    """With no address, or an `inproc` one, Dask would start a cluster itself and look up this machine's address."""
    example = "Give --scheduler the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    if not (given := settings.scheduler):
        raise StepstoneError("--executor dask needs --scheduler.", example)
    secure = settings.tls_ca or settings.tls_cert or settings.tls_key
    address = given if "://" in given else f"{'tls' if secure else 'tcp'}://{given}"
    try:
        parts = urlsplit(address)
        valid = parts.hostname and parts.port and not parts.username and address.isprintable()
        valid = valid and address in (f"tcp://{parts.netloc}", f"tls://{parts.netloc}")
    except ValueError:
        valid = False
    if not valid:
        raise StepstoneError(f"`{given}` is no address of a scheduler.", example)
    if secure and address.startswith("tcp:"):
        raise StepstoneError(f"{address} is not encrypted, though you gave TLS files.", "Write tls:// for tcp://.")
    return address
