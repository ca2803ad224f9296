"""A survey that follows an earlier one changes only what the edits call for."""

import json
import re

import pytest

from orchestrator.inference.changes import NEAR_BYTES, gist
from orchestrator.inference.evidence import updated
from tests.worker.history import OPTIONS, Version, tsconfig

slow = pytest.mark.slow
FILES = {
    "package.json": json.dumps({"name": "shop", "main": "lib/index.js"}),
    "lib/money.js": """\
'use strict';
function format(cents) {
  return '$' + String(cents);
}

function half(cents) {
  return cents / 2;
}

module.exports = { format, half };
""",
    "lib/cart.js": """\
'use strict';
const { half } = require('./money');

class Cart {
  constructor(owner) {
    this.owner = owner;
    this.items = [];
  }

  add(item) {
    this.items.push(item);
    return item.name.length;
  }

  total() {
    return half(this.items.reduce((sum, item) => sum + item.price, 0));
  }
}

module.exports = Cart;
""",
    "lib/text.js": """\
'use strict';
function shout(words) {
  return words.toUpperCase();
}

module.exports = { shout };
""",
    "lib/index.js": """\
'use strict';
const Cart = require('./cart');
const { format } = require('./money');
const { shout } = require('./text');

function bill(owner, item) {
  const cart = new Cart(owner);
  cart.add(item);
  return shout(owner) + format(cart.total());
}

module.exports = { bill };
""",
    "test.js": "require('./lib').bill('ann', { name: 'tea', price: 4 });\n",
}
CLUB = {
    "lib/club.js": """\
'use strict';
const { EventEmitter } = require('events');
const { names } = require('./names');

class Club extends EventEmitter {
  constructor() {
    super();
    this.members = new Map();
    this.tags = [];
    this.notes = null;
  }

  join(member) {
    this.members.set(member.id, member);
    this.tags.push(member.id);
    this.notes = [member.id];
  }

  all(open) {
    if (!open) return new Map();
    return this.members;
  }

  line() {
    return names(this.tags) + this.notes.length;
  }
}

module.exports = Club;
""",
    "lib/names.js": "'use strict';\nexports.names = function (words) {\n  return [...words].join();\n};\n",
    "lib/queue.js": """\
'use strict';
const state = { seen: new Map(), hits: 0 };
let cache = new Map();

function Queue() {
  this.done = 0;
}

Queue.prototype.add = function (job) {
  if (!job.trim()) return;
  this.done += 1;
  state.seen.set(job, 1);
  state.hits += 1;
  cache.set(job, 1);
};

Queue.prototype.finished = function () {
  return this.done;
};

function count(all) {
  return [...all].length;
}

Queue.prototype.cached = function () {
  return count(cache);
};

module.exports = Queue;
""",
}
CLUB_TEST = """\
const club = new (require('./lib/club'))();
club.join({ id: 'ann' }), club.all(true), club.all(false), club.line();
const queue = new (require('./lib/queue'))();
queue.add('wash'), queue.finished(), queue.cached();
"""
TYPEDEF = """\
/**
 * @typedef {Object} Item
 * @property {string} name
 * @property {number} price
 */

"""
ITEM = """\
/** @typedef {'g' | 'kg'} Unit */

/** @returns {Item} */
function make() {
  return { name: 'tea', price: 4 };
}

module.exports = { make };
"""
SHELF = """\
'use strict';
const { make } = require('./item');

class Shelf {
  constructor() {
    this.items = [];
  }

  fill() {
    this.items.push(make());
  }
}

module.exports = Shelf;
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return Version(tmp_path_factory.mktemp("history"), FILES).take()


def followed(version):
    assert version.fallback is None
    assert version.failures() == []
    return version


def test_an_edit_in_a_function_changes_only_its_lines(first):
    guard = ("  return cents / 2;", "  if (cents < 0) throw new RangeError('negative');\n  return cents / 2;")
    second = first.then({"lib/money.js": [guard]})
    assert second.fallback is None
    assert second.redone == {"lib/money.js"}
    assert second.drafts["lib/money.js"] == first.drafts["lib/money.js"].replace(*guard)
    assert second.survey.declarations == first.survey.declarations


def test_a_new_call_widens_its_callee_in_another_file(first):
    second = followed(first.then({"lib/index.js": [("shout(owner) +", "shout(owner) + format('free') +")]}))
    assert "function format(cents: string | number)" in second.drafts["lib/money.js"]
    assert " as " not in second.drafts["lib/index.js"]
    assert second.redone == {"lib/index.js", "lib/money.js"}


@slow
def test_a_new_file_is_typed_from_the_tests_and_with_the_names_of_the_others(first):
    tax = "'use strict';\nfunction tax(cart, rate, note) {\n  return [cart.total() * rate, note + ''];\n}\n"
    second = followed(
        first.then(
            {
                "lib/tax.js": tax + "module.exports = { tax };\n",
                "test.js": "require('./lib/tax').tax(new (require('./lib/cart'))('ann'), 0.2, true);\n",
            }
        )
    )
    assert "function tax(cart: Cart, rate: number, note: boolean)" in second.drafts["lib/tax.js"]
    assert second.redone == {"lib/tax.js"}


@slow
def test_a_new_parameter_is_optional_for_the_callers_that_lack_it(first):
    edit = [("format(cents)", "format(cents, sign)"), ("'$' +", "(sign || '$') +")]
    test = FILES["test.js"] + "require('./lib/money').format(1, 'E');\n"
    second = followed(first.then({"lib/money.js": edit, "test.js": test}))
    assert "function format(cents: number, sign?: string)" in second.drafts["lib/money.js"]
    assert second.redone == {"lib/money.js"}


@slow
def test_a_dependant_follows_a_result_that_changes(first):
    second = followed(first.then({"lib/money.js": [("return cents / 2", "return cents ? cents / 2 : null")]}))
    assert "number | null" in second.survey.declarations["lib/cart.js"].text
    assert "lib/text.js" not in second.redone


@slow
def test_a_new_field_and_a_new_member_of_an_object_are_declared(first):
    edit = [
        ("this.items = [];", "this.items = [];\n    this.count = 0;"),
        ("    return item.n", "    this.count += item.amount;\n    return item.n"),
    ]
    second = followed(first.then({"lib/cart.js": edit, "test.js": [("price: 4", "price: 4, amount: 2")]}))
    assert "declare count: number" in second.drafts["lib/cart.js"]
    assert "amount: number" in "".join(second.drafts.values())


@slow
def test_what_an_edit_makes_needless_goes(first):
    tag = "function tag(words) {\n  const made = { size: words.length, spare: 1 };\n  return wrap(made);\n}\n"
    wrap = "function wrap(made) {\n  return made.size + made.spare;\n}\n"
    find = "function find(words) {\n  const found = words.match(/a/);\n  return found.length;\n}\n"
    second = first.then(
        {"lib/text.js": [("module.exports = { shout", f"{tag}{wrap}{find}module.exports = {{ tag, find, shout")]}
    )
    assert second.drafts["lib/text.js"].count("!") == 1
    assert "spare: number" in second.drafts["lib/text.js"]
    edit = [(", spare: 1", ""), (" + made.spare", ""), ("  return found.", "  if (!found) return 0;\n  return found.")]
    third = followed(second.then({"lib/text.js": edit}))
    assert "spare" not in third.drafts["lib/text.js"]
    assert find.replace("(words)", "(words: string)").replace(*edit[2]) in third.drafts["lib/text.js"]


@slow
def test_a_value_of_another_sort_is_typed_as_in_a_first_run(tmp_path):
    files = {"package.json": "{}", **CLUB, "test.js": CLUB_TEST}
    club = [
        ("members = new Map()", "members = []"),
        ("members.set(member.id, member)", "members.push(member)"),
        ("return new Map()", "return []"),
        ("tags = []", "tags = new Set()"),
        ("tags.push", "tags.add"),
        ("notes = null", "notes = []"),
    ]
    queue = [
        ("done = 0", "done = []"),
        ("done += 1", "done.push(job)"),
        ("seen: new Map(), hits: 0", "seen: new Set(), hits: []"),
        ("seen.set(job, 1)", "seen.add(job)"),
        ("hits += 1", "hits.push(job)"),
        ("cache = new Map()", "cache = []"),
        ("cache.set(job, 1)", "cache.push(job)"),
    ]
    second = followed(Version(tmp_path, files).take().then({"lib/club.js": club, "lib/queue.js": queue}))
    assert second.drafts == Version(tmp_path, second.files).take().drafts
    assert "declare members: Member[];" in second.drafts["lib/club.js"]
    assert "finished(): string[];" in second.drafts["lib/queue.js"]
    assert "words: Set<string>" in second.drafts["lib/names.js"]


@slow
def test_a_value_of_the_same_sort_keeps_its_type_and_so_does_a_namesake(tmp_path):
    tally = """\
