"""Scripts, Dockerfiles and CI files that a migration leaves behind."""

from orchestrator.tasks.js_to_ts.stale import Stale
from tests.task.scaffolds import planned

DOCKERFILE = """\
FROM node:22 AS build
COPY package*.json ./
RUN npm ci
COPY . .
RUN npm run build
RUN node src/server.js --check
FROM node:22-slim
COPY package.json src/server.js ./
RUN npm ci --omit=dev
# node src/server.js
CMD ["npm", "start"]
"""
WORKFLOW = """\
on:
  push:
    paths:
      - 'src/**/*.js'
jobs:
  fine:
    steps:
      - run: npm ci
      - run: node src/server.js
  unbuilt:
    steps:
      - run: npm ci --ignore-scripts
      - run: node /home/app/src/server.js
      - run: node scripts/other.js
"""


def stale(files):
    found, build = planned(files)
    return {f"{each.file}:{each.line}": each.reason for each in Stale(found, build, found.plan.targets).findings()}


def test_with_a_build_beside_the_sources_only_what_skips_it_or_reads_them_is_listed():
    scripts = {"start": "node src/server.js", "lint": "eslint src/*.js", "dev": "nodemon ./src/server.js"}
    found = stale(
        {
            "package.json": {"main": "src/server.js", "scripts": scripts},
            "src/server.js": "",
            "scripts/other.js": "",
            "Dockerfile": DOCKERFILE,
            ".github/workflows/ci.yml": WORKFLOW,
        }
    )
    expected = {
        ".github/workflows/ci.yml:4": "src/**/*.js is now src/**/*.ts",
        ".github/workflows/ci.yml:13": "run `npm run build` first",
        "Dockerfile:3": "not copied yet",
        "Dockerfile:8": "src/server.js is now src/server.ts",
        "Dockerfile:9": "npm prune --omit=dev",
        "Dockerfile:11": "run `npm run build` first",
        "package.json:5": "the source is src/*.ts",
        "package.json:6": "the source is ./src/server.ts",
    }
    assert found.keys() == expected.keys()
    assert [place for place, words in expected.items() if words not in found[place]] == []


def test_without_a_build_every_old_name_is_listed():
    files = {
        "package.json": {"scripts": {"format": "prettier src/**/*.{js,jsx}"}, "devDependencies": {"vite": "7"}},
        "src/App.jsx": "export default <p />",
        "deploy.sh": "npm ci --omit=dev\nwc src/App.jsx\n",
    }
    assert stale(files) == {
        "deploy.sh:2": "src/App.jsx is now src/App.tsx",
        "package.json:3": "src/**/*.{js,jsx} is now src/**/*.tsx",
    }
