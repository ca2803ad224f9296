/** A kind of object, and the uses of its members from which its type is made. */
import ts from "typescript";
import { isAccess, isTested, type Callable } from "../syntax";
import type { Label } from "./values";

/** Among observed keys, it stands for those that no committed file spells. */
export const OTHER_KEY = "*";

export interface Use {
  /** The access, or the property of a literal. */
  node: ts.Node;
  /** What is stored, for a write. */
  value?: ts.Expression | ts.MethodDeclaration;
  labels: Label[];
  /** It is a definition by a call, such as `Object.defineProperty`. */
  defines?: boolean;
  /** It defines a getter and no setter. */
  isReadOnly?: boolean;
  /** It stores a function under a name that only the tests saw. */
  isUnnamed?: boolean;
}

export interface Kind {
  label: Label;
  members: Map<string, Use[]>;
  /** Accesses by a computed key. */
  indexed: Use[];
  literals: ts.ObjectLiteralExpression[];
  /** The parameters that receive it. */
  parameters: ts.ParameterDeclaration[];
  /** The functions that are objects of this kind. */
  calls: Callable[];
  /** The declaration of an object that is given methods one by one, or the file for its `exports`. */
  holder?: ts.VariableDeclaration | ts.SourceFile;
  /** The class or function that makes it. */
  maker?: ts.ClassLikeDeclaration | Callable;
  /** What it extends: a label, or the names of foreign classes. */
  base?: string;
  /** The code copies it whole, and the tests gave it members that no code names. */
  isOpen?: boolean;
  /** The kind that it is copied into, whose members it may therefore have. */
  copy?: Label;
  /** It is a copy that also has members from elsewhere, such as defaults. */
  isBlended?: boolean;
  /** Some of these objects come from outside, or share a place with those of another kind. */
  isMixed?: boolean;
  /** The code loops over it. */
  isIterated?: boolean;
  /** How often the code calls it by each word. */
  words: Map<string, number>;
}

export function isWrite(use: Use): boolean {
  return use.value !== undefined || use.defines === true || ts.isObjectLiteralElement(use.node);
}

/** Whether a use shows that the member exists. */
export function isEvidence(use: Use): boolean {
  return isWrite(use) || use.labels.some((label) => label !== "undefined");
}

export function isTestedUse(use: Use): boolean {
  return isAccess(use.node) && isTested(use.node);
}

export function addUse(kind: Kind, name: string, use: Use): void {
  const uses = kind.members.get(name) ?? [];
  uses.push(use);
  kind.members.set(name, uses);
}