class Tally {
  constructor() {
    this.count = 0;
    this.last = null;
    this.size = 0;
  }
}
class Box {
  constructor(size) {
    this.size = size;
  }
}
let latest = null;
function keep(value) {
  latest = value;
}
module.exports = { Tally, Box, keep };
"""
    use = "const { Tally, Box, keep } = require('./tally');\nconst tally = new Tally();\n"
    use += "tally.count = 'many';\ntally.last = new Date();\nnew Box('big');\nkeep(true);\n"
    # The file that gave these types is too far away to be seeded again.
    use += f"// {'-' * NEAR_BYTES}\n"
    before = Version(tmp_path, {"package.json": "{}", "lib/tally.js": tally, "lib/use.js": use}).take()
    edit = [("count = 0", "count = 1"), ("size = 0", "size = false")]
    edit += [("last = null", "last = undefined"), ("= null", "= undefined")]
    draft = followed(before.then({"lib/tally.js": edit})).drafts["lib/tally.js"]
    for kept in ("count: string | number;", "last?: Date;", "size: boolean;", "size: string;"):
        assert f"declare {kept}" in draft
    assert "let latest: boolean | undefined = undefined;" in draft


@slow
def test_a_typedef_that_is_renamed_moved_or_deleted_leaves_nothing_behind(tmp_path):
    files = {"package.json": "{}", "lib/item.js": f"'use strict';\n{TYPEDEF}{ITEM}", "lib/shelf.js": SHELF}
    before = Version(tmp_path, files).take()
    assert "items: Item[]" in before.drafts["lib/shelf.js"]

    renamed = followed(before.then({"lib/item.js": files["lib/item.js"].replace("Item", "Product")}))
    assert renamed.drafts == {file: draft.replace("Item", "Product") for file, draft in before.drafts.items()}

    imported = "/** @typedef {import('./types').Item} Item */\n\n"
    types = f"'use strict';\n{TYPEDEF}exports.version = 1;\n"
    edit = [(TYPEDEF, imported), ("/** @typedef {'g' | 'kg'} Unit */\n\n", "")]
    moved = followed(before.then({"lib/item.js": edit, "lib/types.js": types}))
    assert [file for file, draft in moved.drafts.items() if "interface Item" in draft] == ["lib/types.js"]
    assert "items: Item[]" in moved.drafts["lib/shelf.js"]
    assert "Unit" not in moved.drafts["lib/item.js"]


@slow
def test_a_renamed_file_keeps_its_draft(first):
    uses = [("'./text'", "'./words'")]
    second = followed(first.then({"lib/index.js": uses}, {"lib/text.js": "lib/words.js"}))
    assert second.drafts["lib/words.js"] == first.drafts["lib/text.js"]
    assert second.drafts["lib/index.js"] == first.drafts["lib/index.js"].replace(*uses[0]).replace(
        "import text =", "import words ="
    ).replace("= text;", "= words;")
    assert "lib/text.js" not in second.survey.declarations


@slow
def test_the_types_of_a_deleted_file_go_to_those_that_still_need_them(first):
    index = (
        "'use strict';\nfunction bill(owner, item) {\n  return owner + item.name;\n}\n\nmodule.exports = { bill };\n"
    )
    second = followed(first.then({"lib/cart.js": None, "lib/index.js": index}))
    assert set(second.drafts) == {"lib/index.js", "lib/money.js", "lib/text.js"}
    assert "name: string" in second.drafts["lib/index.js"]


@slow
def test_a_type_that_several_files_need_is_not_copied_into_each(tmp_path):
    make = "function make() {\n  return { name: 'tea', price: 4, unit: 'g' };\n}\nmodule.exports = { make };\n"
    line = "function line(item) {\n  return item.name + item.price + item.unit;\n}\nmodule.exports = { line };\n"
    test = "for (const file of 'ab') require(`./lib/${file}`).line(require('./lib/item').make());\n"
    files = {"package.json": "{}", "lib/item.js": make, "lib/a.js": line, "lib/b.js": line, "test.js": test}
    before = Version(tmp_path, files).take()
    assert "price: number" in before.drafts["lib/item.js"]
    after = before.then({"lib/item.js": None, "lib/goods.js": make, "test.js": [("lib/item", "lib/goods")]})
    assert after.fallback.startswith("lib/item.js is gone, and several files need its type")
    assert "".join(after.drafts.values()).count("price: number") == 1


@slow
def test_files_that_were_merged_leave_the_others_as_they_are(first):
    merged = {}
    for file in ("lib/money.js", "lib/cart.js"):
        merged |= {file: None, file.removesuffix("js") + "ts": first.drafts[file]}
    second = followed(first.then(merged))
    assert set(second.drafts) == {"lib/index.js", "lib/text.js"}
    assert second.redone == set()
    third = followed(second.then({"lib/index.js": [("  cart.add(item);", "  cart.add(item);\n  cart.add(item);")]}))
    assert third.redone == {"lib/index.js"}


@slow
def test_other_compiler_options_are_met(first):
    last = "function last(words) {\n  return words.split(' ')[0].length;\n}\n\nmodule.exports = { shout, last };"
    second = first.then({"lib/text.js": [("module.exports = { shout };", last)]})
    third = second.then({"tsconfig.json": tsconfig({"include": ["lib"]}, **OPTIONS, noUncheckedIndexedAccess=True)})
    assert "[0]!" not in second.drafts["lib/text.js"]
    assert "[0]!" in third.drafts["lib/text.js"]
    assert third.redone == {"lib/text.js"}


@slow
def test_a_survey_of_another_format_is_taken_again(first):
    old = Version(first.folder, FILES)
    old.memories = first.memories | {"survey": first.survey.model_copy(update={"format": ""}).model_dump_json()}
    second = Version(first.folder, FILES, old).take()
    assert second.fallback == "another version of stepstone made it"
    assert second.survey == first.survey


@slow
def test_a_resume_after_any_stored_value_gives_the_same_survey(first):
    second = first.then({"lib/index.js": [("shout(owner) +", "shout(owner) + format('free') +")]})
    keys = list(second.memories)
    assert len(keys) > 2
    for count in range(len(keys)):
        resumed = Version(first.folder, second.files, first)
        resumed.memories = {key: second.memories[key] for key in keys[:count]}
        assert resumed.take().memories == second.memories


def test_new_observations_replace_those_of_the_same_files():
    earlier = {"files": ["a.js", "b.js"], "facts": {"site 0:1": ["string"], "site 1:1": ["number"]}}
    fresh = {"files": ["b.js"], "facts": {"site 0:2": ["object 0:3"]}}
    assert updated(earlier, fresh, {"a.js": "c.js"}) == {
        "files": ["c.js", "", "b.js"],
        "facts": {"site 0:1": ["string"], "site 2:2": ["object 2:3"]},
    }


def test_the_gist_of_declarations_is_their_types():
    text = "export declare function f(a: string | null, b: number): 1 | 60;\n"
    assert gist(text) == gist("/**\n * Does it.\n */\n" + text.replace("1 | 60", "60 | 1"))
    for other in ("a: string, b: number | null", "a: number, b: string | null", "a: string | null, b?: number"):
        assert gist(text) != gist(text.replace("a: string | null, b: number", other))
    one, other = "((a: string) => 1)", "((b: string) => 1)"
    assert gist(f"let f: {one} | {other};") == gist(f"let f: {other} | {one} | {other};")


@slow
def test_new_code_in_an_application_gets_its_dependencies_types(tmp_path):
    server = "const http = require('http');\nconst { show } = require('./show');\nhttp.createServer(show);\n"
    show = "function show(asked, answer) {\n  answer.end(asked.url);\n}\nmodule.exports = { show };\n"
    files = {"package.json": '{"scripts": {"start": "node lib"}}', "lib/index.js": server, "lib/show.js": show}
    hide = ("module.exports = { show }", "function hide(one, two) {\n  two.end();\n}\nmodule.exports = { show, hide }")
    used = [
        ("{ show }", "{ show, hide }"),
        ("http.createServer(show);", "http.createServer(show).on('request', hide);"),
    ]
    after = Version(tmp_path, files).take().then({"lib/show.js": [hide], "lib/index.js": used})
    assert after.fallback == "an application's types come from all of its files"
    assert re.search(r"hide\(one: [\w.]*IncomingMessage, two: [\w.]*ServerResponse", after.drafts["lib/show.js"])


@slow
def test_a_function_loses_its_type_parameter_once_it_looks_into_the_value(first):
    pick = "function pick(items) {\n  const item = items[0];\n  return item;\n}\nmodule.exports = { pick, shout"
    test = FILES["test.js"] + "require('./lib').pick(['a']);\n"
    index = [("const { shout }", "const { pick, shout }"), ("{ bill }", "{ bill, pick }")]
    second = first.then({"lib/text.js": [("module.exports = { shout", pick)], "lib/index.js": index, "test.js": test})
    assert "function pick<T>(items: T[])" in second.drafts["lib/text.js"]
    counted = followed(
        second.then({"lib/text.js": [("  return item;", "  if (!items.length) throw new Error();\n  return item;")]})
    )
    assert "function pick<T>(items: T[])" in counted.drafts["lib/text.js"]
    third = followed(counted.then({"lib/text.js": [("return item;", "return item.toUpperCase();")]}))
    assert "function pick(items: string[])" in third.drafts["lib/text.js"]
    assert " as " not in third.drafts["lib/text.js"]
