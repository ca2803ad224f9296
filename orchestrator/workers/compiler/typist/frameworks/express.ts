/** Express: the names that people write for its types, and the place for what middleware adds. */
import ts from "typescript";
import type { Use } from "../derive/cells";
import type { Flow } from "../derive/flow";
import { accessName, isAccess, isIdentifierName, isTarget, type Access } from "../syntax";
import { STRING, UNKNOWN, fields, identity, isVague, present, recordOf } from "../types";
import { imported, isFrom, type Framework } from "./framework";
import { setType } from "./schemas";

const PLAIN = /^(Request|Response|NextFunction|RequestHandler|ErrorRequestHandler|Router|Express|Application)$/;
const BY_NAME: Record<string, string> = {
  req: "Request",
  request: "Request",
  res: "Response",
  response: "Response",
  next: "NextFunction",
};

function isOwn(symbol: ts.Symbol | undefined): boolean {
  return isFrom(symbol, "express(-serve-static-core)?");
}

export function express(): Framework {
  return {
    packages: ["express"],

    // Routes are often loaded by listing a folder.
    guess(flow, parameter) {
      const names = parameter.parent.parameters.map(({ name }) => name.getText().replace(/^_/, ""));
      const name = names[parameter.parent.parameters.indexOf(parameter)];
      const isHandler = /\b(req|request),(res|response)\b/.test(names.join()) || name === "req";
      return isHandler && Object.hasOwn(BY_NAME, name) ? flow.exported("express", BY_NAME[name]) : undefined;
    },

    extension(symbol) {
      const isUser = symbol.name === "User" && isFrom(symbol, "passport");
      const isOpen = isUser || (/^(Request|Response)$/.test(symbol.name) && isOwn(symbol));
      return isOpen ? { namespace: "Express", name: symbol.name } : undefined;
    },

    name({ flow }, type, uses) {
      const symbol = type.aliasSymbol ?? type.symbol;
      if (!PLAIN.test(symbol?.name) || !isOwn(symbol)) return undefined;
      const { checker } = flow.view;
      const isRead = uses.some((use: Use) => use.kind === "read" && use.name === "params");
      const params = symbol.name === "Request" && isRead ? type.getProperty("params") : undefined;
      const keys = params ? checker.getTypeOfSymbol(params).getProperties() : [];
      const members = keys.map(({ name, flags }) => ({
        name,
        type: STRING,
        optional: !!(flags & ts.SymbolFlags.Optional),
      }));
      return imported("express", symbol.name, ...(members.length ? [fields(members)] : []));
    },

    finish({ flow }) {
      for (const { source } of flow.drafts)
        for (const node of source.nodes.values()) if (ts.isParameter(node)) typeRequest(flow, node);
    },
  };
}

/** A handler that only takes its request's body and query apart says what it expects of them. */
function typeRequest(flow: Flow, parameter: ts.ParameterDeclaration): void {
  const draft = flow.draftOf(parameter);
  const type = draft.annotation(parameter)?.type ?? draft.expected(parameter);
  if (type.kind !== "name" || type.name !== "Request" || type.from !== imported("express", "").from) return;
  const uses = draft.source.variable(parameter.name)?.references ?? [];
  const readsOf = (name: string): Access[] => {
    const reads = uses
      .map(({ parent }) => parent)
      .filter(isAccess)
      .filter((one) => accessName(one) === name);
    const isOpened = ({ parent }: ts.Node): boolean =>
      (ts.isPropertyAccessExpression(parent) && !isTarget(parent)) ||
      (ts.isVariableDeclaration(parent) && ts.isObjectBindingPattern(parent.name));
    return reads.every(isOpened) ? reads : [];
  };
  const bodies = readsOf("body").map((read) => present(draft.expected(read)));
  const isOne = bodies.length > 0 && bodies.every((one) => identity(one) === identity(bodies[0]) && !isVague(one));
  const members = bodies.flatMap((one) => (one.kind === "fields" ? one.members : []));
  const joined = fields(members.filter((one, at) => members.findIndex(({ name }) => name === one.name) === at));
  const body = isOne ? bodies[0] : bodies.length && bodies.every(({ kind }) => kind === "fields") ? joined : undefined;
  // A wrapper passes a request with any query, and only Express's own signatures take a handler that wants less.
  const isWrapped = flow.cells.usesOf([flow.of(parameter.parent)]).some((use) => use.kind === "call" && !use.signature);
  const keys = (
    isWrapped || !uses.every(({ parent }) => isAccess(parent) || ts.isVariableDeclaration(parent))
      ? []
      : readsOf("query")
  ).flatMap(({ parent }) =>
    ts.isVariableDeclaration(parent)
      ? (parent.name as ts.ObjectBindingPattern).elements.map((one) =>
          one.dotDotDotToken ? "" : (one.propertyName ?? one.name).getText(),
        )
      : [(parent as ts.PropertyAccessExpression).name.text],
  );
  const query =
    keys.length && keys.every(isIdentifierName)
      ? [fields([...new Set(keys)].map((name) => ({ name, type: STRING, optional: true })))]
      : [];
  if (!body && !query.length) return;
  const params = type.args?.[0].type ?? recordOf(STRING);
  setType(flow, parameter, imported("express", "Request", params, UNKNOWN, body ?? UNKNOWN, ...query));
}
