// CommonJS as ES modules: each file loads, runs and exports the same, and the files still fit each other.

import { createRequire, isBuiltin } from "node:module";
import path from "node:path";
import vm from "node:vm";
import ts from "typescript";
import { MODULE_VARIABLES, type Names } from "../names";
import { access, equal, type Shape } from "../shape";
import { certainReliance, isStrict, sloppyReliance } from "../sloppy";
import {
  dotted,
  enclosingFunction,
  findCode,
  isFunction,
  isWritten,
  lineOf,
  member,
  quote,
  receiverOf,
} from "../syntax";
import { type Change, isCallee, namesOf, requireEqual, type Rewriting, rootOf } from "./change";
import { earlyUse } from "./early";
import { isSure, judgeLoads } from "./hoisting";
import { Linked, MAIN } from "./linking";

const K = ts.SyntaxKind;
/** These load one module anew, with stand-ins for what it requires. */
const RELOADERS = /^(proxyquire|rewire|sandboxed-module|require-inject|import-fresh|decache|clear-module)$/;
/** These replace a module for all who require it. */
const REPLACERS =
  /^(mock-require|mockery|testdouble|quibble|rewiremock|require-in-the-middle|module-alias(\/.*)?|app-module-path)$/;

function formatObstacle({ before, after }: Change): string | undefined {
  const left = MODULE_VARIABLES.flatMap((name) => after.free.get(name) ?? []).find(
    (it) => it.text !== "arguments" || !receiverOf(it),
  );
  if (left) return `it uses ${quote(left.parent)}`;
  const isOfFunction = (it: ts.Node): it is ts.Node =>
    (it.kind === K.ThisKeyword && !receiverOf(it)) || (ts.isReturnStatement(it) && !enclosingFunction(it));
  const [loose] = findCode(before.file, isOfFunction);
  if (loose) return `it has ${quote(loose)} outside any function`;
  const twice = before.file.statements
    .filter(ts.isFunctionDeclaration)
    .find((it) => (before.bindingOf(it.name ?? it)?.declarations.length ?? 0) > 1);
  if (twice) return `it declares \`${twice.name?.text}\` twice`;
  if (before.hasEval) return "`eval` could use what only CommonJS has";
  const [reliance] = isStrict(before.file) ? [] : certainReliance(before);
  if (reliance) return `a module is strict code, and on line ${lineOf(reliance[0])} ${reliance[1]}`;
  try {
    new vm.Script(`"use strict"; async function module() {${before.file.text.replace(/^\uFEFF?(#!.*)?/, "")}\n}`);
  } catch (error) {
    return `it would not parse as a module (${(error as Error).message})`;
  }
  const declared = after.file.statements.flatMap((it) =>
    ts.isVariableStatement(it) && it.declarationList.flags & ts.NodeFlags.Const ? it.declarationList.declarations : [],
  );
  const early = declared.find(({ name, end }) => {
    const binding = after.bindingOf(name);
    return binding && !before.lookUp(name.getText(), before.file) && earlyUse(after, binding, after.file, end);
  });
  return early && `it may read \`${early.name.getText()}\` before that is exported`;
}

