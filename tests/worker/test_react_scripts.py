"""The Babel preset of react-scripts rejects `declare` in a class, so members are declared beside it."""

from tests.worker import harness

CLOCK = """\
export class Clock {
  constructor() {
    this.ticks = 0;
  }
}
Clock.unit = 's';

export default class Timer {
  start() {
    this.label = 'on';
  }
}
"""


def test_no_class_gets_a_declared_field(tmp_path, monkeypatch):
    plain = harness.tsconfig
    monkeypatch.setattr(
        harness, "tsconfig", lambda *given, **options: plain(*given, **options, types=["react-scripts"])
    )
    others = {"node_modules/react-scripts/index.d.ts": ""}
    migration = harness.migrate(tmp_path, {"clock.js": CLOCK}, others=others, package={"type": "module"})
    assert migration.failures == []
    lines = migration.lines("clock.js")
    assert not [line for line in lines if line.startswith("declare ")]
    assert {"export interface Clock {", "let unit: string;", "export default interface Timer {"} <= set(lines)
