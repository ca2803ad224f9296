/** Fastify: plugins that are loaded by listing a folder, and what `decorate` adds. */
import ts from "typescript";
import { accessName, isAccess } from "../syntax";
import { fields } from "../types";
import { imported, isFrom, type Framework } from "./framework";
import { Expectations } from "./requests";
import { setType } from "./schemas";

const TYPES = /^Fastify(Instance|Request|Reply)$/;
const DECORATED = new Map([
  ["decorate", "FastifyInstance"],
  ["decorateRequest", "FastifyRequest"],
  ["decorateReply", "FastifyReply"],
]);
const BY_NAME = new Map([
  ["fastify", "FastifyInstance"],
  ["reply", "FastifyReply"],
  ["request", "FastifyRequest"],
  ["req", "FastifyRequest"],
]);

export function fastify(): Framework {
  return {
    packages: ["fastify"],

    invoke(flow, call) {
      const owner = isAccess(call.expression) ? DECORATED.get(accessName(call.expression) ?? "") : undefined;
      const [key, value] = call.arguments ?? [];
      const type = owner && key && ts.isStringLiteralLike(key) && flow.exported("fastify", owner);
      if (type && value) flow.dependencies.write(flow.dependencies.typed(type), key.text, key, flow.of(value));
      return false;
    },

    guess(flow, { name, parent }) {
      const isOurs = parent.parameters.some((one) => /^(fastify|reply)$/.test(one.name.getText()));
      const type = BY_NAME.get(name.getText());
      return isOurs && type ? flow.exported("fastify", type) : undefined;
    },

    extension: (symbol) =>
      TYPES.test(symbol.name) && isFrom(symbol, "fastify") ? { module: "fastify", name: symbol.name } : undefined,

    name: (_, { symbol }) =>
      TYPES.test(symbol?.name) && isFrom(symbol, "fastify") ? imported("fastify", symbol.name) : undefined,

    finish({ flow }) {
      for (const request of Expectations.of(flow, imported("fastify", "FastifyRequest"))) {
        const parts = {
          Params: request.texts("params", false),
          Querystring: request.texts("query", true),
          Body: request.body(true),
        };
        const members = Object.entries(parts).flatMap(([name, type]) => (type ? [{ name, type }] : []));
        if (members.length && !request.isShared)
          setType(flow, request.parameter, imported("fastify", "FastifyRequest", fields(members)));
      }
    },
  };
}
