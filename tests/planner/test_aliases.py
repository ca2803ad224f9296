"""Aliases that only a bundler's or a test runner's configuration defines."""

import pytest

from tests.planner.trees import project

CONFIGS = {
    "vite": (
        "vite.config.ts",
        "export default { resolve: { alias: { '@': fileURLToPath(new URL('./src', import.meta.url)) } } }",
        "@/lib/a",
    ),
    "vite, as a list": (
        "vite.config.js",
        "export default { resolve: { alias: [{ find: '~lib', replacement: `${__dirname}/src/lib` }] } }",
        "~lib/a.js",
    ),
    "vite, with a pattern": (
        "vitest.config.mjs",
        "export default { resolve: { alias: [{ find: /^@\\//, replacement: '/src/' }] } }",
        "@/lib/a",
    ),
    "vite, from the root": ("vite.config.js", "", "/src/lib/a.js?worker"),
    "webpack, through constants": (
        "config/webpack.common.js",
        "const path = require('path'); const SRC = path.resolve(__dirname, '..', 'src');\n"
        "const alias = { Lib: path.join(SRC, 'lib') }; module.exports = { resolve: { alias } };",
        "Lib/a",
    ),
    "webpack, exact": ("webpack.config.js", "module.exports = { resolve: { alias: { a$: at('src/lib/a.js') } } }", "a"),
    "webpack, modules": (
        "webpack.config.js",
        "module.exports = { resolve: { modules: ['node_modules', 'src'] } }",
        "lib/a",
    ),
    "jest": (
        "jest.config.js",
        "module.exports = { moduleNameMapper: { '^\\\\$/(.*)$': '<rootDir>/src/$1' } }",
        "$/lib/a",
    ),
    "jest, in JSON": ("jest.config.json", '{"moduleNameMapper": {"^lib(.*)$": ["<rootDir>/src/lib$1"]}}', "lib/a"),
    "babel": (".babelrc", '{"plugins": [["module-resolver", {"alias": {"~": "./src"}}]]}', "~/lib/a"),
}


@pytest.mark.parametrize(("path", "config", "specifier"), CONFIGS.values(), ids=CONFIGS)
def test_an_alias_is_an_edge(path, config, specifier):
    files = {"package.json": {"devDependencies": {"vite": "7"}}, path: config, "src/lib/a.js": ""}
    assert project(files | {"src/main.js": f"import '{specifier}';"}).imports("src/main.js") == {"src/lib/a.js"}


def test_a_mock_or_another_package_is_no_edge():
    mapper = {"^api$": "<rootDir>/src/__mocks__/api.js", "\\.css$": "<rootDir>/src/empty.js"}
    found = project(
        {
            "package.json": {"jest": {"moduleNameMapper": mapper}},
            "webpack.config.js": "module.exports = { resolve: { alias: { react: 'preact/compat', fs: false } } }",
            "src/__mocks__/api.js": "",
            "src/empty.js": "",
            "src/main.js": "import 'api'; import 'a.css'; import 'react'; import 'fs';",
        }
    )
    assert found.imports("src/main.js") == set()
