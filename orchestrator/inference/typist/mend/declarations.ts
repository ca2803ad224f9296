/** Mends errors in the code's own declarations: variables, overrides, imports and exports. */
import ts from "typescript";
import { nameFor, type Draft, type Shape } from "../draft";
import { raisableLoads } from "../raised";
import { keyOf } from "../source";
import {
  assigned,
  boundNames,
  dotted,
  inner,
  isAssignment,
  isAsync,
  isCallable,
  isTarget,
  loadBehind,
  memberName,
  requireBehind,
  required,
} from "../syntax";
import {
  STRING,
  UNKNOWN,
  best,
  fields,
  global,
  identity,
  isVague,
  present,
  slotOf,
  union,
  word,
  type Member,
} from "../types";
import { demandOfUses, valueOf } from "./demand";
import { reflect } from "./reflect";
import type { Round } from "./round";
import type { View } from "./view";

export function markDefinite({ view, places }: Round, declaration: ts.Node): boolean {
  const isBare =
    (ts.isVariableDeclaration(declaration) || ts.isPropertyDeclaration(declaration)) &&
    !declaration.initializer &&
    declaration.type;
  const slot = isBare ? view.slotsAt(declaration.type as ts.Node)[0] : undefined;
  if (!slot || (declaration as ts.VariableDeclaration).exclamationToken) return false;
  slot.definite = true;
  return places.touch();
}

export function declareFree(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const draft = view.draftOf(node);
  const name = node.getText();
  if (!draft?.source.free.has(name) || Object.hasOwn(draft.declared.ambient, name))
    return draft?.source.free.has(name) ?? false;
  const uses = view.freeUses(node.getSourceFile(), name);
  const type = best(
    () => union(...uses.map((use) => view.expected(use))),
    () => demandOfUses(view, uses),
  );
  draft.declared.ambient[name] = { ...slotOf(type), open: true, optional: uses.some(isTarget) };
  return places.touch();
}

export function mendRedeclared({ view, places }: Round, node: ts.Node): boolean {
  const declarations = view.checker.getSymbolAtLocation(node)?.declarations ?? [];
  const values = declarations.flatMap((one) =>
    ts.isVariableDeclaration(one) && one.initializer ? [valueOf(view, one.initializer)] : [],
  );
  const [first] = declarations;
  const parameter = first && ts.isParameter(first) && !first.type ? view.origin(first) : undefined;
  if (parameter)
    return places.touch(
      view.draftOf(first)?.annotate(parameter, { type: union(reflect(view, view.typeOf(first), true), ...values) }),
    );
  const slot = places.ofDeclaration(first) ?? places.ofDeclaration(node.parent);
  const loopsOverKeys = declarations.some((one) => ts.isForInStatement(one.parent.parent));
  return (
    slot !== undefined &&
    (loopsOverKeys ? places.set(slot, STRING) : places.widen(slot, union(...values)) || places.touch(slot))
  );
}

/** The `require` behind `import a = y.a` or `const { a } = y`, if a node is in such a statement of ours. */
export function takenFrom(view: View, node: ts.Node): ts.CallExpression | undefined {
  const statement = ts.findAncestor(node, ({ parent }) => parent && ts.isSourceFile(parent));
  if (!statement || !(ts.isVariableStatement(statement) || ts.isImportEqualsDeclaration(statement))) return undefined;
  const { name } = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0] : statement;
  const [first] = boundNames(name);
  const variable = first && view.isInserted(first) ? view.draftOf(node)?.source.topLevel(first.text) : undefined;
  return variable && loadBehind(variable.declarations[0]);
}

function requireAround(view: View, node: ts.Node): ts.Node | undefined {
  const holder = ts.findAncestor(
    node,
    (above) =>
      ts.isImportEqualsDeclaration(above) || (ts.isAsExpression(above) && required(above.expression) !== undefined),
  );
  const literal =
    holder &&
    (ts.isAsExpression(holder)
      ? (holder.expression as ts.CallExpression).arguments[0]
      : ((holder as ts.ImportEqualsDeclaration).moduleReference as ts.ExternalModuleReference).expression);
  return literal && (view.origin(literal)?.parent ?? raisedBy(view, holder));
}

