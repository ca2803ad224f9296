"""Tells the commands that must not be run unasked: they deploy, publish, serve, watch or reach a remote service."""

import re
from collections.abc import Iterable

from oracles.works.steps import MANAGERS, Manifests, Step, join, program_of

_PROGRAMS = re.compile(
    r"""coveralls|codecov.*|codacy.*|codeclimate.*|cc-test-reporter|sonar.*|snyk|sentry-cli|chromatic|percy|lhci|bundlewatch
    |gh-pages|ngh|gh|hub|docker.*|podman|kubectl|helm|terraform|pulumi|ansible.*|aws|s3.*|gcloud|gsutil|az|cdk|sam|eb
    |firebase|vercel|now|netlify|surge|heroku|fly|flyctl|serverless|sls|wrangler|eas|ssh|scp|sftp|rsync|curl|wget|sudo
    |semantic-release|release-it|release|np|standard-version|changeset|bumpp|zuul|airtap|sauce.*|browserstack.*
    |nodemon|node-dev|ts-node-dev|supervisor|pm2|forever|serve|http-server|live-server|lite-server|json-server|sirv
    |webpack-dev-server|browser-sync|budo|start-storybook|start-server-and-test|start-test|electron
    |watch|watchify|npm-watch|tsc-watch|onchange|chokidar|open|opn|open-cli|opener|xdg-open|start
    |psql|mysql|mongo|mongosh|redis-cli|knex|sequelize.*|db-migrate|migrate.*""",
    re.VERBOSE,
)
_VERBS = {"deploy", "publish", "release", "upload", "push", "serve", "start", "dev", "watch", "preview", "migrate"}
_FLAGS = re.compile(r"--(watch(All|-\w+)?|serve|open|ui|deploy|publish|upload)(=(?!false|never).*)?")
_WATCHES_WITH_W = {"tsc", "vue-tsc", "babel", "rollup", "webpack", "swc", "mocha", "ava", "vite", "sass", "postcss"}
_SERVES_UNLESS_TOLD = {"vite", "next", "nuxt", "parcel"}
_RUNS_ITS_OPERANDS = {"nyc", "c8", "istanbul", "xargs", "dotenv", "env-cmd", "timeout"}
_INTERPRETERS = {"node", "tsx", "ts-node", "babel-node", "zx", "python", "python3"}
_TAKES_PATHS = re.compile(r"echo|rm|rimraf|del|mkdirp?|cp|mv|cat|eslint|standard|prettier|xo|jshint|mocha|tape?|babel")
_FILE_NAMES = re.compile(r"(?<![a-z])(deploy|publish|release|upload|serve|server|watch)(?![a-z])")
_IN_FILE = re.compile(r"""npm publish|git push|docker push|aws s3|['"](gh-pages|coveralls|codecov)['"]|\.listen\(""")
_REMOTE_GIT = {"push", "pull", "fetch", "clone", "remote", "submodule", "subtree", "lfs", "svn", "send-email", "config"}
"""Its other verbs touch only the throwaway clone."""


def danger(steps: Iterable[Step], manifests: Manifests) -> str | None:
    """The first command of these that must not be run."""
    return next((" ".join(step.words[:3]) for step in steps if _is_dangerous(step, manifests)), None)


def _is_dangerous(step: Step, manifests: Manifests) -> bool:
    program, arguments = step.program, step.words[1:]
    operands = [word for word in arguments if not word.startswith("-")]
    verb = "".join(operands[:1])
    if _PROGRAMS.fullmatch(program) or any(map(_FLAGS.fullmatch, arguments)):
        return True
    if program in _WATCHES_WITH_W and "-w" in arguments:
        return True
    if program in _RUNS_ITS_OPERANDS:
        return any(_is_dangerous(Step(step.folder, step.words[at:]), manifests) for at in _commands_in(step))
    if program == "git":
        return not _REMOTE_GIT.isdisjoint(operands)
    if program in MANAGERS:
        return not {*_VERBS, "version", "audit", "login", "link"}.isdisjoint(operands)
    if program in _SERVES_UNLESS_TOLD:
        return not {"build", "lint", "typecheck", "generate", "prepare"} & {*operands}
    if program in _INTERPRETERS or "/" in step.words[0]:
        files = [word for word in step.words if join(step.folder, word) in manifests.tree]
        if "--test" not in arguments and "--check" not in arguments and _runs_dangerous_file(step, files, manifests):
            return True
    if program == "prisma":
        return verb not in ("generate", "validate", "format")
    # A task runner takes several tasks, and other programs take one verb.
    verbs = operands if program in ("gulp", "grunt", "make", "lerna", "turbo", "nx") else [verb]
    return not _TAKES_PATHS.fullmatch(program) and any(each.partition(":")[0] in _VERBS for each in verbs)


def _commands_in(step: Step) -> list[int]:
    """Where a wrapped command may start. One that a package manager runs is a step of its own."""
    end = next((at for at, word in enumerate(step.words) if word in MANAGERS), len(step.words))
    return [at for at in range(1, end) if not step.words[at].startswith("-") and "." not in program_of(step.words[at])]


def _runs_dangerous_file(step: Step, files: list[str], manifests: Manifests) -> bool:
    scripts = manifests.scripts(step.folder)
    # What `start` runs last is the server.
    started = re.split(r"[&;|]", scripts.get("start", ""))[-1].split()
    if step.program in _INTERPRETERS and started and step.words[-1] == started[-1] and started[0] in _INTERPRETERS:
        return True
    return any(
        (_FILE_NAMES.search(program_of(file)) and "build" not in file)
        or _IN_FILE.search(manifests.text(join(step.folder, file)))
        for file in files[:1]
    )
