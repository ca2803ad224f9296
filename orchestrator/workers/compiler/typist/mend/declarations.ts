/** Mends errors in the code's own declarations: variables, overrides, imports and exports. */
import ts from "typescript";
import { keyOf } from "../source";
import { inner, isCallable, isTarget, memberName, required } from "../syntax";
import { STRING, UNKNOWN, best, fields, slotOf, union, word } from "../types";
import { demandOfUses, valueOf } from "./demand";
import { fit } from "./fit";
import { reflect } from "./reflect";
import type { Round } from "./round";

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
  const slot = places.ofDeclaration(declarations[0]) ?? places.ofDeclaration(node.parent);
  const loopsOverKeys = declarations.some((one) => ts.isForInStatement(one.parent.parent));
  return (
    slot !== undefined &&
    (loopsOverKeys ? places.set(slot, STRING) : places.widen(slot, union(...values)) || places.touch(slot))
  );
}

/** A method must be usable wherever the one that it overrides is. */
export function mendOverride(round: Round, node: ts.Node): boolean {
  const { view, places } = round;
  const owner = view.typeOf(node.parent.parent);
  const inherited = (owner.isClassOrInterface() ? (owner.getBaseTypes() ?? []) : [])
    .map((base) => base.getProperty(node.getText()))
    .find(Boolean);
  if (!inherited) return false;
  const [own, wanted] = [view.typeOf(node), view.checker.getTypeOfSymbol(inherited)];
  if (round.tries(node, "override") < 3 && fit(round, own, wanted, places.ofSymbol(inherited), 0)) return true;
  const base = inherited.valueDeclaration;
  const [draft, origin] = [base && view.draftOf(base), base && view.origin(base)];
  const resultOf = (type: ts.Type): ts.Type => type.getCallSignatures()[0]?.getReturnType() ?? type;
  if (base && draft && origin && isCallable(base) && !base.type && !view.fits(resultOf(own), resultOf(wanted))) {
    draft.annotate(origin, { type: union(reflect(view, resultOf(wanted)), reflect(view, resultOf(own))), open: true });
    return places.touch();
  }
  // The base class is not ours to change, so this method takes on its types.
  const [signature] = wanted.getCallSignatures().slice(-1);
  const method = node.parent;
  if (!isCallable(method)) return places.redeclare(method, () => reflect(view, wanted, true));
  const adopted = method.parameters.map((parameter, at) => {
    if (!signature || parameter.dotDotDotToken) return false;
    if (at >= signature.parameters.length) return places.makeOptional(places.ofDeclaration(parameter));
    return places.redeclare(parameter, () =>
      best(reflect(view, signature.getTypeParameterAtPosition(at), true), UNKNOWN),
    );
  });
  const ownOrigin = view.origin(method);
  if (adopted.includes(true) || !ownOrigin) return adopted.includes(true);
  view.draftOf(method)?.annotate(ownOrigin, { type: best(reflect(view, resultOf(wanted), true), UNKNOWN) });
  return round.tries(node, "result") === 0 && places.touch();
}

/** An import that does not check goes back to a `require`, with its type stated. */
export function mendImport({ view, places }: Round, node: ts.Node): boolean {
  const draft = view.draftOf(node);
  const statement = ts.findAncestor(
    node,
    (above) =>
      ts.isImportDeclaration(above) ||
      ts.isImportEqualsDeclaration(above) ||
      (ts.isAsExpression(above) && required(above.expression) !== undefined),
  );
  const literal =
    statement &&
    (ts.isImportDeclaration(statement)
      ? statement.moduleSpecifier
      : ts.isAsExpression(statement)
        ? (statement.expression as ts.CallExpression).arguments[0]
        : ((statement as ts.ImportEqualsDeclaration).moduleReference as ts.ExternalModuleReference).expression);
  const call = literal && view.origin(literal)?.parent;
  const form = call && draft?.declared.imports[keyOf(call)];
  if (!draft || !call || !form || form === "untyped") return false;
  draft.declared.imports[keyOf(call)] = form === "named" ? "cast" : "untyped";
  if (form !== "named") draft.declared.assertions[keyOf(call)] = { to: slotOf(draft.expected(call)) };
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
  if (declaration && ts.isExportAssignment(declaration)) {
    const value = inner(declaration.expression);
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
    return round.castTo(
      value,
      members.length && members.every(({ name }) => name) ? fields(members) : reflect(view, view.typeOf(value), true),
    );
  }
  if (!draft || !origin || !declaration || draft.annotation(origin)) return false;
  const type = isCallable(declaration)
    ? view.checker.getSignatureFromDeclaration(declaration)?.getReturnType()
    : view.typeOf(declaration);
  if (!type) return false;
  draft.annotate(origin, {
    type: type.flags & ts.TypeFlags.UniqueESSymbol ? word("unique symbol") : best(reflect(view, type, true), UNKNOWN),
  });
  return places.touch();
}
