/** Makes an entry point's type agree with the exports that it has when it is loaded. */
import ts from "typescript";
import type { Draft } from "../draft";
import { asValue, reflect, spell } from "../mend/reflect";
import type { Round } from "../mend/round";
import type { View } from "../mend/view";
import { isStated } from "../modules";
import { sortNamed, typeFor } from "../sorts";
import { keyOf } from "../source";
import { dotted, inner, isAssignment, isIdentifierName, isReserved, walk } from "../syntax";
import { NOTHING, UNKNOWN, best, fields, intersection, union, type Member, type Type } from "../types";
import { allowAbsence } from "./widen";

/** Without a `sort`, the module lacks this export. */
export function declareExport(round: Round, statement: ts.Node, name: string, sort?: string): void {
  const { view, places } = round;
  const draft = view.draftOf(statement);
  if (!draft || !ts.isExportAssignment(statement)) return;
  const { expression } = statement;
  const symbol = ts.isIdentifier(expression) ? view.checker.getSymbolAtLocation(expression) : undefined;
  const type = symbol ? view.checker.getTypeOfSymbol(symbol) : view.typeOf(expression);
  if (!sort) {
    if (withdrawValue(draft, name)) return void places.touch();
    return type.getProperty(name)?.declarations?.forEach((one) => allowAbsence(round, one));
  }

  // An export that is `undefined` has a getter, or is set later.
  const bySort = sort === "undefined" ? UNKNOWN : typeFor(sortNamed(sort), NOTHING, view.project);
  const member: Member = { name, type: best(assignedType(view, statement.getSourceFile(), name), bySort) };
  const { declared, source } = draft;
  const stated = isStated(source) ? draft.annotation(source.tree) : undefined;
  const owner = type.getSymbol()?.valueDeclaration;
  const isMaker = type.getConstructSignatures().length > 0 && owner !== undefined && view.draftOf(owner) !== undefined;
  const own = stated ? undefined : places.fieldsOf(type);
  const fn = type.getSymbol()?.declarations?.find(ts.isFunctionDeclaration);
  if (own) return void places.addMember(own, isMaker ? { ...member, static: true } : member);
  if (
    !stated &&
    fn?.name &&
    ts.isSourceFile(fn.parent) &&
    view.draftOf(fn) &&
    isIdentifierName(name) &&
    !isReserved(name)
  ) {
    const { statics } = (view.draftOf(fn) ?? draft).declared;
    statics[fn.name.text] = [...(Object.hasOwn(statics, fn.name.text) ? statics[fn.name.text] : []), member];
    return void places.touch();
  }
  const slot = stated ?? (symbol && places.ofSymbol(symbol) && draft.annotation(source.tree));
  if (slot) return void places.set(slot, withMember(slot.type, member));
  const declaration = symbol?.valueDeclaration;
  const value = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : expression;
  const origin = value && view.origin(inner(value));
  if (!value || !origin) return;
  const annotated = declaration && view.origin(declaration);
  const known = draft.cast(origin)?.to?.type ?? (annotated && draft.annotation(annotated)?.type) ?? spell(view, value);
  if (annotated) delete declared.annotations[keyOf(annotated)];
  draft.casts.delete(keyOf(origin));
  declared.assertions[keyOf(origin)] = { to: { type: withMember(known, member) } };
  places.touch();
}

/** Of the values in `module.exports.name = value`. */
function assignedType(view: View, tree: ts.SourceFile, name: string): Type {
  const types: Type[] = [];
  walk(tree, (node) => {
    if (isAssignment(node) && dotted(node.left)?.replace(/^module\./, "") === `exports.${name}`)
      types.push(asValue(reflect(view, view.checker.getBaseTypeOfLiteralType(view.typeOf(node.right)), true)));
  });
  return union(...types);
}

/** A value that only the project's declaration file promised goes. An enum is a type too, so it becomes a constant. */
function withdrawValue({ declared }: Draft, name: string): boolean {
  const start = /^(function|const|let|var|enum) +([\w$]+)/m;
  const { length } = declared.nested;
  let isEnum = false;
  declared.nested = declared.nested.filter(({ type }) => {
    const [, keyword, own] = (type.kind === "word" && start.exec(type.text)) || [];
    if (type.kind !== "word" || own !== name) return true;
    if (keyword !== "enum") return false;
    type.text = type.text.replace(start, "const $&");
    return (isEnum = true);
  });
  return isEnum || declared.nested.length < length;
}

function withMember(type: Type, member: Member): Type {
  const last = type.kind === "intersection" ? type.parts.at(-1) : type;
  if (last?.kind !== "fields") return intersection(type, fields([member]));
  const more = { ...last, members: [...last.members, member] };
  return type.kind === "intersection" ? { ...type, parts: [...type.parts.slice(0, -1), more] } : more;
}
