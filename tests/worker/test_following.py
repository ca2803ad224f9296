"""A survey that follows an earlier one changes only what the edits call for."""

import json

import pytest

from orchestrator.workers.compiler.changes import gist
from orchestrator.workers.compiler.evidence import updated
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
def test_a_renamed_file_keeps_its_draft(first):
    uses = [("'./text'", "'./words'")]
    second = followed(first.then({"lib/index.js": uses}, {"lib/text.js": "lib/words.js"}))
    assert second.drafts["lib/words.js"] == first.drafts["lib/text.js"]
    assert second.drafts["lib/index.js"] == first.drafts["lib/index.js"].replace(*uses[0])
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
