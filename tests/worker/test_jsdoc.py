"""A project that JSDoc types throughout, and that has no tests, keeps those types and needs no casts of ours."""

import re

import pytest

from tests.worker.harness import migrate

SOURCES = {
    "graph.js": """\
const PENDING = Symbol("pending");

/** @typedef {string | Entries} Value */
/** @typedef {{ [key: string]: Value }} Entries */

class Edge {
  /** @param {number} weight */
  constructor(weight) {
    this.weight = weight;
  }
}

/** @template T */
class Bag {
  /** @param {T} item */
  constructor(item) {
    this.item = item;
  }
}

class Graph {
  /** @param {string} name */
  constructor(name) {
    /** @type {string | undefined} */
    this.label = undefined;
    this.lists = Object.freeze({
      /** @type {Set<Edge>} */
      edges: new Set(),
      /** @type {string[]} */
      names: [],
    });
    this.name = name;
  }

  /**
   * Finds the first weight.
   * @overload
   * @returns {number}
   */
  /**
   * @overload
   * @param {string} unit
   * @returns {string}
   */
  /**
   * @param {string=} unit
   * @returns {string | number}
   */
  weigh(unit) {
    const [first] = this.lists.edges;
    return unit ? first.weight + unit : first.weight;
  }
}

Graph.Edge = Edge;
Graph.Bag = Bag;
Graph.PENDING = PENDING;
Graph.LOWEST = -1;

module.exports = Graph;
""",
    "walk.js": """\
const { Edge, Bag, LOWEST } = require("./graph");

/** @import Graph, { Value } from "./graph" */
/** @import * as graphs from "./graph" */
/** @typedef {[string, number]} Pair */
/** @typedef {{ [name: string]: (graph: Graph) => number }} Measures */

/**
 * @template {Graph} [G=Graph]
 * @param {G} graph
 * @returns {G}
 */
function grow(graph) {
  graph.lists.edges.add(new Edge(LOWEST));
  return graph;
}

/**
 * @param {InstanceType<graphs.Edge>} edge
 * @returns {graphs.Bag<number>}
 */
function wrap(edge) {
  return new Bag(edge.weight);
}

/** @param {Pair} pair */
function label(...pair) {
  return pair[0].repeat(pair[1]);
}

/** @param {Value} value */
function isText(value) {
  return typeof value === "string";
}

/** @type {Measures} */
const MEASURES = { first: (graph) => graph.weigh(), wide: (graph) => graph.weigh("kg").length };

module.exports = { grow, wrap, label, isText, MEASURES };
""",
    "plugin.js": """\
/** @typedef {{ meta: object, create(size: number): { finish(text: string): string } }} Plugin */

/** @type {Plugin} */
module.exports = {
  meta: {},
  create(size) {
    return { finish: (text) => text.slice(size) };
  },
};
""",
}

# Each of these kept its file from being migrated.
AWKWARD = {
    "lazy.js": """\
/** @extends {Map<string, number>} */
class Lazy extends Map {
  #hidden = 1;

  /** @returns {IterableIterator<unknown>} */
  *values() {
    for (const load of super.values()) yield load(this.#hidden);
  }
}

module.exports = { Lazy, async ready() {} };
""",
    "api.js": 'const { Lazy } = require("./lazy");\n\nmodule.exports = { Lazy };\n',
    "check.js": """\
/**
 * @param {unknown} given
 * @returns {asserts misnamed is Function}
 */
function check(given) {
  if (typeof given !== "function") throw new TypeError("no function");
}

module.exports = check;
""",
    "mixin.js": """\
/** @param {(new () => Error) | null} Base */
function derive(Base) {
  class Derived extends Base {}
  return new Derived() instanceof Error;
}

module.exports = derive;
""",
    "queue.js": """\
class Queue {
  /** @returns {Iterator<string>} */
  [Symbol.iterator]() {
    return ["a"].values();
  }
}

/** @param {Queue | undefined} queue */
function listed(queue) {
  return [...queue];
}

module.exports = { Queue, listed };
""",
    "parser.js": """\
/** @typedef {string | Scope} ExportedScope */

class Scope {}

class Parser {
  /** @param {ExportedScope} scope */
  enter(scope) {
    return scope;
  }
}

Parser.Scope = Scope;

module.exports = Parser;
""",
    "scopes.js": """\
/** @param {import("./parser").Scope} scope */
exports.open = (scope) => [scope];
""",
    "code.js": """\
/** @typedef {CallableFunction | NewableFunction} Code */
/** @typedef {Parameters<JSON["stringify"]>[0]} Data */

/**
 * @param {Code} code
 * @param {Data} data
 */
function describe(code, data) {
  /** @type {Date["constructor"] | undefined} */
  let last;
  if (data) last = new Date().constructor;
  return code.name + String(last);
}

module.exports = describe;
""",
    "walker.js": """\
/** @typedef {{ names: string[] }} Parts */

/** @template {Parts} [P=Parts] */
class Walker {}

/** @extends {Walker<import("./missing").StyleParts>} */
class StyleWalker extends Walker {}

module.exports = { Walker, StyleWalker };
""",
}


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return migrate(tmp_path_factory.mktemp("jsdoc"), SOURCES | AWKWARD)


