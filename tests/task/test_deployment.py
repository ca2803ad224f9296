"""CI files, Compose files, scripts and rules by path follow the sources."""

import difflib
import json

import pytest
import yaml

from tests.task.scaffolds import branch, scaffold

SCRIPTS = {"start": "node server.js", "test": "node --test"}
MOVED = {
    "package.json": {"name": "p", "private": True, "scripts": SCRIPTS},
    "server.js": "console.log(require('./lib/a'));\n",
    "lib/a.js": "module.exports = 1;\n",
    "scripts/seed.js": "require('../lib/a');\n",
    "scripts/other.js": "",
    "test/a.test.js": "require('../lib/a');\n",
}
DIST = {
    "package.json": {"name": "p", "private": True, "scripts": {"start": "node src/index.js"}},
    "src/index.js": "console.log(require('./api.js'));\n",
    "src/api.js": "exports.handler = 1;\n",
}
TOOL = {
    "package.json": {
        "private": True,
        "scripts": {"build": "react-scripts build"},
        "dependencies": {"react-scripts": "5.0.1"},
    },
    "src/index.js": "import App from './App';\nconsole.log(<App />);\n",
    "src/App.jsx": "export default () => <p />;\n",
}
BUILD = "node scripts/build.mjs --quick"


def follows(project, path, marked):
    """In `marked`, a line that starts with - is only in the base, and one that starts with + only in the branch.

    Every other line starts with a space. The same holds with CRLF, and a merged part changes nothing.
    """
    lines = marked.splitlines(keepends=True)
    old, new = ("".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-")
    for newline in ("\n", "\r\n"):
        files = {**project, path: old.replace("\n", newline)}
        result, expected = scaffold(files).get(path, files[path]), new.replace("\n", newline)
        assert result == expected, "".join(difflib.unified_diff(expected.splitlines(True), result.splitlines(True)))
    assert in_pieces({**project, path: old})[path] == new
    if path.endswith(".yml"):
        yaml.compose(new)


def in_pieces(files):
    while sources := list((made := branch(files)).targets):
        target = made.targets[sources[0]]
        edits = scaffold(files, sources[:1]) | {target: files[sources[0]], sources[0]: None}
        files = {path: text for path, text in (files | edits).items() if text is not None}
    return files


def test_a_github_job_builds_only_where_no_hook_does():
    follows(
        MOVED,
        ".github/workflows/ci.yml",
        f"""\
 on:
   push:
-    paths: ['lib/**', docs/**]
-    paths-ignore: [server.js]
+    paths: ['lib/**', 'src/lib/**', docs/**]
+    paths-ignore: [server.js, src/server.ts]
   pull_request:
     paths:
       - '**.js' # code
+      - 'src/**.ts'
 jobs:
   hooked:
     steps:
       - uses: actions/checkout@v6
       - run: npm ci
       - run: node server.js
-      - run: npx eslint lib scripts
+      - run: npx eslint src/lib scripts
   unhooked:
     steps:
       - uses: actions/checkout@v6
       - run: npm ci --ignore-scripts
       - run: |
           node scripts/other.js # node server.js
           echo "node server.js"
+          {BUILD}
           NODE_ENV=test \\
             node scripts/seed.js | tee log
       - run: npx mocha
   cached:
     steps:
       - uses: actions/checkout@v6
       - run: npm ci
         if: steps.cache.outputs.cache-hit != 'true'
-      - run: "test -f done || npx mocha"
+      - run: "{BUILD} && test -f done || npx mocha"
   bare:
     steps:
       - uses: actions/checkout@v6
-      - run: node a.js
+      - run: node ../scripts/build.mjs --quick && node a.js
         working-directory: lib
   scripted:
     steps:
       - uses: actions/checkout@v6
       - run: npm test
   shipped:
     steps:
       - uses: actions/checkout@v6
+      - run: {BUILD}
       # Sends it all.
       - uses: azure/webapps-deploy@v3
   without-checkout:
     steps:
       - run: node server.js
""",
    )


def test_a_job_on_a_node_that_cannot_build_builds_ahead():
    follows(
        MOVED,
        ".github/workflows/ci.yml",
        f"""\
 jobs:
   test:
     strategy:
       matrix:
         node-version: ["0.10", 22]
     steps:
     - uses: actions/checkout@v6
+    - name: Build before an older Node is set up
+      shell: bash
+      run: |
+        {BUILD} && npm pkg delete scripts.prestart scripts.pretest scripts.prepare \
&& npm pkg set 'scripts.build=exit 0'
     - uses: actions/setup-node@v6
     - run: npm install && npm test
""",
    )


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        (
            ".gitlab-ci.yml",
            f"""\
 .node: &node
   before_script: [npm ci]
 hooked:
   <<: *node
   script: npx mocha
 extended:
   extends: .node
   script: npx mocha
 bare:
   script:
-    - node --test
+    - {BUILD} && node --test
     - node server.js
   rules:
     - changes:
         - lib/*.js
+        - src/lib/*.ts
   artifacts:
     paths: [lib/]
""",
        ),
        (".travis.yml", " language: node_js\n node_js: [20]\n script: npx mocha\n"),
        (".travis.yml", f" install: skip\n script:\n-  - node server.js &\n+  - {BUILD}; node server.js &\n"),
        (
            ".circleci/config.yml",
            f"""\
 jobs:
   test:
     steps:
       - checkout
       - run: yarn --ignore-scripts
       - run:
-          command: yarn jest
+          command: {BUILD} && yarn jest
""",
        ),
        ("azure-pipelines.yml", f" steps:\n-- script: node server.js\n+- script: {BUILD} && node server.js\n"),
        ("Jenkinsfile", f" node {{\n-  sh 'node server.js'\n+  sh '{BUILD} && node server.js'\n }}\n"),
        (
            "action.yml",
            """\
 runs:
   using: composite
   steps:
-    - run: node ${{ github.action_path }}/server.js
+    - run: node ${{ github.action_path }}/scripts/build.mjs --quick && node ${{ github.action_path }}/server.js
       shell: bash
""",
        ),
        (
            "Makefile",
            f"""\
 MOCHA = ./node_modules/.bin/mocha

 test:
 \t@echo testing
+\t@{BUILD}
 \t@$(MOCHA) \\
 \t\t--bail
 \tnode server.js
 clean:
 \trm -rf coverage
""",
        ),
        ("Makefile", f" # Bundles.\n+$(shell {BUILD} >&2)\n+\n all.js: $(wildcard lib/*.js)\n \tcat $^ > $@\n"),
        (
            "bin/run",
            """\
 #!/bin/sh
 cat <<END
 node server.js
 END
 case $1 in
   mocha) echo none ;;
   *)
+    [ ! -f "$(dirname "$0")/../scripts/build.mjs" ] || node "$(dirname "$0")/../scripts/build.mjs" --quick
     exec node "$(dirname "$0")/../server.js" "$@"
 esac
""",
        ),
        ("Procfile", " web: node server.js\n"),
        (
            ".github/CODEOWNERS",
            """\
 * @all
 # The core.
 /lib/ @core
+/src/lib/ @core
-/server.js @ops
+/src/server.ts @ops
 /docs/ @writers
""",
        ),
        (".gitattributes", " *.js text eol=lf\n+*.ts text eol=lf\n *.png binary\n"),
        (
            ".editorconfig",
            "-[*.{js,json}]\n+[*.{js,json,ts}]\n indent_size = 4\n-[lib/**.js]\n+[{lib/**.js,src/lib/**.ts}]\n",
        ),
        (
            ".dockerignore",
            """\
 *
 !package.json
 !lib
+# The TypeScript, and what builds it.
+!src/**/*.ts
+!scripts/build.mjs
+!tsconfig.json
+src/server.ts
+# End of the TypeScript.
""",
        ),
        (
            "compose.yml",
            """\
 services:
   db:
     image: postgres
   whole:
     image: node:22
     working_dir: /app
-    command: npx nodemon server.js
+    command: node /app/scripts/build.mjs --watch npx nodemon server.js
     volumes: [".:/app", /app/node_modules]
   hooked:
     command: sh -c "npm install && node server.js"
     volumes: [".:/app"]
   partly:
-    command: ["node", "server.js"]
+    command: ["node", "/app/scripts/build.mjs", "--watch", "node", "server.js"]
     volumes:
+      - ./scripts/build.mjs:/app/scripts/build.mjs
+      - ./tsconfig.json:/app/tsconfig.json
       - ./lib:/app/lib
-      - ./server.js:/app/server.js
+      - ./src:/app/src
""",
        ),
    ],
)
def test_files_follow_moved_sources(path, marked):
    follows(MOVED, path, marked)


