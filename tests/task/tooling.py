"""Small projects that a tool of their own builds. Each prints `SAID 9`, and keeps an import that it does not use."""

SOURCES = {
    "src/index.js": "import unused from './effect';\nimport { Square } from './square';\n"
    "export const said = `${globalThis.word} ${new Square(3).area()}`;\nconsole.log(said);\n",
    "src/effect.js": "globalThis.word = 'SAID';\nexport default 0;\n",
    "src/square.js": "export class Square {\n  constructor(side) {\n    this.side = side;\n  }\n"
    "  area() {\n    return this.side * this.side;\n  }\n}\n",
}
SPELLED = SOURCES | {"src/index.js": SOURCES["src/index.js"].replace("./square", "./square.js")}
BABEL = {"@babel/core": "7.26.0", "@babel/preset-env": "7.26.0"}
ENV = '{\n  "presets": [["@babel/preset-env", { "targets": { "node": "20" } }]]\n}\n'
TEST = "import assert from 'assert';\nimport { said } from '../src/index%s';\n"
TEST += "it('says', () => assert.match(said, / 9$/));\n"


def package(scripts, dependencies, **more):
    return {"package.json": {"private": True, "scripts": scripts, "devDependencies": dependencies, **more}}


TOOLED = {
    "babel-and-mocha": SOURCES
    | package(
        {"build": "babel src -d dist", "test": "mocha --require @babel/register"},
        BABEL
        | {"@babel/cli": "7.26.4", "@babel/register": "7.25.9", "mocha": "10.8.2"}
        | {"@babel/plugin-transform-class-properties": "7.25.9"},
    )
    | {
        ".babelrc": ENV.replace("{\n", '{\n  "plugins": ["@babel/plugin-transform-class-properties"],\n', 1),
        "test/a.test.js": TEST % "",
    },
    "webpack-and-jest": SPELLED
    | package(
        {"build": "webpack", "test": "jest"},
        BABEL | {"webpack": "5.99.9", "webpack-cli": "6.0.1", "babel-loader": "9.2.1", "jest": "29.7.0"},
        jest={"transform": {"^.+\\.jsx?$": "babel-jest"}, "moduleFileExtensions": ["js"]},
    )
    | {
        "babel.config.js": "module.exports = (api) => {\n  api.cache(true);\n"
        "  return {\n    presets: ['@babel/preset-env'],\n  };\n};\n",
        "webpack.config.js": "const path = require('path');\nconst src = path.resolve(__dirname, 'src');\n\n"
        "module.exports = {\n  mode: 'none',\n  entry: path.join(src, 'index.js'),\n"
        "  output: { filename: 'index.js' },\n"
        "  module: {\n    rules: [{ test: /\\.js$/, use: 'babel-loader' }],\n  },\n};\n",
        "test/a.test.js": TEST % ".js",
    },
    "webpack-alone": SOURCES
    | package({"build": "webpack"}, {"webpack": "5.99.9", "webpack-cli": "6.0.1"})
    | {"webpack.config.js": "module.exports = { mode: 'none', output: { filename: 'index.js' } };\n"},
    "rollup-alone": SPELLED
    | package({"build": "rollup -c"}, {"rollup": "4.40.0"})
    | {
        "rollup.config.mjs": "export default {\n  input: 'src/index.js',\n"
        "  output: { file: 'dist/index.js', format: 'cjs' },\n};\n"
    },
    "rollup-and-babel": SPELLED
    | package({"build": "rollup -c"}, BABEL | {"rollup": "4.40.0", "@rollup/plugin-babel": "6.0.4"})
    | {
        ".babelrc": ENV,
        "rollup.config.mjs": "import { babel } from '@rollup/plugin-babel';\n\nexport default {\n"
        "  input: 'src/index.js',\n  output: { file: 'dist/index.js', format: 'cjs' },\n"
        "  plugins: [\n    babel({ babelHelpers: 'bundled' }),\n  ],\n};\n",
    },
    "vite-5": SPELLED
    | package({"build": "vite build"}, {"vite": "5.4.19"})
    | {
        "vite.config.mjs": "export default {\n  build: {\n"
        "    lib: { entry: 'src/index.js', formats: ['cjs'], fileName: () => 'index.js' },\n  },\n};\n"
    },
}
