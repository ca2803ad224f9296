"""The types that people would write: shown as pairs of files, tried by a user's code, and tested against values."""

from contextlib import closing

import pytest

from oracles import holds, process
from oracles.runners import run_tests
from tests.worker.pairs import FOLDER, SOURCES, TEST, migrated

USER = """\
import api = require('./index');
import Query = require('./chaining');
import data = require('./data');
import fail = require('./extending');
import service = require('./forwarding');
import Chain = require('./handlers');
import heirs = require('./heirs');
import inputs = require('./inputs');
import Parser = require('./later');
import make = require('./overriding');
import options = require('./options');
import variants = require('./variants');

const trail: api.Trail = api('a');
const step: api.Step = trail.add('b');
// @ts-expect-error: the first step has none before it
step.previous.name;

class Paged extends Query {
  page = 1;
}
const rows: number = new Paged().select('id').limit(5).limit() + new Paged().select('id').page;

interface Settings {
  depth: number;
}
declare const settings: Settings;
data.size(settings);
data.describe(Symbol());
// @ts-expect-error: what is parsed may be anything
data.load('1').length;
// @ts-expect-error: so may an entry of the caller's table
data.lookup({ a: 1 }, 'a').length;

Parser.pad('a', new Parser({ depth: 3 }).depth);
const counts: number[] = [...new make.Tally().each()];
const counter: fail.Counter = new fail.Counter();

service.listen(0, 'localhost').close();
service.add(/a/);
service.sort(['a'], (one, other) => one.localeCompare(other));

options.pad('a', { filler: '.' });
options.repeat('a', 3);
// @ts-expect-error: there is no such option
options.pad('a', { filer: '.' });
// @ts-expect-error: the tests passed this only to see it refused
options.mode({ name: [1] });

variants.area({ kind: 'circle', label: 'a', radius: 1 });
// @ts-expect-error: a circle has no width
variants.area({ kind: 'circle', label: 'a', width: 1 });

const chain = new Chain().use((message) => message.topic.trim()).use(/a/, (message, turn) => turn === 'first');
chain.use('a', [() => {}]).send({ topic: 'a', isFirst: true }, (error, count) => count.toFixed());
// @ts-expect-error: a handler is never told that
chain.use((message, turn) => turn === 'last');

for (const change of heirs.compare('a', 'b')) change.kind === 'added' ? change.text.trim() : change.count.toFixed();
// @ts-expect-error: only one kind of change has a text
heirs.compare('a', 'b')[0].text;

inputs.expand('HOME', process.env);
// @ts-expect-error: the tests passed this only to see it rejected
inputs.greet(1);
inputs.keysOf({ a: 1 }, (one, other) => one.localeCompare(other));
inputs.visit([], (place): boolean => place.isEmpty);
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrated(tmp_path_factory.mktemp("pairs"))


def test_each_pair_is_what_the_worker_writes(migration):
    assert (migration.test_output.code, migration.findings, migration.failures) == (0, [], [])
    written = {source: (FOLDER / source).with_suffix(".ts").read_text() for source in SOURCES}
    assert migration.text == written, "If the new text is right, run `make pairs`."
    assert max(len(line) for text in written.values() for line in text.splitlines()) <= 140


def test_a_user_can_name_the_types_and_make_everyday_calls_but_no_wrong_ones(migration):
    assert migration.errors_in(USER) == ""


def test_a_survey_counts_its_compilations_and_assertions(migration):
    measures = migration.survey.measures
    assert all(each.compilations > 0 for each in measures.passes if each.name in ("reading", "casting"))
    assert measures.assertions["absent, member"] == migration.text["absence.js"].count("previous!")


def test_no_value_in_the_tests_contradicts_a_type(tmp_path, migration):
    folder = tmp_path / "copy"
    process.run(["cp", "-a", str(migration.folder), str(folder)], tmp_path)
    (folder / "test.js").write_text(TEST)
    with closing(holds.Witness()) as witness:
        files = {name: name.replace(".js", ".ts") for name in SOURCES}
        instrumented = witness.instrument(folder, files, entries=["index.js"])

    traced = holds.trace(instrumented, folder, lambda: run_tests(folder, "node test.js", 60))
    seen = holds.witnessed(instrumented, traced)

    assert (traced.has_failure, seen.gate.findings) == (False, ())
    assert seen.reached > 0.9 * seen.places > 30