def test_a_service_that_mounts_the_checkout_wraps_its_images_command():
    image = 'FROM node:22\nWORKDIR /app\nCOPY . .\nRUN npm ci\nCMD ["node", "server.js"]\n'
    wrapped = json.dumps(["node", "/app/scripts/build.mjs", "--watch", "node", "server.js"])
    marked = f" services:\n   web:\n     build: .\n+    command: {wrapped}\n     volumes:\n       - .:/app\n"
    follows({**MOVED, "Dockerfile": image}, "docker-compose.yml", marked)


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("Procfile", "-web: node src/index.js\n+web: node dist/index.js\n-worker: node src\n+worker: node dist\n"),
        (
            "nodemon.json",
            '-{"watch": ["src"], "exec": "node ./src/index"}\n+{"watch": ["dist"], "exec": "node ./dist/index"}\n',
        ),
        ("pm2.yml", " apps:\n-  - script: src/index.js\n+  - script: dist/index.js\n"),
        ("serverless.yml", " functions:\n   api:\n-    handler: src/api.handler\n+    handler: dist/api.handler\n"),
        (
            "ops/app.service",
            " WorkingDirectory=/usr/src/app\n"
            "-ExecStart=node /usr/src/app/src/index.js\n+ExecStart=node /usr/src/app/dist/index.js\n",
        ),
        ("README.md", " Edit src/index.js, then:\n-node src/index.js\n+node dist/index.js\n"),
        ("run.sh", f"-node src/index.js\n+[ ! -f scripts/build.mjs ] || {BUILD}\n+node dist/index.js\n"),
        (
            "compose.yml",
            " services:\n   web:\n-    command: [node, src/index.js]\n+    command: [node, dist/index.js]\n",
        ),
    ],
)
def test_whatever_ran_a_source_runs_its_build_in_dist(path, marked):
    follows(DIST, path, marked)


