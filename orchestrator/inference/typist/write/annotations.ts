/** Puts annotations and casts into a file's own code. */
import ts from "typescript";
import type { Cast, Draft } from "../draft";
import type { Edits } from "../edits";
import { declaredName, isImportedExport } from "../modules";
import { indentAt, keyOf } from "../source";
import { isAnyAssignment, isCallable, isInvocation, required, type Callable } from "../syntax";
import { UNDEFINED, VOID, isBlank, union, type Signature } from "../types";
import { methodForms, optionalFrom, type Mark, type Printer, type Text } from "./printer";
import type { Raised } from "./raised";

export function writeAnnotations(draft: Draft, printer: Printer, edits: Edits<Mark>, raised: Raised): void {
  const { source, declared } = draft;
  const guarded = new Set<number>();

  /** Without semicolons, a line that starts with `(` would continue the one before. */
  const openBracket = (node: ts.Node): void => {
    const start = node.getStart();
    const statement = ts.findAncestor(node, ts.isStatement);
    const siblings =
      statement?.getStart() === start && "statements" in statement.parent
        ? (statement.parent.statements as ts.Statement[])
        : [];
    const before = siblings[siblings.indexOf(statement as ts.Statement) - 1];
    if (
      before &&
      source.text[before.end - 1] !== ";" &&
      !guarded.has(start) &&
      !(source.style.semicolon && endsInBlock(before))
    )
      edits.insert(start, ";");
    guarded.add(start);
    edits.insert(start, "(");
  };

  const castOf = (node: ts.Node): Cast | undefined => {
    const specifier =
      declared.imports[keyOf(node)] === "cast" &&
      required(node) !== undefined &&
      !isImportedExport(draft, node) &&
      !raised.has(node)
        ? (node as ts.CallExpression).arguments[0]
        : undefined;
    return (
      draft.cast(node) ??
      (specifier && { to: { type: { kind: "word", text: `typeof import(${specifier.getText()})` } } })
    );
  };

  const starts = draft.annotatedPositions();
  const visit = (node: ts.Node): void => {
    // Most of a file has nothing to add, and a file is rendered many times.
    if (!(starts[firstAtLeast(starts, node.pos)] < node.end)) return;
    const cast = castOf(node);
    const bracketsOperand =
      cast !== undefined && (cast.to ? bindsLooserThanAs(node) : !ts.isLeftHandSideExpression(node));
    const reusesBrackets = bracketsOperand && !cast.to && ts.isParenthesizedExpression(node.parent);
    const bracketsCast = cast?.to !== undefined && !standsAlone(node);
    if (cast && ts.isShorthandPropertyAssignment(node.parent)) edits.insert(node.getStart(), `${node.getText()}: `);
    const isAttribute = cast !== undefined && ts.isJsxAttribute(node.parent);
    if (isAttribute) edits.insert(node.getStart(), "{");
    if (bracketsCast) openBracket(node);
    if (bracketsOperand && !reusesBrackets) openBracket(node);

    if (declared.overloads[keyOf(node)] && !declared.promised[keyOf(node)]) writeOverload(node as Callable);
    const closeSignature = isCallable(node) ? writeSignature(node) : undefined;
    node.forEachChild((child) => {
      if (closeSignature && child === (node as Callable).body) closeSignature();
      visit(child);
      if (isInvocation(node) && child === node.expression) {
        const typeArguments = declared.typeArguments[keyOf(node)];
        if (typeArguments && node.arguments)
          edits.insert(node.arguments.pos - 1, "<", ...printer.list(typeArguments), ">");
      }
      if (ts.isExpressionWithTypeArguments(node) && declared.typeArguments[keyOf(node)])
        edits.insert(node.end, "<", ...printer.list(declared.typeArguments[keyOf(node)]), ">");
      if ((ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node)) && child === node.name)
        writeVariable(node);
      if (ts.isClassLike(node) && child === node.name && declared.generics[keyOf(node)])
        edits.insert(child.end, ...printer.generics(declared.generics[keyOf(node)]));
    });

    if (!cast) return;
    if (bracketsOperand && !reusesBrackets) edits.insert(node.end, ")");
    const text: Text = cast.to ? [cast.forced ? " as unknown as " : " as ", ...printer.slot(cast.to)] : ["!"];
    edits.insert(reusesBrackets ? node.parent.end : node.end, ...text, bracketsCast ? ")" : isAttribute ? "}" : "");
  };

  const writeOverload = (fn: Callable): void => {
    const { newline, semicolon } = source.style;
    const signature = declared.overloads[keyOf(fn)].type as Signature;
    const { start } = headOf(draft, fn);
    for (const form of ts.isMethodDeclaration(fn) ? methodForms(signature, true) : [signature]) {
      const text = printer.signature(form, ts.isConstructorDeclaration(fn) ? undefined : ": ");
      edits.insertFirst(start, headOf(draft, fn).text, ...text, semicolon, newline, indentAt(source.text, start));
    }
  };

  const writeVariable = (node: ts.VariableDeclaration | ts.PropertyDeclaration): void => {
    const slot = draft.annotation(node);
    if (!slot || ts.isForInStatement(node.parent.parent) || ts.isForOfStatement(node.parent.parent)) return;
    // A `var` that repeats an optional parameter has no `?` to say so.
    const [first] = source.variable(node.name)?.declarations ?? [];
    const isOptional = slot.optional && first && ts.isParameter(first) && !first.initializer && !isBlank(slot.type);
    const text = isOptional ? [{ mark: slot }, ...printer.type(union(slot.type, UNDEFINED))] : printer.slot(slot);
    edits.insert(node.name.end, slot.definite && !node.initializer ? "!: " : ": ", ...text);
  };

  /** Writes all up to the last parameter, and returns what writes the rest. */
  const writeSignature = (fn: Callable): (() => void) => {
    const slots = fn.parameters.map((parameter) => draft.annotation(parameter));
    const result =
      ts.isConstructorDeclaration(fn) || ts.isSetAccessorDeclaration(fn) ? undefined : draft.annotation(fn);
    const self = declared.receivers[keyOf(fn)];
    const generics = declared.generics[keyOf(fn)];
    const close = closingBracket(fn);
    const addsBrackets = !close && Boolean(slots[0] ?? result ?? generics);
    const open = close ? fn.parameters.pos - 1 : fn.parameters[0].getStart();

    // Outside plain .ts files, `<T>(` would start a JSX element.
    if (generics)
      edits.insert(
        open,
        ...printer.generics(generics, ts.isArrowFunction(fn) && !draft.target.endsWith(".ts") ? ",>" : ">"),
      );
    const limit = generics ? undefined : slots.find((slot) => slot?.limits);
    if (limit) edits.insert(open, `<${limit.limits} extends `, ...printer.slot(limit), ">");
    if (addsBrackets) edits.insert(open, "(");
    if (self) {
      const first = fn.parameters[0];
      const gap = first ? source.text.slice(fn.parameters.pos, first.getStart()) : "";
      edits.insert(
        first?.getStart() ?? fn.parameters.pos,
        "this: ",
        ...printer.slot(self),
        first ? `,${/^\s+$/.test(gap) ? gap : " "}` : "",
      );
    }
    const firstOptional = optionalFrom(
      fn.parameters.map((node, at) =>
        node.initializer || node.dotDotDotToken ? undefined : requiredUnlessNamed(node, slots[at]),
      ),
    );
    fn.parameters.forEach((parameter, at) => {
      const slot = slots[at];
      const marked =
        at >= firstOptional && !parameter.initializer && !parameter.dotDotDotToken && !ts.isSetAccessorDeclaration(fn);
      if (slot?.limits && slot === limit)
        edits.insert(parameter.name.end, marked ? "?: " : ": ", { mark: slot }, slot.limits);
      else if (slot)
        edits.insert(
          parameter.name.end,
          marked ? "?: " : ": ",
          ...printer.slot(slot, marked || (parameter.initializer?.getText() ?? "undefined") !== "undefined"),
        );
    });
    return () => {
      const end = close ?? fn.parameters.end;
      if (addsBrackets) edits.insert(end, ")");
      if (result) edits.insert(end, result.guards ? `: ${result.guards} is ` : ": ", ...printer.slot(result));
    };
  };

  visit(source.tree);
}