def test_every_file_passes_the_gates(migration):
    assert migration.findings == []
    assert migration.failures == []


def test_no_cast_is_added(migration):
    casts = [line for source in SOURCES for line in migration.lines(source) if re.search(r" as (?!Edge|Bag)|\w!", line)]
    assert casts == ["names: [] as string[],"]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("graph.js", "type Entries = { [key: string]: Value };"),
        ("graph.js", "declare label?: string;"),
        ("graph.js", "declare lists;"),
        ("graph.js", "edges: new Set<Edge>(),"),
        ("graph.js", "declare static Edge: typeof Edge;"),
        ("graph.js", "declare static LOWEST: number;"),
        ("graph.js", "/** Finds the first weight. */"),
        ("graph.js", "weigh(unit: string): string;"),
        ("walk.js", "function grow<G extends Graph = Graph>(graph: G): G {"),
        ("walk.js", "function label(...pair: Pair) {"),
        ("plugin.js", "const plugin: Plugin = {"),
        ("plugin.js", "return { finish: (text) => text.slice(size) };"),
        ("check.js", "function check(given: unknown): void {"),
        ("queue.js", "return [...queue!];"),
        ("parser.js", "type ExportedScope = string | Scope;"),
        ("parser.js", "type ExportedScopeType = Scope;"),
        ("code.js", "type Code = ((...args: never[]) => unknown) | (abstract new (...args: never[]) => unknown);"),
        ("code.js", "type Data = unknown;"),
        ("walker.js", "class StyleWalker extends Walker<Parts> {}"),
        ("lazy.js", "*values(): MapIterator<number> {"),
    ],
)
def test_the_types_are_the_authors(migration, source, line):
    assert line in migration.lines(source)


def test_no_type_stays_in_a_comment(migration):
    assert [source for source in SOURCES if re.search(r"@(\w+ \{|overload|import)", migration.text[source])] == []


def test_a_type_argument_that_breaks_a_limit_gives_way(tmp_path):
    walker = "/**\n * @template N\n * @template {{ node: N }} P\n */\nclass Walker {}\n\nmodule.exports = Walker;\n"
    style = 'const Walker = require("./walker");\n\n/** @extends {Walker<number, string>} */\n'
    style += "class Style extends Walker {}\n\nmodule.exports = Style;\n"

    migrated = migrate(tmp_path, {"walker.js": walker, "style.js": style})

    assert (migrated.findings, migrated.failures) == ([], [])
    assert "extends Walker<number, never>" in migrated.text["style.js"]


def test_the_declarations_of_a_file_that_stays_hold_nothing_that_works_out_to_any(tmp_path):
    stays = "/** @param {ReturnType<typeof JSON.parse>} data */\nexports.save = function (data) {};\n"

    migrated = migrate(tmp_path, {"a.js": "require('./stays').save(1);\n"}, others={"stays.js": stays})

    assert "save(data: unknown)" in migrated.survey.declarations["stays.js"].text
    assert migrated.failures == []
