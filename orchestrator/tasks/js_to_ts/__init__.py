"""JavaScript to strict TypeScript."""

from orchestrator.tasks.js_to_ts.task import JsToTs

__all__ = ["JsToTs"]
