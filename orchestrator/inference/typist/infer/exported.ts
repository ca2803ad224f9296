/** The type of what a CommonJS file exports, where the compiler cannot infer it. */
import ts from "typescript";
import { nameFor, type Draft } from "../draft";
import { attachedMakers, exportedProperties, exportsOf, exportsUses, extendsLoaded } from "../modules";
import { isWritten, keyOf, valuesPutIn, type Source, type Variable } from "../source";
import { accessName, assigned, dotted, inner, isCallTo, isTarget, isTested, required, writeTo } from "../syntax";
import {
  NOTHING,
  UNDEFINED,
  defined,
  fields,
  intersection,
  slotOf,
  union,
  word,
  type Member,
  type Type,
} from "../types";
import { sortOf } from "./blend";
import { moduleWord, pascal } from "./naming";
import { Seeder } from "./seeder";

export function seedExports(seeder: Seeder): void {
  const { typing, draft } = seeder;
  const { source } = draft;
  const { values } = typing.evidence;
  const exports = exportsOf(source);
  const typeOf = (value: ts.Expression): Type => {
    const path = dotted(assigned(value));
    const specifier = required(assigned(value));
    if (specifier && draft.declared.imports[keyOf(assigned(value))] !== "untyped")
      return word(`typeof import(${(assigned(value) as ts.CallExpression).arguments[0].getText()})`);
    const head = path && source.topLevel(path.split(".")[0]);
    return head && head === source.lookup(head.name, value) ? word(`typeof ${path}`) : typing.of(values.of(value));
  };
  // Left plain, the assignment would declare the name a second time.
  for (const access of attachedMakers(source)) {
    const name = accessName(access) as string;
    draft.declared.assertions[keyOf(access.expression)] = {
      to: { type: fields([{ name, type: word(`typeof ${name}`) }]) },
    };
  }
  const properties = exportedProperties(source);
  /** `isShared` if `exports` is the same object as `module.exports`. */
  const laterMembers = (own: Type, isShared: boolean): Member[] => {
    const later = properties.filter(({ assignment }) => isShared || assignment.left.getText().startsWith("module"));
    const values = new Map(later.map(({ name, assignment }) => [name, assignment.right]));
    return [...values].map(([name, value]) => ({
      name,
      type: dotted(value) === "module.exports" ? own : typeOf(value),
    }));
  };
  if (exports.form === "properties" && exports.value) {
    const own = typing.of(values.of(exports.value));
    const members = properties.map(({ name, assignment: { right } }) => ({
      name,
      type: dotted(right) === "exports" ? own : typeOf(right),
    }));
    const type = fields(members.filter((one, at) => members.findIndex(({ name }) => name === one.name) === at));
    const name = typing.evidence.names.choose([`${pascal(moduleWord(source))}Exports`], source.tree, source);
    const shape = { name, owner: draft.path, form: "type" as const, bases: [own], type, node: keyOf(source.tree) };
    draft.annotate(source.tree, {
      type: own.kind === "name" ? nameFor(typing.evidence.project.add(shape)) : intersection(own, type),
    });
    if (members.length) draft.declared.assertions[keyOf(exports.value)] = { to: { type: word("typeof exports") } };
  } else if (exports.form === "properties") {
    // `Object.assign(exports, require("./more"))`.
    const copied = exportsUses(source).flatMap((use) =>
      isCallTo(use.parent, "Object.assign") &&
      use.parent.arguments[0] === use &&
      use.parent.parent.parent === source.tree
        ? use.parent.arguments.slice(1).filter(required).map(typeOf)
        : [copiedIn(source, use) ?? []].flat().filter(required).map(typeOf),
    );
    const own = typing.of([values.label("object", source.tree)]);
    draft.annotate(source.tree, { type: intersection(own, ...copied.filter(({ kind }) => kind === "word")) });
  } else if (
    (exports.form === "stated" && exports.constant) ||
    (exports.form === "repeated" && extendsLoaded(source))
  ) {
    const own = word(`typeof ${exports.form === "stated" ? exports.constant : exports.name}`);
    const isShared =
      exports.form === "repeated" && exportsUses(source).some((use) => ts.isIdentifier(use) && isTarget(use));
    const members = laterMembers(own, isShared);
    draft.annotate(source.tree, { type: intersection(own, members.length ? fields(members) : NOTHING) });
  } else if (exports.form === "stated") {
    const value = assigned(exports.assignments[0]);
    const listed =
      ts.isObjectLiteralExpression(value) &&
      value.properties.every(ts.isShorthandPropertyAssignment) &&
      !properties.length;
    const members = listed
      ? (value.properties as readonly ts.ShorthandPropertyAssignment[]).map(({ name }) => ({
          name: name.text,
          type: typeOf(name),
        }))
      : undefined;
    const own = members ? fields(members) : defined(union(...exports.assignments.map(({ right }) => typeOf(right))));
    // What it is given later is part of an object's own type, and not of a function's.
    const isFunction = exports.assignments.length === 1 && sortOf(own, typing.evidence.project) === "function";
    const later = isFunction ? laterMembers(own, false) : [];
    draft.annotate(source.tree, slotOf(later.length ? intersection(own, fields(later)) : own));
  } else {
    const [declaration] = "name" in exports ? (source.topLevel(exports.name ?? "")?.declarations ?? []) : [];
    for (const { assignment } of declaration && !ts.isVariableDeclaration(declaration) ? properties : []) {
      const value = assigned(assignment);
      if (!ts.isIdentifier(value) || !source.topLevel(value.text)) draft.annotate(assignment, slotOf(typeOf(value)));
    }
  }
}

/** The type of a variable that gets a module if it can be loaded, or else the one that it falls back on. */
export function moduleIn({ declared }: Draft, variable: Variable): Type | undefined {
  const values = valuesPutIn(variable).map(inner);
  const loads = values.filter((value) => declared.imports[keyOf(value)] === "cast") as ts.CallExpression[];
  const absent = values.map((value) => value.getText()).filter((text) => /^(null|undefined)$/.test(text));
  if (!isWritten(variable) || !loads.length || loads.length + absent.length < values.length) return undefined;
  const isOptional = !absent.length && loads.length === 1 && variable.references.some(isTested);
  const module = word(`typeof import(${loads[loads.length - 1].arguments[0].getText()})`);
  return union(module, ...absent.map(word), isOptional ? UNDEFINED : NOTHING);
}

/** The module in `exports[name] = other[name]`, if a loop over its keys does that. */
function copiedIn(source: Source, { parent }: ts.Node): ts.Expression | undefined {
  const value = ts.isElementAccessExpression(parent) ? writeTo(parent)?.right : undefined;
  if (!value || !ts.isElementAccessExpression(value)) return undefined;
  const [key, from] = [value.argumentExpression.getText(), value.expression.getText()];
  const loop = ts.findAncestor(value, (node) => ts.isSourceFile(node.parent))?.getText() ?? "";
  const isWhole =
    loop.startsWith(`Object.keys(${from}).forEach(`) ||
    loop.includes(` in ${from})`) ||
    loop.includes(` of Object.keys(${from}))`);
  const isCopy =
    isWhole && (parent as ts.ElementAccessExpression).argumentExpression.getText() === key && !/\bif\b/.test(loop);
  return isCopy ? (source.constant(value.expression) as ts.Expression | undefined) : undefined;
}