function judgeExports(change: Change, old: Linked, now: Linked): void {
  const main = now.exports.get("default");
  const differs = (a: Shape | undefined, b: Shape | undefined) => !a || !b || !equal(a, b);
  if (!main) {
    const name = [...old.exports.keys(), ...now.exports.keys()].find((it) =>
      differs(old.exports.get(it), now.exports.get(it)),
    );
    if (name) return change.reject(`the rewrite would change the export \`${name}\``);
    const isMethodCall = (it: ts.Node): it is ts.Node =>
      isCallee(it) && old.meaning(member(it)?.owner ?? it)?.label === "the exports";
    const needsThis = (callee: ts.Node) => {
      const made = old.definitions.get(old.meaning(callee)?.label ?? "");
      return !made || !isFunction(made) || /\bthis\b/.test(made.getText().replace(/\/\/.*|\/\*[^]*?\*\//g, ""));
    };
    const call = findCode(old.names.file, isMethodCall).find(needsThis);
    if (call) change.reject(`its exports stay one object, since ${quote(call)} is called on that`, old.names.file);
    return;
  }
  if (differs(old.exports.get("default"), main))
    return change.reject("the rewrite would change what the module exports");
  const { children: steps } = now.code;
  for (const [name, value] of now.exports) {
    const part = name === MAIN || name === "*" || name === "default" ? main : access(main, name, main.node);
    const gives = ({ label, children }: Shape): boolean =>
      (children.length === 3 && equal(children[0], part) && equal(children[2], value)) ||
      (label === K[K.PropertyAssignment] && children[0].label === `key ${name}` && equal(children[1], value)) ||
      (label !== "function" && children.some(gives));
    if (!equal(part, value) && !steps.some(gives)) change.reject(`the rewrite would change the export \`${name}\``);
  }
}

/** The first use of a loaded module as more than something to read these names from. */
function wholeUse(names: Names, use: ts.Node, known: Map<string, Shape>): ts.Node | undefined {
  const { parent } = use;
  if (ts.isExpressionStatement(parent)) return undefined;
  if (member(parent)?.owner === use)
    return known.has(member(parent)?.key ?? "") && !isWritten(parent) ? undefined : parent;
  if (!ts.isVariableDeclaration(parent)) return parent;
  if (ts.isObjectBindingPattern(parent.name))
    return parent.name.elements.find((it) => it.dotDotDotToken || !known.has((it.propertyName ?? it.name).getText()));
  const binding = names.bindingOf(parent.name);
  return binding ? binding.references.map((it) => wholeUse(names, it, known)).find(Boolean) : parent;
}

class Project {
  /** By absolute path: every file as it was, and those that change as they would be. */
  readonly old = new Map<string, Linked>();
  readonly now = new Map<string, Linked>();
  readonly converted = new Map<string, Change>();
  private readonly reached = new Map<string, Set<string>>();

  constructor(
    private readonly request: Rewriting,
    changes: Change[],
  ) {
    const { folder, renames } = request;
    const origins = new Map(
      Object.entries(renames).map(([old, now]) => [path.join(folder, now), path.join(folder, old)]),
    );
    for (const [name, text] of Object.entries(request.before)) {
      const [file, change] = [path.join(folder, name), changes.find((it) => it.path === name)];
      const isModule = !!change && ts.isExternalModule(change.after.file) && !ts.isExternalModule(change.before.file);
      const isNamed = isModule && !/^export default\b/m.test(change.after.file.text);
      const resolve = (specifier: string) => this.resolve(file, specifier);
      this.old.set(file, new Linked(namesOf(name, text), isNamed, resolve));
      const exactly = (specifier: string) =>
        origins.get(path.resolve(path.dirname(file), specifier)) ?? resolve(specifier);
      if (change) this.now.set(file, new Linked(change.after, isNamed, exactly));
      if (isModule) this.converted.set(file, change);
    }
  }

  resolve(from: string, specifier: string): string {
    try {
      return isBuiltin(specifier) ? specifier.replace(/^(node:)?/, "node:") : createRequire(from).resolve(specifier);
    } catch {
      return specifier;
    }
  }

  place(node: ts.Node): string {
    return `${node.getSourceFile().fileName}:${lineOf(node)}`;
  }

  /** What a file loads as it is loaded, and what that loads. */
  reach(file: string): Set<string> {
    const direct = (it: string) => {
      const { requires = [], imports = [] } = this.old.get(it) ?? {};
      return [...imports, ...requires.filter(({ node }) => !enclosingFunction(node))].map(({ module }) => module);
    };
    const found = this.reached.get(file) ?? new Set(direct(file));
    if (!this.reached.has(file)) for (const each of found) for (const next of direct(each)) found.add(next);
    this.reached.set(file, found);
    return found;
  }

  judgeStubs(): void {
    for (const [file, { names, requires }] of this.old) {
      const loads = (pattern: RegExp) =>
        requires.find(({ node }) => pattern.test((node as ts.CallExpression).arguments[0].getText().slice(1, -1)))
          ?.node;
      const accesses = findCode(names.file, ts.isPropertyAccessExpression);
      const caches = accesses.filter((it) => dotted(it) === "require.cache");
      const everywhere =
        loads(REPLACERS) ??
        caches.find(({ parent }) => isWritten(parent) && !ts.isDeleteExpression(parent.parent)) ??
        accesses.find((it) => /^(jest\.(do)?[mM]ock|\w+\._(load|resolveFilename))$/.test(dotted(it))) ??
        findCode(names.file, ts.isStringLiteral).find(({ text }) => /^@(runtimeG|g)lobal$/.test(text));
      for (const change of everywhere ? this.converted.values() : [])
        change.reject(
          `it stays CommonJS, since ${this.place(everywhere as ts.Node)} replaces modules through \`require\``,
        );
      const reloads =
        loads(RELOADERS) ??
        caches[0] ??
        accesses.find((it) => /^(t|tap)\.mock(Require)?$/.test(dotted(it)) && isCallee(it));
      const clearsAny = caches.length && !accesses.some((it) => dotted(it) === "require.resolve");
      for (const call of reloads ? findCode(names.file, ts.isCallExpression) : []) {
        const [first] = call.arguments;
        if (!first || !ts.isStringLiteralLike(first) || (names.isRequire(call) && !clearsAny)) continue;
        const target = this.converted.get(first.text.startsWith(".") ? this.resolve(file, first.text) : "");
        target?.reject(`it stays CommonJS, since ${this.place(call)} loads it anew, which ES modules forbid`);
      }
    }
  }

  judgeLinks(): void {
    for (const [file, old] of this.old) {
      for (const { node, module } of old.requires) {
        const [target, exports] = [this.converted.get(module), this.now.get(module)?.exports];
        const use = target && exports && !exports.has("default") ? wholeUse(old.names, node, exports) : undefined;
        if (use) target?.reject(`its exports stay one object, since ${this.place(use)} uses that`, target.before.file);
      }
      const now = this.now.get(file) ?? old;
      for (const { node, module } of now.requires) {
        const exports = this.now.get(module)?.exports;
        if (exports?.has("default") && !exports.has(MAIN))
          this.converted.get(module)?.reject(`${this.place(node)} would require something else`);
      }
      for (const { node, module } of now.imports) {
        const clause = ts.isImportDeclaration(node) ? node.importClause : undefined;
        const exports = this.converted.has(module) ? this.now.get(module)?.exports : undefined;
        const named = clause?.namedBindings;
        const wanted = [
          ...(clause?.name ? ["default"] : []),
          ...(named && ts.isNamedImports(named) ? named.elements.map((it) => (it.propertyName ?? it.name).text) : []),
        ];
        const isWhole = named && ts.isNamespaceImport(named) && this.converted.has(file);
        if (
          exports &&
          !exports.has("*") &&
          (wanted.some((it) => !exports.has(it)) || (isWhole && exports.has("default")))
        )
          this.converted.get(module)?.reject(`${this.place(node)} would import what it does not export`);
      }
    }
  }

  /** An import by name keeps the first value of a dependency's member. */
  judgePatches(): void {
    const patches = [...this.old.values()].flatMap((old) =>
      findCode(old.names.file, ts.isPropertyAccessExpression)
        .filter(isWritten)
        .flatMap((it) => old.meaning(it) ?? []),
    );
    for (const [file, change] of this.converted) {
      const now = this.now.get(file) as Linked;
      for (const { name } of findCode(now.names.file, ts.isImportSpecifier)) {
        const patch = patches.find((it) => equal(it, now.meaning(name) as Shape));
        if (patch) change.reject(`it stays CommonJS, since ${this.place(patch.node)} replaces \`${name.text}\``);
      }
    }
  }

  judgeCycle(file: string, change: Change): void {
    const cycle = [...this.reach(file)].filter((it) => this.reach(it).has(file));
    const left = cycle.find((it) => !this.converted.has(it));
    const stays = (why: string) =>
      cycle.forEach((it) => this.converted.get(it)?.reject(`it stays CommonJS, since ${why}`));
    if (left)
      return change.reject(
        `it stays CommonJS, since it is in a cycle with ${path.relative(this.request.folder, left)}, which does`,
      );
    if (cycle.length) change.observe("it now sees all exports of the files in its cycle, where it may have seen fewer");
    const { names, imports, requires } = this.now.get(file) as Linked;
    const late = requires.find(
      ({ node, module }) => cycle.includes(module) && (isSure(node) || !enclosingFunction(node)),
    );
    if (late) return stays(`${change.path} has to require a file of its cycle`);
    for (const { node } of imports.filter(({ module }) => cycle.includes(module))) {
      for (const name of findCode(node, ts.isIdentifier)) {
        const binding = names.bindingOf(rootOf(name));
        if (binding && earlyUse(names, binding, names.file, names.file.end))
          return stays(`${change.path} uses \`${name.text}\` of its cycle as it loads`);
      }
    }
  }
}

export function judgeModules(request: Rewriting, changes: Change[]): void {
  const project = new Project(request, changes);
  project.judgeStubs();
  project.judgeLinks();
  project.judgePatches();
  for (const change of changes) {
    const file = path.join(request.folder, change.path);
    const [old, now] = [project.old.get(file), project.now.get(file)] as Linked[];
    if (!project.converted.has(file)) {
      requireEqual(change, old.code, now.code);
      continue;
    }
    const why = formatObstacle(change);
    if (why) change.reject(`it stays CommonJS, since ${why}`);
    if (why || !requireEqual(change, old.code, now.code)) continue;
    judgeExports(change, old, now);
    judgeLoads(change, old, now);
    project.judgeCycle(file, change);
    const [reliance] = isStrict(change.before.file) ? [] : sloppyReliance(change.before);
    if (reliance) change.observe(`the file is strict code now: ${reliance[1]}`, reliance[0]);
  }
}
