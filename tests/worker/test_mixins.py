"""Subclass factories keep the members of every layer, with no `any`."""

from tests.worker.harness import migrate

SHIPS = """\
export class Hull {
  constructor(name) {
    this.name = name;
  }
}
const Sailing = (Base) =>
  class extends Base {
    constructor(...args) {
      super(...args);
      this.knots = 0;
    }
  };
function Moored(Base) {
  return class extends Base {
    label() {
      return this.name.toUpperCase();
    }
  };
}
export class Yacht extends Moored(Sailing(Hull)) {
  log() {
    return this.label() + this.knots.toFixed(1);
  }
}
export const first = new Yacht('Tern');
"""


def test_a_class_has_the_members_of_each_factory_that_it_is_made_by(tmp_path):
    done = migrate(tmp_path, {"ships.js": SHIPS}, package={"type": "module"})
    assert (done.findings, done.failures) == ([], [])
    user = "import { first } from './ships.js';\n"
    assert done.errors_in(user + "first.knots.toFixed() + first.label().length + first.name;") == ""
    assert "'knot' does not exist" in done.errors_in(user + "first.knot;")
