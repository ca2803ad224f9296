"""The rewrites on sources that are TypeScript already."""

from oracles.node import toolchain
from tests.modern.harness import PAIRS, node, read, rewritten_typescript, services, write

BEFORE, AFTER = PAIRS / "migrated/before", PAIRS / "migrated/after"


def output_of(folder, files):
    """The compiler fails on any error."""
    (write(folder, files) / "node_modules").symlink_to(toolchain() / "node_modules")
    node(folder, "node_modules/typescript/bin/tsc", "--rootDir", "src", "--outDir", "out", "--erasableSyntaxOnly")
    return node(write(folder / "out", {"test/all.js": files["test/all.js"]}), "test/all.js")


def test_the_pair_is_what_is_written_today_and_compiles_and_runs_the_same(tmp_path):
    after, kept = rewritten_typescript(tmp_path / "javascript", read(BEFORE))

    assert (after, kept) == (read(AFTER), []), "run `make pairs`, and read the diff"
    assert output_of(tmp_path / "after", after) == "Bo week\nAna week\n10 9 Ana\n"


def test_erased_files_keep_their_lines_and_pass_the_tests_of_their_javascript(tmp_path):
    files = read(PAIRS.with_name("pairs"))
    typed = {path: text for path, text in files.items() if path.endswith(".ts")}
    erased = {path.replace(".ts", ".js"): services()[1].erase(path, text) for path, text in typed.items()}

    assert [it.count("\n") for it in erased.values()] == [it.count("\n") for it in typed.values()]
    assert node(write(tmp_path / "erased", files | erased), "test.js") == node(
        write(tmp_path / "plain", files), "test.js"
    )


def test_an_enum_is_exported_and_a_module_that_uses_commonjs_names_keeps_its_format(tmp_path):
    kind = "enum Kind {\n  Day = 1,\n}\n"
    place = "export const place = __dirname;\n"
    files = read(BEFORE) | {"src/lib/kind.ts": f"{kind}\nexport = Kind;\n", "src/lib/place.ts": place}

    after, kept = rewritten_typescript(tmp_path, files)

    assert after["src/lib/kind.ts"].startswith(f"{kind}\nexport default Kind;\n")
    assert after["src/lib/place.cts"] == place
    assert kept == ["src/lib/place.ts:1: it stays CommonJS, since it mixes `__dirname` with `import` and `export`"]


def test_a_namespace_with_values_is_given_as_the_reason_to_stay_commonjs(tmp_path):
    make = "function make() {}\nnamespace make {\n  export const size = 2;\n}\n\nexport = make;\n"

    after, kept = rewritten_typescript(tmp_path, read(BEFORE) | {"src/lib/make.ts": make})

    assert after["src/lib/make.cts"] == make
    assert kept == ["src/lib/make.ts:2: it stays CommonJS, since a namespace adds values to `make`"]


def test_a_self_that_a_type_names_stays_and_the_others_go(tmp_path):
    method = "  {}(list: number[]) {{\n    const self = this;\n    list.forEach(function (n: {}) {{\n"
    method += "      self.size += n;\n    }});\n  }}\n"
    named, plain = method.format("grow", "typeof self.size"), method.format("add", "number")
    files = read(BEFORE) | {"src/lib/box.ts": f"class Box {{\n  size = 1;\n{named}{plain}}}\n\nexport = Box;\n"}

    after, _ = rewritten_typescript(tmp_path, files)

    assert named in after["src/lib/box.ts"]
    assert "add(list: number[]) {\n    list.forEach((n: number) => {\n      this.size += n;" in after["src/lib/box.ts"]
