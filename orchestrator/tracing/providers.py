"""A tracer provider of our own, from the standard variables."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points

from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter, SpanExportResult

_QUEUE = 200_000
"""Spans. Those of a layer come all at once, and the SDK's default would drop most of a large one."""


class _Watched(SpanExporter):
    def __init__(self, exporter: SpanExporter) -> None:
        self.failed = False
        self._exporter = exporter

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = SpanExportResult.FAILURE
        try:
            return (result := self._exporter.export(spans))
        finally:
            self.failed |= result != SpanExportResult.SUCCESS

    def shutdown(self) -> None:
        self._exporter.shutdown()


class OwnProvider:
    def __init__(self) -> None:
        # The SDK would report each retry in the middle of the run's progress. We say once that the export failed.
        if not (log := logging.getLogger("opentelemetry")).handlers:
            log.addHandler(logging.NullHandler())
        names = (os.environ.get("OTEL_TRACES_EXPORTER", "").strip() or "otlp").split(",")
        self._exporters = [_Watched(_exporter(name.strip().lower())) for name in names]
        named = SERVICE_NAME in OTELResourceDetector().detect().attributes
        resource = Resource.create({} if named else {SERVICE_NAME: "stepstone"})
        self.provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        queue = None if "OTEL_BSP_MAX_QUEUE_SIZE" in os.environ else _QUEUE
        for exporter in self._exporters:
            self.provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=queue))

    @property
    def failed(self) -> bool:
        return any(exporter.failed for exporter in self._exporters)


def _exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)  # Results go to stdout.
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
    if name == "otlp" and protocol in (None, "", "http/protobuf"):
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        return OTLPSpanExporter()
    wanted = "otlp_proto_grpc" if (name, protocol) == ("otlp", "grpc") else name
    for entry in entry_points(group="opentelemetry_traces_exporter", name=wanted) if wanted != "otlp" else ():
        exporter: SpanExporter = entry.load()()
        return exporter
    what = f"the protocol `{protocol}`" if name == "otlp" else f"`{name}`"
    raise LookupError(f"no exporter for {what} is installed. Install its package, or use OTLP with `http/protobuf`.")