/** The `require` that an import of ours has taken out of the statement below it. */
export function raisedBy(view: View, node: ts.Node): ts.CallExpression | undefined {
  const source = view.draftOf(node)?.source;
  if (!source || !ts.isImportEqualsDeclaration(node) || node.isTypeOnly) return undefined;
  const calls = raisableLoads(source).flatMap((one) => one.calls);
  return calls.find((call) => call.getText() === node.moduleReference.getText());
}

/** An alias that does not check becomes a constant. Any other import goes back to a `require`, with its type stated. */
export function mendImport(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const draft = view.draftOf(node);
  const call = takenFrom(view, node) ?? requireAround(view, node);
  const form = call && draft?.declared.imports[keyOf(call)];
  if (!draft || !call || !form || form === "untyped") return false;
  // One statement can have many errors, and they call for one step back.
  if (round.imports.has(call)) return true;
  round.imports.add(call);
  draft.declared.imports[keyOf(call)] = form === "alias" ? "named" : form === "named" ? "cast" : "untyped";
  if (form === "whole" || form === "cast")
    draft.declared.assertions[keyOf(call)] = { to: slotOf(draft.expected(call)) };
  return places.touch();
}

/** Some packages declare a default export, and are that value when required. One cast of the `require` says so. */
export function takeDefault({ view, places }: Round, use: ts.Expression, able: (type: ts.Type) => boolean): boolean {
  const declaration = ts.isIdentifier(use) ? view.checker.getSymbolAtLocation(use)?.declarations?.[0] : undefined;
  const reference = declaration && ts.isImportEqualsDeclaration(declaration) ? declaration.moduleReference : undefined;
  const literal = reference && ts.isExternalModuleReference(reference) ? reference.expression : undefined;
  const call = literal && requireAround(view, literal);
  const value = call && view.typeOf(use).getProperty("default");
  const draft = view.draftOf(use);
  if (!draft || !value || /^['"]\./.test(literal.getText()) || !able(view.checker.getTypeOfSymbol(value))) return false;
  draft.declared.imports[keyOf(call)] = "untyped";
  draft.declared.assertions[keyOf(call)] = { to: { type: word(`typeof import(${literal.getText()}).default`) } };
  return places.touch();
}

/** An inferred type that a declaration file could not spell is written out in names that it can. */
export function nameExport(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const declaration = ts.findAncestor(
    node,
    (above) =>
      isCallable(above) ||
      ts.isVariableDeclaration(above) ||
      ts.isPropertyDeclaration(above) ||
      ts.isExportAssignment(above),
  );
  const [draft, origin] = [view.draftOf(node), declaration && view.origin(declaration)];
  const made =
    declaration && ts.isVariableDeclaration(declaration) && ts.isIdentifier(declaration.name)
      ? declaration.initializer && assigned(declaration.initializer)
      : undefined;
  const exported =
    declaration && ts.isExportAssignment(declaration)
      ? declaration.expression
      : made && ts.isObjectLiteralExpression(made)
        ? made
        : undefined;
  if (exported) {
    const value = inner(exported);
    const members = (ts.isObjectLiteralExpression(value) ? value.properties : []).map((property) => {
      const part = ts.isPropertyAssignment(property)
        ? property.initializer
        : ts.isShorthandPropertyAssignment(property)
          ? property.name
          : undefined;
      const type =
        part && ts.isIdentifier(part)
          ? word(`typeof ${part.text}`)
          : part && ts.isAsExpression(part)
            ? word(part.type.getText())
            : reflect(view, view.typeOf(property));
      return { name: (property.name && memberName(property.name)) ?? "", type };
    });
    const isSpelled = members.length > 0 && members.every(({ name }) => name);
    if (made && isSpelled && draft && origin && !draft.annotation(origin))
      return places.touch(draft.annotate(origin, { type: fields(members) }));
    return round.castTo(value, isSpelled ? fields(members) : reflect(view, view.typeOf(value), true));
  }
  if (draft && origin && ts.isBindingElement(node.parent) && nameTaken(round, draft, node.parent)) return true;
  if (!draft || !origin || !declaration || draft.annotation(origin)) return false;
  const value = ts.isVariableDeclaration(declaration) && declaration.initializer && dotted(declaration.initializer);
  if (value && ts.isVariableDeclaration(declaration) && !ts.isIdentifier(declaration.name)) {
    const members = boundNames(declaration.name).map(({ parent }) => {
      const { propertyName, name } = parent as ts.BindingElement;
      return {
        name: (propertyName ?? name).getText(),
        type: word(`typeof ${value}.${(propertyName ?? name).getText()}`),
      };
    });
    return places.touch(draft.annotate(origin, { type: fields(members) }));
  }
  const type = isCallable(declaration)
    ? view.checker.getSignatureFromDeclaration(declaration)?.getReturnType()
    : view.typeOf(declaration);
  if (!type) return false;
  draft.annotate(origin, {
    type: type.flags & ts.TypeFlags.UniqueESSymbol ? word("unique symbol") : best(reflect(view, type, true), UNKNOWN),
  });
  return places.touch();
}

/** A declaration file spells out each part of a pattern, which it cannot do for another module's unlisted class. */
function nameTaken({ view, places }: Round, draft: Draft, element: ts.BindingElement): boolean {
  const origin = view.origin(element);
  const call = origin && requireBehind(origin);
  if (!call || !ts.isObjectBindingPattern(element.parent) || !view.typeOf(element).getConstructSignatures().length)
    return false;
  const members = element.parent.elements.map((one): Member => {
    const name = (one.propertyName ?? one.name).getText();
    const type = word(`typeof import(${call.arguments[0].getText()}).${name}`);
    if (!view.typeOf(one).getConstructSignatures().length) return { name, type, settled: true };
    const shape: Shape = {
      name: `${one.name.getText()}Class`,
      owner: draft.path,
      form: "type",
      bases: [global("NonNullable", type)],
      type: fields([]),
    };
    return {
      name,
      type: nameFor(view.project.shape(nameFor(shape)) ?? view.project.add(shape)),
      settled: true,
      documented: true,
    };
  });
  const known = draft.annotation(call.parent);
  if (known && identity(known.type) === identity(fields(members))) return places.hasChanged(known);
  return places.touch(draft.annotate(call.parent, { type: fields(members), settled: true, documented: true }));
}

/** A type that depends on itself has to be written out. Without evidence it starts open, and what goes in widens it. */
export function mendCircular(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  // A function gets no member from an assignment that is made through a cast.
  const member = ts.isExpressionStatement(node.parent) && isAssignment(node) ? node.left : node;
  if (ts.isPropertyAccessExpression(member))
    return round.castTo(member.expression, fields([{ name: member.name.text, type: UNKNOWN, optional: true }]));
  const declaration = isCallable(node) ? node : node.parent;
  const owner =
    ts.isVariableDeclaration(declaration) && declaration.initializer && isCallable(declaration.initializer)
      ? declaration.initializer
      : declaration;
  const [draft, origin] = [view.draftOf(node), view.origin(owner)];
  const pattern = ts.isBindingElement(owner) ? ts.findAncestor(owner, ts.isVariableDeclaration) : undefined;
  if (pattern?.initializer && draft) {
    // The parts of a pattern follow its value even under an annotation. A cast is where the compiler stops looking.
    const key = keyOf(view.origin(pattern) ?? pattern);
    const type = best(present(view.expected(pattern.initializer)), draft.declared.annotations[key]?.type);
    const value = view.origin(inner(pattern.initializer));
    if (!value || isVague(type) || draft.cast(value)) return false;
    delete draft.declared.annotations[key];
    draft.declared.assertions[keyOf(value)] = { to: { type } };
    return places.touch();
  }
  // Those that the checker still types as `any` are annotated with the other `any`s, once their causes are mended.
  if (!draft || !origin || draft.annotation(origin)) return false;
  if (round.tries(node, "circular") === 0) return round.waits();
  const seen = view.expected(owner, isCallable(owner) ? "@result" : "");
  const type = isCallable(owner) && isAsync(owner) && seen.kind !== "name" ? global("Promise", seen) : seen;
  return places.touch(draft.annotate(origin, slotOf(type)));
}
