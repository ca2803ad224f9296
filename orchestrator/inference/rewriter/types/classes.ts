/** Moves the types of a `declare class` into the class that has taken the place of its constructor function. */
import ts from "typescript";
import type { Source } from "../source";

type Signature = ts.MethodDeclaration | ts.ConstructorDeclaration | ts.AccessorDeclaration;

function has(node: ts.Declaration, flag: ts.ModifierFlags): boolean {
  return !!(ts.getCombinedModifierFlags(node) & flag);
}

function keyOf(member: ts.ClassElement): string {
  const lead = ts.isSetAccessor(member) ? "set " : has(member, ts.ModifierFlags.Static) ? "static " : "";
  return lead + (member.name?.getText() ?? member.kind);
}

function listOf(source: Source, list: ts.NodeArray<ts.Node> | undefined): string {
  return list ? `<${source.text.slice(list.pos, list.end)}>` : "";
}

/** The declared parameters and result go to the implementation. False if they have to stand above it as overloads. */
function annotate(source: Source, member: Signature, signatures: Signature[]): boolean {
  const own = member.parameters.filter((it) => it.name.getText() !== "this");
  const [first] = signatures;
  const agrees = (it: ts.Node | undefined, declared: ts.Node | undefined) =>
    !it || it.getText() === declared?.getText();
  const fits = (it: ts.ParameterDeclaration, i: number) => {
    const { dotDotDotToken, questionToken, type } = first.parameters[i];
    const isOptional = !!(it.questionToken ?? it.initializer);
    return (
      !it.dotDotDotToken === !dotDotDotToken && agrees(it.type, type) && (!it.type || isOptional === !!questionToken)
    );
  };
  const isOne =
    signatures.length === 1 &&
    first.parameters.length === own.length &&
    own.every(fits) &&
    agrees(member.type, first.type);
  for (const [i, parameter] of own.entries()) {
    const declared = signatures.map((it) => it.parameters.at(i));
    const types = new Set(declared.flatMap((it) => it?.type?.getText() ?? []));
    const isOptional = !parameter.initializer && declared.some((it) => !it || it.questionToken);
    const written = [...types].map((it) => (types.size > 1 && it.includes("=>") ? `(${it})` : it)).join(" | ");
    if (!parameter.type && written)
      source.edit(parameter.name.end, parameter.name.end, `${isOptional ? "?" : ""}: ${written}`);
  }
  if (signatures.length === 1 && !member.typeParameters)
    source.edit(member.parameters.pos - 1, member.parameters.pos - 1, listOf(source, first.typeParameters));
  const close = source.text.lastIndexOf(")", member.body?.pos) + 1;
  if (isOne && first.type && !member.type) source.edit(close, close, `: ${first.type.getText()}`);
  return isOne;
}

/** Those above a declared member and after it, each on a line of its own. */
function commentsOf({ text, newline, step }: Source, member: ts.Node): string {
  const ranges = [
    ...(ts.getLeadingCommentRanges(text, member.pos) ?? []),
    ...(ts.getTrailingCommentRanges(text, member.end) ?? []),
  ];
  return ranges.map(({ pos, end }) => text.slice(pos, end) + newline + step).join("");
}

function asField(source: Source, member: ts.ClassElement): string {
  const comments = commentsOf(source, member);
  if (!ts.isMethodDeclaration(member))
    return `${comments}${ts.isPropertyDeclaration(member) ? "declare " : ""}${member.getText()}`;
  const head = source.text.slice(member.getStart(), (member.questionToken ?? member.name).end);
  const parameters = source.text.slice(member.parameters.pos, member.parameters.end);
  const type = `${listOf(source, member.typeParameters)}(${parameters}) => ${member.type?.getText()}`;
  return `${comments}declare ${head}: ${type}${source.semicolon}`;
}

function merge(source: Source, real: ts.ClassDeclaration, declared: ts.ClassDeclaration): void {
  const { newline, step } = source;
  const left = new Set(declared.members);
  for (const member of real.members.filter((it): it is Signature => ts.isFunctionLike(it))) {
    const namesakes = declared.members.filter((it) => keyOf(it) === keyOf(member));
    for (const it of namesakes) left.delete(it);
    const [self, next] = member.parameters;
    const isImplied = ts.isConstructorDeclaration(member) || self?.type?.getText().split("<")[0] === real.name?.text;
    if (self?.name.getText() === "this" && isImplied) source.edit(self.getStart(), next?.getStart() ?? self.end, "");
    const signatures = namesakes.filter((it): it is Signature => it.kind === member.kind);
    const areOverloads = signatures.length > 0 && !annotate(source, member, signatures);
    const lines = namesakes.map((it) => commentsOf(source, it) + (areOverloads ? it.getText() + newline + step : ""));
    source.edit(member.getStart(), member.getStart(), lines.join(""));
  }
  const fields = [...left].filter((it) => !ts.isConstructorDeclaration(it)).map((it) => asField(source, it));
  const text = fields.map((it) => newline + step + it).join("") + (fields.length ? newline : "");
  const base = declared.heritageClauses?.map((it) => ` ${it.getText()}`).join("");
  const nameEnd = real.name?.end ?? 0;
  if (real.heritageClauses && base) source.edit(nameEnd, real.heritageClauses.end, "");
  source.edit(nameEnd, nameEnd, listOf(source, declared.typeParameters) + ((real.heritageClauses && base) || ""));
  source.edit(real.members.pos, real.members.pos, text);
  source.remove(declared);
}

export function mergeClasses(source: Source): void {
  const { statements } = source.tree;
  const classes = statements.filter(ts.isClassDeclaration);
  for (const real of classes.filter((it) => !has(it, ts.ModifierFlags.Ambient))) {
    const isNamesake = (it: ts.DeclarationStatement) => it !== real && it.name?.getText() === real.name?.text;
    for (const overload of statements.filter(ts.isFunctionDeclaration).filter(isNamesake)) source.remove(overload);
    const declared = classes.find(isNamesake);
    if (declared) merge(source, real, declared);
  }
}
