"""A project's own declaration files move into its sources."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "ranks.js": "module.exports = { Rank: Object.freeze({ Low: 1, High: 2 }) };\n",
    "sinks.js": """const { Rank } = require('./ranks');
class Sink {
  constructor() {
    this.label = null;
  }
}
class FileSink extends Sink {
  constructor(path) {
    super();
    this.label = path;
  }
}
module.exports = { Rank, Sink, FileSink };
""",
    "pool.js": """\
'use strict';
const { Lease } = require('./lease');

function pool(make, options) {
  const size = (options && options.size) || 1;
  return { size, take: () => make() };
}

module.exports = pool;
module.exports.Lease = Lease;
""",
    "lease.js": """\
'use strict';
class Lease {
  constructor(days) {
    this.days = days;
  }
  title(text) {
    if (text === undefined) return this._title;
    this._title = text;
    return this;
  }
  renew(terms) {
    this.days += terms.days;
  }
  onEnd(listener) {
    this._listener = listener;
  }
}
module.exports = { Lease };
""",
    "trim.mjs": "export function trim(text, side) {\n  return side === 'left' ? text.trimStart() : text.trim();\n}\n",
    "level.mjs": "export const Level = Object.freeze({ Low: 'low', High: 'high' });\n"
    "export function isHigh(level) {\n  return level === Level.High;\n}\n",
    "speed.js": "const Speed = { Slow: 0, Fast: 1 };\nfunction top() {\n  return Speed.Fast;\n}\n"
    "module.exports = { Speed, top };\n",
    "umd.js": "(function (root) {\n  if (root) module.exports = function () { return 1; };\n})(globalThis);\n",
}
OTHERS = {
    "typings/index.d.ts": """\
/** Makes a pool. */
declare function pool<T = any>(make: () => T, options?: pool.Options): pool.Pool<T>;

declare namespace pool {
    interface Options {
        /** How many at most. */
        size?: number;
        extra?: any;
    }
    interface Pool<T> {
        size: number;
        take(): T;
    }
    interface Terms {
        days: number;
    }
    class Lease {
        days: number;
        constructor(days: number);
        /** Sets the title. */
        title(text: string): this;
        title(): string;
        /** Adds days. */
        renew(terms: Terms): void;
        onEnd(listener: (...args: any[]) => void): void;
        cancelEarly(): void;
    }
}

export = pool;
""",
    "trim.d.mts": "export type Side = 'left' | 'both';\nexport function trim(text: string, side?: Side): string;\n",
    "level.d.mts": "export enum Level { Low = 'low', High = 'high' }\nexport function isHigh(level: Level): boolean;\n",
    "speed.d.ts": "export declare enum Speed {\n  Slow,\n  Fast,\n}\nexport function top(): Speed.Fast;\n",
    "sinks.d.ts": """export enum Rank { Low = 1, High = 2 }
export class Sink { label: string | null }
export class FileSink extends Sink { constructor(path: string); label: string }
""",
    "umd.d.ts": "declare function one(): number;\nexport = one;\n",
}
CONTRACTS = {"pool.js": "typings/index.d.ts", "trim.mjs": "trim.d.mts", "umd.js": "umd.d.ts"}
CONTRACTS |= {"level.mjs": "level.d.mts", "speed.js": "speed.d.ts", "sinks.js": "sinks.d.ts"}
TEST = """
const pool = require('./pool');
pool(() => 1, { size: 2 }).take();
const lease = new pool.Lease(1);
lease.title('a').title();
lease.renew({ days: 1 });
"""
USER = """
import pool = require('./typings');
const options: pool.Options = { size: 2, extra: null };
const name: string = pool(() => 'text', options).take();
const lease: pool.Lease = new pool.Lease(3).title('Flat');
const terms: pool.Terms = { days: lease.title().length };
lease.onEnd((day: number) => console.log(day, name, terms));
// @ts-expect-error: the pool gives what its function makes
const count: number = pool(() => 'text').take();

import { Level, isHigh } from './level.mjs';
import { Speed, top } from './speed';
const levels: Level[] = [Level.Low, Level.High];
const speeds: Speed[] = [Speed.Slow, top()];
// @ts-expect-error: the enum has no such member
isHigh('middle');

import { FileSink, Rank } from './sinks';
const rank: Rank = Rank.High;
const label: string = new FileSink('a').label;
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contracts")
    return migrate(folder, SOURCES, TEST, others=OTHERS, entries=list(CONTRACTS), contracts=CONTRACTS)


def test_the_result_passes_every_gate(migration):
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


def test_code_written_against_the_old_file_still_checks(migration):
    assert migration.errors_in(USER) == ""


def test_types_move_with_their_comments_and_without_any(migration):
    assert (
        "interface Options {\n  /** How many at most. */\n  size?: number;\n  extra?: unknown;\n}"
        in (migration.text["pool.js"])
    )
    assert "export type Side = 'left' | 'both';" in migration.lines("trim.mjs")


def test_a_type_goes_to_the_module_whose_signatures_use_it(migration):
    assert {"interface Terms {", "export type { Terms };"} <= set(migration.lines("lease.js"))
    assert "  /** Adds days. */\n  renew(terms: Terms) {" in migration.text["lease.js"]


def test_generic_and_overloaded_signatures_become_overloads(migration):
    assert (
        "/** Makes a pool. */\nfunction pool<T = unknown>(make: () => T, options?: Options): Pool<T>;\n"
        in (migration.text["pool.js"])
    )
    assert "  /** Sets the title. */\n  title(text: string): this;\n  title(): string;\n" in migration.text["lease.js"]


def test_an_enum_becomes_a_union_beside_the_object_that_the_code_has(migration):
    assert "export type Level = 'low' | 'high';" in migration.lines("level.mjs")
    assert "type Speed = 0 | 1;" in migration.lines("speed.js")


def test_a_plain_signature_becomes_annotations(migration):
    assert "export function trim(text: string, side?: Side): string {" in migration.lines("trim.mjs")


def test_the_old_path_keeps_a_re_export_unless_the_build_writes_there(migration):
    contracts = migration.survey.contracts
    assert contracts["pool.js"].text == "import pool = require('../pool.js');\nexport = pool;\n"
    assert (contracts["trim.mjs"].path, contracts["trim.mjs"].text) == ("trim.d.mts", None)


def test_a_file_that_cannot_move_stays_with_a_reason(migration):
    assert "umd.js" not in migration.survey.contracts
    assert [note.partition(",")[0] for note in migration.survey.notes] == ["umd.d.ts stays as it is"]


def test_a_promise_that_the_code_does_not_keep_is_reported(migration):
    assert [str(bug) for bug in migration.survey.bugs] == [
        "lease.js:2: typings/index.d.ts declares `Lease.cancelEarly`, which the code does not have"
    ]
