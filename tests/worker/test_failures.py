"""The tests mostly succeed, and fail in one way. The types have to admit the other ways."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "jobs.js": """\
const fs = require("fs");
class Refusal extends Error {
  constructor(status) { super(); this.status = status; }
}
class Runner {
  constructor() { this.lastError = null; }
  run(job) {
    try { job(); } catch (err) { this.lastError = err; }
  }
}
function size(file, callback) {
  if (!callback) return new Promise((resolve, reject) => size(file, (err, n) => (err ? reject(err) : resolve(n))));
  fs.stat(file, (err, stat) => (err ? callback(err) : callback(null, stat.size)));
}
function count(stream, cb) {
  let rows = 0;
  stream.on("data", () => rows++).on("error", cb).on("end", () => cb(null, rows));
}
function timed(task, done) {
  task(function (err, seconds) {
    if (err) return done(err);
    done(null, seconds * 1000);
  });
}
module.exports = { Refusal, Runner, size, count, timed };
""",
    "values.js": """\
exports.isPromise = (value) => !!value && typeof value.then === "function";
exports.isBlank = function (text) {
  if (!text) return true;
  return text.trim() === "";
};
exports.dig = function (obj, path) {
  for (const key of path) obj = obj[key];
  return obj;
};
exports.has = (table, key) => table[key] !== undefined;
""",
}

TEST = """\
const jobs = require("./jobs"), values = require("./values");
new jobs.Runner().run(() => { throw new jobs.Refusal(400); });
jobs.size(__filename), jobs.size(__filename, () => {}), jobs.count(require("stream").Readable.from(["a"]), () => {});
jobs.timed((done) => done(null, 1), () => {});
values.isPromise(Promise.resolve()), values.isBlank("a"), values.dig({ a: { b: 1 } }, ["a", "b"]);
values.has({ a: 1 }, "a"), values.has({ a: "a" }, "a");
"""

USES = """\
import jobs = require("./jobs");
import values = require("./values");

jobs.size("a").then((size) => size.toFixed()), jobs.size("a", (error) => error?.message);
jobs.timed((done) => done(new Error("a")), () => {});
values.isPromise(1), values.isBlank(null), values.isBlank(undefined), values.dig({ a: "a" }, ["a"]);
values.has(new Date(), "a");
"""

MISTAKES = [
    "new jobs.Runner().lastError?.status",
    'jobs.size("a", (error) => error?.status)',
    'jobs.size("a", () => {}).then',
    "jobs.count(process.stdin, (error, rows) => rows.toFixed())",
    "values.isBlank(1)",
]


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("failures"), SOURCES, TEST, entries=[*SOURCES])


def test_each_passes_the_gates(migrated):
    assert (migrated.test_output.code, migrated.findings, migrated.failures) == (0, [], [])


def test_users_may_fail_in_other_ways_and_are_told_of_mistakes(migrated):
    assert migrated.errors_in(USES + "".join(f"// @ts-expect-error\n{one};\n" for one in MISTAKES)) == ""
