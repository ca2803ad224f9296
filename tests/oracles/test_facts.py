"""The symbols and casts that are kept of a file."""

from collections import Counter


def facts(bench, text):
    judgement = bench.project({"a.js": "\n"}, {"a.ts": text}, whole=False)
    assert judgement.findings("strict") == []
    return bench.judge.facts(judgement.subject)["a.js"], bench.judge.figures(judgement.subject, whole=False)


def symbols(bench, text):
    found = facts(bench, text)[0]["symbols"]
    return {each["name"]: (each["kind"], each["line"], each["type"], each["exported"]) for each in found}


def test_declarations_and_members_have_the_checkers_types(bench):
    assert symbols(
        bench,
        """import path = require("node:path");
        export class Box<T> extends Map<string, T> {
          private secret = 1;
          constructor(readonly label: string) { super(); }
          get width() { return this.secret * 2; }
          find(key: string): T;
          find(key: number): T[];
          find(key: string | number): T | T[] { return []; }
        }
        interface Shape { area?(): number; tags?: string[] }
        type Id = string /* or */ | "a // b";
        const { length } = path.sep, twice = (n: number) => [n, n];
        function join(a: string, b = 1, ...rest: Id[]) { return a + b; }
        export { join };
        """,
    ) == {
        "Box": ("class", 2, "class Box<T> extends Map<string, T>", True),
        "Box.secret": ("property", 3, "number", False),
        "Box.constructor": ("method", 4, "new (label: string) => Box<T>", True),
        "Box.label": ("property", 4, "string", True),
        "Box.width": ("property", 5, "number", True),
        "Box.find": ("method", 8, "((key: string) => T) & ((key: number) => T[])", True),
        "Shape": ("interface", 10, "interface Shape", False),
        "Shape.area": ("method", 10, "() => number", False),
        "Shape.tags": ("property", 10, "string[] | undefined", False),
        "Id": ("type", 11, 'string | "a // b"', False),
        "length": ("variable", 12, "number", False),
        "twice": ("function", 12, "(n: number) => number[]", False),
        "join": ("function", 13, "(a: string, b?: number, ...rest: string[]) => string", True),
    }


def test_functions_that_are_assigned_to_members(bench):
    text = """interface App { use(name: string): App }
        var app = module.exports = {} as App;
        app.use = function (name) { return this; };
        declare class Layer { match(path: string): boolean }
        function Layer() {}
        Layer.prototype.match = function (path) { return !path; };
        exports.load = require("node:os") as { name: string };
        (function () {
          function wrapped(n: number) { return n; }
        })();
        """
    found = symbols(bench, text)
    assert found["app.use"] == ("method", 3, "(name: string) => App", True)
    assert found["Layer.match"] == ("method", 6, "(path: string) => boolean", False)
    assert found["load"] == ("variable", 7, "{ name: string; }", True)
    assert found["wrapped"] == ("function", 9, "(n: number) => number", False)
    (use,) = (each for each in facts(bench, text)[0]["symbols"] if each["name"] == "app.use")
    assert use["spans"] == [[3, 3], [1, 1]], "its type is written in the interface"


def test_a_type_names_no_workspace(bench):
    head = {"a.ts": 'export const load = () => import("./b.js");\n', "b.ts": "export const b = 1;\n"}
    subject = bench.subject({"a.js": "\n"}, head)
    (symbol,) = bench.judge.facts(subject)["a.js"]["symbols"]
    assert 'import("./b"' in symbol["type"] and str(bench.folder) not in symbol["type"]


def test_casts_add_up_to_the_figures(bench):
    found, figures = facts(
        bench,
        """const os = require("node:os") as { name?: string };
        const a = os as unknown as string, b = [1] as const;
        const c = os as unknown as object as Date;
        const d = os.name!.length as number;
        let e!: number;
        const f: number = JSON.parse("1");
        function get<T>(): T { return 0 as never; }
        function g(x: string): void;
        function g(x: unknown) {}
        """,
    )
    casts = found["casts"]
    assert [(each["line"], each["kind"], each["text"]) for each in casts] == [
        (1, "require", 'require("node:os") as { name?: string }'),
        (2, "forced", "os as unknown as string"),
        (3, "forced", "os as unknown as object as Date"),
        (3, "forced", "os as unknown as object"),
        (4, "assertion", "os.name!.length as number"),
        (4, "non-null", "os.name!"),
        (5, "non-null", "e!: number"),
        (6, "assertion", 'f: number = JSON.parse("1")'),
        (7, "forced", "function get<T>(): T { return 0 as never; }"),
        (7, "forced", "0 as never"),
        (8, "assertion", "function g(x: string): void;"),
    ]
    assert Counter(each["kind"] for each in casts)["forced"] == figures["forced_casts"] == 5
    assert sum(each["assertions"] for each in casts) == figures["assertions"] == 12
