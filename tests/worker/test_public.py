"""An entry point's users can name its types, whatever form its exports have."""

import pytest

from tests.worker.harness import migrate

MAKER = """\
function Cart(owner) { this.owner = owner; this.items = []; }
Cart.prototype.add = function (item) { this.items.push({ name: item.name, price: item.price, count: item.count }); };
"""
SOURCES = {
    "umd.js": f"""\
(function (root, factory) {{
  if (typeof module === 'object') module.exports = factory();
  else root.Cart = factory();
}})(globalThis, function () {{
{MAKER}  return Cart;
}});
""",
    "members.js": f"""\
(function () {{
{MAKER}  if (typeof module === 'object') module.exports = {{ Basket: Cart, size: 1 }};
}})();
""",
    "script.js": f"{MAKER}if (typeof exports === 'object') exports.Trolley = Cart;\n",
    "variable.js": "const Box = class { constructor(size) { this.size = size; } };\nmodule.exports = Box;\n",
    "attached.js": "const Crate = require('./crate');\nfunction make() {}\n"
    "exports = module.exports = make;\nexports.Crate = Crate;\n",
    "crate.js": "const Crate = class {};\nmodule.exports = Crate;\n",
    "plain.js": "if (typeof module === 'object') module.exports = function () { return 1; };\n",
}
TEST = """
const item = { name: 'a', price: 1, count: 2 };
for (const Cart of [require('./umd'), require('./members').Basket, require('./script').Trolley])
  new Cart('a').add(item);
new (require('./variable'))(1);
require('./plain')();
"""


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("public"), SOURCES, TEST, entries=[it for it in SOURCES if it != "crate.js"])


def test_the_program_is_the_same(migration):
    assert migration.test_output.code == 0, migration.test_output.output
    assert (migration.findings, migration.failures) == ([], [])


def test_only_a_file_with_types_to_export_names_its_exports(migration):
    assert migration.lines("umd.js")[-1] == "export = moduleExports;"
    assert "moduleExports" not in migration.text["plain.js"]


def test_each_constructor_is_a_type_in_the_declarations_too(migration):
    for source in SOURCES:
        (migration.folder / f"built-{source.replace('.js', '.d.ts')}").write_text(
            migration.survey.declarations[source].text
        )
    user = """\
import Cart = require('./built-umd');
import Box = require('./built-variable');
import { Basket } from './built-members';
import { Trolley } from './built-script';
export const carts: [Cart, Basket, Trolley, Box] = [new Cart('a'), new Basket('a'), new Trolley('a'), new Box(1)];
import { Crate } from './built-attached';
export const crate: Crate = new Crate();
export const owners: string[] = [carts[0].owner, carts[1].owner, carts[2].owner];
// @ts-expect-error
export const wrong: Cart = 1;
"""
    assert migration.errors_in(user) == ""


def test_two_entry_points_do_not_pass_on_each_others_types(tmp_path):
    module = """\
/** @typedef {{{{ {own}: number }}}} {own} */
/**
 * @param {{{own}}} own
 * @param {{import('./{other}').{other}}} other
 */
function add(own, other) {{ return own.{own} + other.{other}; }}
class Own {{}}
module.exports = {{ add, Own }};
"""
    sources = {f"{own}.js": module.format(own=own, other=other) for own, other in ("AB", "BA")}
    migration = migrate(tmp_path, sources, entries=list(sources))
    assert (migration.findings, migration.failures) == ([], [])
    assert "export type { A };" in migration.lines("A.js")
