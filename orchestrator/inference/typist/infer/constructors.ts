/** No class merges with a variable or a property, so a constructor function in one is cast to a type that `new` can call. */
import ts from "typescript";
import { nameFor } from "../draft";
import { keyOf } from "../source";
import { thisUses, type Callable } from "../syntax";
import { UNKNOWN, fields, type Member, type Type } from "../types";
import type { Kind } from "./kind";
import type { Typing } from "./typing";

const known = new WeakMap<Kind, Type>();

export function constructorType(typing: Typing, made: Kind): Type {
  const type = known.get(made) ?? newConstructorType(typing, made, made.maker as Callable);
  known.set(made, type);
  return type;
}

/** Whether a constructor asks what `this` is, so that callers may leave out `new`. */
export function checksNew(fn: Callable): boolean {
  return thisUses(fn).some(
    ({ parent }) => ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword,
  );
}

function newConstructorType(typing: Typing, made: Kind, fn: Callable): Type {
  const { names, project } = typing.evidence;
  const { source, path } = typing.draftOf(fn);
  const prototype: Member = { name: "prototype", type: typing.kind(made) };
  const construct = { ...typing.signatures.of(fn), construct: true, returns: { type: prototype.type } };
  const call = {
    ...construct,
    construct: false,
    ...(!checksNew(fn) && { self: prototype, returns: { type: UNKNOWN } }),
  };
  const type = { ...fields([prototype]), signatures: [construct, call] };
  if (prototype.type.kind !== "name") return type;
  const name = names.choose([`${prototype.type.name}Constructor`], fn, source);
  return nameFor(project.add({ name, owner: path, form: "type", bases: [], type, constructs: keyOf(fn) }));
}
