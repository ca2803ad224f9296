/** The last touches to a migrated file, which move none of its lines. The same-program gate judges them. */
import path from "node:path";
import ts from "typescript";
import { isExported, isPlainAssignment, type Source } from "./source";

const K = ts.SyntaxKind;
/** An error has these already, and a field would make them enumerable. */
const OF_ERRORS = ["message", "stack", "cause", "errors"];

/** What a constructor assigns before anything else can see its object, in order. */
function assignedFirst(body: ts.Block): string[] {
  const keys: string[] = [];
  const shows = (node: ts.Node): boolean | undefined => {
    const isOwn =
      ts.isPropertyAccessExpression(node.parent) &&
      keys.includes(node.parent.name.text) &&
      !ts.isCallExpression(node.parent.parent);
    return ts.isReturnStatement(node) || (node.kind === K.ThisKeyword && !isOwn) || ts.forEachChild(node, shows);
  };
  for (const statement of body.statements) {
    const node = ts.isExpressionStatement(statement) ? statement.expression : statement;
    const key =
      isPlainAssignment(node) && ts.isPropertyAccessExpression(node.left) && node.left.expression.kind === K.ThisKeyword
        ? node.left.name.text
        : undefined;
    if (shows(key ? (node as ts.BinaryExpression).right : node)) break;
    if (key && !keys.includes(key)) keys.push(key);
  }
  return keys;
}

/** Turns `declare a: T` into a real field, as far as the object's keys keep their order. No class has `accessors`. */
export function writeFields(source: Source, accessors: Set<string>): void {
  for (const node of source.nodes.filter(ts.isClassLike)) {
    const base = node.heritageClauses?.find(({ token }) => token === K.ExtendsKeyword)?.types[0].expression.getText();
    const body = node.members.find(
      (it): it is ts.ConstructorDeclaration => ts.isConstructorDeclaration(it) && !!it.body,
    )?.body;
    const fields = node.members.filter(ts.isPropertyDeclaration).filter((it) => !/^(\w+ )*static /.test(it.getText()));
    const isDeclared = (it: ts.PropertyDeclaration) => it.modifiers?.[0].kind === K.DeclareKeyword;
    if (!body || !fields.every(isDeclared) || (base && !/^(\w*Error|(\w+\.)?EventEmitter)$/.test(base))) continue;
    let after = -1;
    for (const key of assignedFirst(body)) {
      const at = fields.findIndex((it) => it.name.getText() === key);
      if (at <= after || accessors.has(key) || (base && OF_ERRORS.includes(key))) break;
      source.edit(fields[at].getStart(), fields[at].getStart() + "declare ".length, "");
      after = at;
    }
  }
}

/** Node finds a module only by its real name. `targets` are the paths of all migrated files. */
export function writeEndings(source: Source, targets: Set<string>): void {
  for (const literal of source.nodes.filter(ts.isStringLiteral)) {
    const { parent, text } = literal;
    const isDynamic = ts.isCallExpression(parent) && parent.expression.kind === K.ImportKeyword;
    const real = text.replace(/\.(m?)js$/, ".$1ts");
    const isOurs = text.startsWith(".") && targets.has(path.posix.join(path.posix.dirname(source.path), real));
    if (isOurs && (isDynamic || ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent)))
      source.edit(literal.end - 3, literal.end - 1, "ts");
  }
}

/** Who requires a module gets one value, so its types have to be members of that too. */
export function writeNamespace(source: Source): void {
  const { statements } = source.tree;
  const { semicolon, newline, step } = source;
  const lists = statements.filter(ts.isExportDeclaration);
  const specifiers = lists.flatMap((it) =>
    it.exportClause && ts.isNamedExports(it.exportClause) ? it.exportClause.elements : [],
  );
  const main = specifiers.find(
    (it) => it.name.text === "module.exports" && !it.parent.parent.moduleSpecifier,
  )?.propertyName;
  const home = main && source.find(main.text, source.tree)?.declarations[0].parent;
  if (!main || !home || ts.findAncestor(home, ts.isImportDeclaration) || isExported(home)) return;
  const isType = (it: ts.Node): it is ts.InterfaceDeclaration =>
    ts.isInterfaceDeclaration(it) || ts.isTypeAliasDeclaration(it);
  const own = statements.filter(isType).filter(isExported);
  const passed = specifiers.filter((it) => it.isTypeOnly || it.parent.parent.isTypeOnly);
  const names = [...new Set([...own, ...passed].map((it) => it.name.text))].filter((it) => it !== main.text);
  if (!names.length || statements.some((it) => ts.isModuleDeclaration(it) && it.name.text === main.text)) return;
  const imports = lists.flatMap(({ moduleSpecifier: from, exportClause }) => {
    const unknown = passed.filter((it) => it.parent === exportClause && !source.find(it.name.text, source.tree));
    return from && unknown.length
      ? `import type { ${unknown.map((it) => it.getText().replace(/^type /, "")).join(", ")} } from ${from.getText()}${semicolon}`
      : [];
  });
  const list =
    names.join(", ").length > 80
      ? `${newline}${step}${step}${names.join(`,${newline}${step}${step}`)}${newline}${step}`
      : ` ${names.join(", ")} `;
  source.append(
    [...imports, `declare namespace ${main.text} {`, `${step}export type {${list}}${semicolon}`, "}"].join(newline),
  );
}