def test_an_action_starts_its_committed_build_and_ci_checks_that_it_is_current():
    action = " runs:\n   using: node20\n-  main: src/index.js\n+  main: dist/index.js\n"
    follows(DIST, "action.yml", action)
    follows(
        {**DIST, "action.yml": "runs:\n  using: node20\n  main: src/index.js\n"},
        ".github/workflows/ci.yml",
        """\
 jobs:
   test:
     steps:
       - uses: actions/checkout@v6
-      - run: npm ci # first
+      - run: npm ci && node scripts/build.mjs --check # first
       - run: npm test
""",
    )


def test_an_image_whose_own_tool_reads_the_typescript_gets_the_compiler_and_its_settings():
    follows(
        TOOL,
        "Dockerfile",
        """\
 FROM node:22
 WORKDIR /app
 COPY package.json ./
-RUN npm install --production
+RUN npm install --include=dev
 COPY src ./src
+COPY tsconfig.json ./
 RUN npm run build
""",
    )


@pytest.mark.parametrize(
    ("files", "place", "words"),
    [
        (
            {".gitlab-ci.yml": "old:\n  image: node:10-alpine\n  script: npm install\n"},
            ".gitlab-ci.yml:2",
            "Node 14 or later",
        ),
        (
            {
                "compose.yml": "services:\n  web:\n    command: node server.js\n"
                "    volumes:\n      - ./lib:/app/lib:ro\n"
            },
            "compose.yml:5",
            "where it cannot build",
        ),
        ({"lib/Dockerfile": "FROM node:22\nCOPY a.js .\n"}, "lib/a.js:1", "lib/Dockerfile:2 is built from lib/"),
    ],
)
def test_what_is_broken_and_cannot_be_edited_is_a_finding(files, place, words):
    (finding,) = branch({**MOVED, **files}).broken
    assert f"{finding.file}:{finding.line}" == place and words in finding.reason


