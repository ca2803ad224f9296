"""Everyday ways to take options and to load modules, in code that no test reaches."""

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "files.js": """\
const fs = require("fs");
let zlib;
try { zlib = require("zlib"); } catch (e) { zlib = null; }
const DEFAULTS = { host: "localhost", port: 80 };
exports.read = function (file, options, callback) {
  if (callback == null) { callback = options; options = {}; }
  if (typeof options === "string") options = { encoding: options };
  fs.readFile(file, options.encoding || "utf8", function (err, text) {
    if (err) return callback(err);
    callback(null, String(text));
  });
};
exports.pack = (text) => (zlib ? zlib.gzipSync(text.trim()) : Buffer.from(text));
exports.connect = function (options) {
  const { host, port } = { ...DEFAULTS, ...options };
  return host.trim() + port.toFixed();
};
exports.open = function (options) {
  const settings = Object.assign({}, DEFAULTS, options);
  return settings.host.trim();
};
""",
    "words.js": "exports.shout = (text) => text.toUpperCase();\nexports.twice = (n) => n * 2;\n",
    "index.js": """\
const words = require("./words");
Object.keys(words).forEach(function (name) { exports[name] = words[name]; });
exports.version = "1";
""",
}

USES = """\
import files = require("./files");
import index = require("./index");
import words = require("./words");

files.read("a", "latin1", (error, text) => text?.trim()), files.read("a", { encoding: "latin1" }, () => {});
files.read("a", () => {}), files.pack("a").length.toFixed();
files.connect(), files.connect({ port: 1 }), files.open(), files.open({ port: 1 });
index.shout("a").trim();
"""

MISTAKES = [
    'files.read("a", {}, {})',
    'files.read("a", { encoding: {} }, () => {})',
    'files.connect({ port: "1" })',
    "files.open({ prot: 1 })",
    "index.shout(1)",
    "words.whisper",
]


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("untested"), SOURCES, 'require("./index");', entries=[*SOURCES])


def test_each_passes_the_gates(migrated):
    assert (migrated.findings, migrated.failures) == ([], [])


def test_users_may_call_it_in_each_way_and_are_told_of_mistakes(migrated):
    assert migrated.errors_in(USES + "".join(f"// @ts-expect-error\n{one};\n" for one in MISTAKES)) == ""