/** Where the parameters' closing bracket ends. Asking for a function's tokens would scan and keep all of its comment. */
function closingBracket(fn: Callable): number | undefined {
  const { text } = fn.getSourceFile();
  const comments = [
    ts.getTrailingCommentRanges(text, fn.parameters.end),
    ts.getLeadingCommentRanges(text, fn.parameters.end),
  ];
  const next = /\S/g;
  next.lastIndex = Math.max(fn.parameters.end, ...comments.flatMap((ranges) => ranges ?? []).map(({ end }) => end));
  return next.exec(text)?.[0] === ")" ? next.lastIndex : undefined;
}

/** A pattern cannot be optional, and a parameter without an annotation is not. */
function requiredUnlessNamed<T>(parameter: ts.ParameterDeclaration, slot: T | undefined): T | { type: typeof VOID } {
  return slot && ts.isIdentifier(parameter.name) ? slot : { type: VOID };
}

function endsInBlock(statement: ts.Statement): boolean {
  if (ts.isIfStatement(statement)) return endsInBlock(statement.elseStatement ?? statement.thenStatement);
  if (ts.isIterationStatement(statement, false) && !ts.isDoStatement(statement))
    return endsInBlock(statement.statement);
  return (
    ts.isBlock(statement) ||
    ts.isFunctionDeclaration(statement) ||
    ts.isClassDeclaration(statement) ||
    ts.isTryStatement(statement) ||
    ts.isSwitchStatement(statement)
  );
}