@pytest.mark.parametrize("install", ["npm install", "|\n    npm install\n    npm test"])
def test_a_job_on_an_old_image_builds_with_a_newer_node_first(install):
    manifest = {"name": "p", "version": "1.0.0", "scripts": {"test": "node --test"}}
    made = branch(
        {**MOVED, "package.json": manifest, ".gitlab-ci.yml": f"old:\n  image: node:8\n  script: {install}\n"}
    )

    ahead, _, rest = yaml.safe_load(made.read(".gitlab-ci.yml"))["old"]["script"].partition(")")

    assert "node@16" in ahead and f"{BUILD} && npm pkg delete scripts.pretest scripts.prepack scripts.prepare" in ahead
    assert rest.split("npm ")[1].strip() == "install" and made.broken == []


@pytest.mark.parametrize(("install", "broken"), [("npm ci", []), ("npm install", ["apps/a/index.js"])])
def test_a_members_image_is_built_from_the_root_if_it_needs_the_workspace(install, broken):
    files = {"package.json": {"workspaces": ["apps/*"]}, "apps/a/Dockerfile": f"FROM node\nCOPY . .\nRUN {install}\n"}
    for name in "ab":
        files |= {f"apps/{name}/package.json": {"name": name}, f"apps/{name}/index.js": ""}

    assert [finding.file for finding in branch(files).broken] == broken


@pytest.mark.parametrize(
    "text", [b"", b"jobs: [", b"a: &a\n  b: *a\n", b"\xef\xbb\xbf# \xff\nservices: 1\nFROM\nCOPY\n"]
)
def test_a_file_that_makes_no_sense_is_left_alone(text):
    paths = [
        ".github/workflows/ci.yml",
        ".gitlab-ci.yml",
        ".travis.yml",
        "compose.yml",
        "Dockerfile",
        "Makefile",
        "a.sh",
    ]
    assert scaffold(MOVED | dict.fromkeys(paths, text)).keys().isdisjoint(paths)


def test_no_test_file_is_edited_and_a_workflow_is_none():
    workflow = "jobs:\n  a:\n    steps:\n      - uses: actions/checkout@v6\n      - run: node server.js\n"
    made = branch({**MOVED, ".github/workflows/tests.yml": workflow, "test/run.sh": "node server.js\n"})

    assert (list(made.project.test_files), "test/run.sh" in made.edits()) == (["test/a.test.js", "test/run.sh"], False)
    assert ".github/workflows/tests.yml" in made.edits()


@pytest.mark.parametrize(
    ("project", "path", "marked"),
    [
        (
            MOVED,
            "ecosystem.config.js",
            f"""\
 module.exports = {{
   apps: [
     {{ name: 'api', script: 'server.js', watch: ['lib'] }},
+    {{
+      name: 'p-build',
+      script: 'node',
+      args: 'scripts/build.mjs --watch',
+      autorestart: false
+    }},
   ],
   deploy: {{
     a: {{ 'post-deploy': 'npm install && pm2 reload ecosystem.config.js' }},
-    b: {{ 'post-deploy': `npm ci --ignore-scripts && pm2 reload all` }},
+    b: {{ 'post-deploy': `npm ci --ignore-scripts && {BUILD} && pm2 reload all` }},
-    c: {{ ref: 'main' }},
+    c: {{ ref: 'main', 'post-deploy': '{BUILD} && pm2 startOrRestart ecosystem.config.js --env c' }},
   }},
 }};
""",
        ),
        (
            DIST,
            "pm2.yml",
            f"""\
 apps:
-  script: src/index.js
-  watch: [src]
+  - script: dist/index.js
+    watch: [dist]
+  - name: p-build
+    script: node
+    args: scripts/build.mjs --watch
+    autorestart: false
 deploy:
   a:
-    post-deploy: pm2 reload pm2.yml
+    post-deploy: {BUILD} && pm2 reload pm2.yml
""",
        ),
        (
            {**MOVED, "package.json": {"name": "p", "private": True, "scripts": {"start": "pm2 start ops/app.json"}}},
            "ops/app.json",
            ' {"apps": [{"script": "server.js", "watch": false}],\n'
            '- "deploy": {"a": {"post-deploy": "pm2 reload all"}}}\n'
            f'+ "deploy": {{"a": {{"post-deploy": "{BUILD} && pm2 reload all"}}}}}}\n',
        ),
    ],
)
def test_pm2_starts_watches_and_deploys_a_current_build(project, path, marked):
    follows(project, path, marked)