function bindsLooserThanAs(node: ts.Node): boolean {
  return (
    ts.isBinaryExpression(node) ||
    ts.isConditionalExpression(node) ||
    ts.isArrowFunction(node) ||
    ts.isYieldExpression(node)
  );
}

/** Whether `node as T` can stand here without brackets, and be read at a glance. */
function standsAlone(node: ts.Node): boolean {
  const { parent } = node;
  if (isInvocation(parent) || ts.isElementAccessExpression(parent)) return parent.expression !== node;
  if (isAnyAssignment(parent)) return parent.right === node;
  if (ts.isConditionalExpression(parent)) return parent.condition !== node;
  return (
    ts.isParenthesizedExpression(parent) ||
    ts.isArrayLiteralExpression(parent) ||
    ts.isTemplateSpan(parent) ||
    ts.isArrowFunction(parent) ||
    ts.isJsxExpression(parent) ||
    ts.isShorthandPropertyAssignment(parent) ||
    (ts.isStatement(parent) && !ts.isExpressionStatement(parent)) ||
    ("initializer" in parent && parent.initializer === node)
  );
}

function firstAtLeast(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] >= value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Overloads and doc comments from the project's own declaration file. They go above a declaration's own comment. */
export function writePromised(draft: Draft, printer: Printer, edits: Edits<Mark>): void {
  const { source, declared } = draft;
  for (const key of new Set([...Object.keys(declared.promised), ...Object.keys(declared.docs)])) {
    const node = source.nodes.get(key) as Callable;
    const overloads = declared.promised[key] ?? [];
    if (!overloads.length && !declared.docs[key]) continue;
    const { start, text: head } = headOf(draft, node);
    const owner =
      ts.isClassElement(node) || ts.isObjectLiteralElement(node.parent)
        ? ts.isClassElement(node)
          ? node
          : node.parent
        : ts.findAncestor(node, ts.isStatement);
    const comment = ts
      .getJSDocCommentsAndTags(node)
      .filter(ts.isJSDoc)
      .find(({ pos, end }) => !declared.lifted.some(([from, to]) => from <= pos && end <= to));
    const at = !overloads.length
      ? (owner?.getStart() ?? start)
      : overloads.some(({ doc }) => doc) && comment
        ? comment.pos
        : start;
    const line = source.style.newline + indentAt(source.text, start);
    const pieces: Text = overloads.length
      ? overloads.flatMap(({ doc, type }) => [
          doc && `${doc}\n`,
          head,
          ...(type.kind === "signature"
            ? printer.signature(type, ts.isConstructorDeclaration(node) ? undefined : ": ")
            : printer.type(type)),
          source.style.semicolon,
          "\n",
        ])
      : [declared.docs[key], "\n"];
    edits.insertFirst(at, ...pieces.map((piece) => (typeof piece === "string" ? piece.replaceAll("\n", line) : piece)));
  }
}

/** Where a function's declaration starts, and what an overload has to repeat of it. */
function headOf({ source }: Draft, fn: Callable): { start: number; text: string } {
  const name = ts.isFunctionExpression(fn) ? declaredName(source, fn) : undefined;
  if (!name) {
    const text = source.text.slice(fn.getStart(), (fn.parameters?.pos ?? fn.pos) - 1);
    return {
      start: fn.getStart(),
      text: text
        .replace(/\basync\s+/, "")
        .replace(/\s*\*\s*/, " ")
        .trimStart(),
    };
  }
  const start = (ts.findAncestor(fn, ts.isStatement) as ts.Statement).getStart();
  return { start, text: `function ${name}` };
}
