/**
 * What the tests passed for a value says nothing if the code never looks into it. One compilation with marks shows which
 * those are. They get a type parameter if they come out again, and are `unknown` otherwise.
 */
import ts from "typescript";
import type { Compiler } from "../compiler";
import type { Library } from "../library";
import { View } from "../mend/view";
import { keyOf } from "../source";
import { isCallable } from "../syntax";
import {
  UNKNOWN,
  arrayOf,
  embedded,
  hasTypeParameter,
  identity,
  union,
  word,
  type Parameter,
  type Slot,
  type Type,
} from "../types";
import { Groups, type Group } from "./groups";
import { Marks, type Mark } from "./marks";
import { findOwners, sharedShapes, type Owner, type Site } from "./owners";

/** Plain data, so that `view` can be freed before the next compilation. */
export function placeMarks(view: View): Marks {
  const marks = new Marks();
  const owners = findOwners(view);
  const shared = sharedShapes(view.project, owners);
  for (const owner of owners) marks.add(view, owner, shared);
  return marks;
}

export function generalise(compiler: Compiler, library: Library, marks: Marks): void {
  if (!marks.owners.length) return;
  for (const [site, type] of marks.types) site.put({ ...site.slot, type });
  const texts = new Map([[compiler.absolute("stepstone-marks.d.ts"), marks.text()]]);
  const groups = new Groups(
    compiler.with(texts, () => new View(compiler, library)),
    marks.all,
  );
  for (const site of marks.types.keys()) site.put(site.slot);
  for (const owner of marks.owners) groups.solve(owner);
  groups.dropIdle();
  const writer = new Writer(marks, groups);
  for (const owner of marks.owners) writer.write(owner);
}

/** A type parameter holds for every caller, so no caller's error may change it. */
function withType<T extends Slot>(slot: T, type: Type): T {
  return { ...slot, type, ...(hasTypeParameter(type) && { documented: true, settled: true, open: false }) };
}

function parameterOf(face: Type | undefined, node: ts.Node | undefined): Slot | undefined {
  const isNamed = ({ name }: Parameter): boolean =>
    node !== undefined && ts.isParameter(node) && name === node.name.getText();
  return face?.kind === "signature" ? face.parameters.find(isNamed) : undefined;
}

class Writer {
  private readonly names = new Map<Group, string>();
  private readonly visiting = new Set<Mark>();

  constructor(
    private readonly marks: Marks,
    private readonly groups: Groups,
  ) {}

  write(owner: Owner): void {
    const { draft, node, sites } = owner;
    const generics = this.name(owner);
    const changed = sites.flatMap((site): [Site, Slot][] => {
      const type = this.filled(this.marks.types.get(site) ?? site.slot.type);
      const slot = { ...withType(site.slot, type), settled: true, open: false, provisional: false, uses: undefined };
      return type === site.slot.type ? [] : [[site, slot]];
    });
    const faces = changed.filter(([site]) => site.node === node && site.role === "face").map(([, slot]) => slot.type);
    for (const [site, slot] of changed) site.put(slot);
    for (const [{ node }, { type }] of changed) {
      // A wrapper no longer has to cast the function that it calls.
      const [declaration] = draft.source.variable(node)?.declarations ?? [];
      const declared = changed.find(([site]) => site.node === declaration)?.[1] ?? parameterOf(faces[0], declaration);
      if (declared && identity(declared.type) === identity(type)) delete draft.declared.assertions[keyOf(node)];
    }
    for (const face of faces) if (face.kind === "signature") face.generics = generics.get(node);
    // A function that has no type of its own in it takes all from its member.
    if (changed.length === faces.length && !sites.some(({ node }) => ts.isParameter(node))) return;
    for (const [scope, text] of generics) draft.declared.generics[keyOf(scope)] = text;
    if (isCallable(node) && generics.size && faces[0]?.kind === "signature")
      for (const [at, parameter] of node.parameters.entries())
        if (!draft.annotation(parameter)) draft.annotate(parameter, faces[0].parameters[at]);
  }

  /** Names an owner's groups, and returns the type parameters of each scope. */
  private name({ draft, node, marks }: Owner): Map<ts.Node, string> {
    const generics = new Map<ts.Node, string>();
    const taken = new Map<ts.Node, string[]>();
    const outer = ts.findAncestor(node.parent, (one) => keyOf(one) in draft.declared.generics);
    const around = draft.declared.generics[outer ? keyOf(outer) : ""]?.split(/\W+/) ?? [];
    const own = [...this.groups.all].filter(({ inputs, scope }) => scope && marks.includes(inputs[0]));
    const isResult = ({ inputs }: Group): boolean => inputs.every(({ place }) => place === "result");
    // A method may not hide the names of its class.
    const rank = (group: Group): number => Number(isResult(group)) + (group.scope === node ? 0 : 2);
    for (const group of own.toSorted((one, other) => rank(one) - rank(other))) {
      const scope = group.scope as ts.Node;
      const used = [...around, ...(taken.get(node) ?? []), ...(taken.get(scope) ?? [])];
      const first = group.isList ? "A" : isResult(group) ? "R" : "T";
      const isFree = (name: string): boolean => !used.includes(name) && draft.source.isUnused(name);
      let name = [first, ..."TUV"].find(isFree);
      for (let number = 2; !name; number++) name = [first + number].find(isFree);
      const limit = group.isList ? ` extends ${embedded(arrayOf(UNKNOWN))}` : "";
      const fallback = isCallable(scope) ? "" : " = unknown";
      this.names.set(group, name);
      taken.set(scope, [...(taken.get(scope) ?? []), name]);
      generics.set(scope, [generics.get(scope) ?? [], name + limit + fallback].flat().join(", "));
    }
    return generics;
  }

  /** A type with the meanings of its marks. It is the very original if none of them has changed. */
  private filled(type: Type): Type {
    const { all, originals } = this.marks;
    const mark = type.kind === "word" ? all.get(type.text) : undefined;
    if (mark) return this.meaningOf(mark);
    let isChanged = false;
    const fill = (part: Type): Type => {
      const filled = this.filled(part);
      isChanged ||= filled !== (originals.get(part) ?? part);
      return filled;
    };
    const slot = <T extends Slot>(one: T): T => withType(one, fill(one.type));
    const built = ((): Type => {
      if (type.kind === "union") return union(...type.parts.map(fill));
      if (type.kind === "intersection") return { ...type, parts: type.parts.map(fill) };
      if (type.kind === "array") return this.listIn(type.element.type, { ...type, element: slot(type.element) });
      if (type.kind === "tuple") return { ...type, elements: type.elements.map(slot) };
      if (type.kind === "name") return { ...type, args: type.args?.map(slot) };
      if (type.kind === "signature")
        return { ...type, parameters: type.parameters.map(slot), returns: slot(type.returns) };
      if (type.kind !== "fields") return type;
      const signatures = type.signatures?.map(fill) as typeof type.signatures;
      return { ...type, members: type.members.map(slot), index: type.index && slot(type.index), signatures };
    })();
    return isChanged ? built : (originals.get(type) ?? type);
  }

  /** The type parameter of a list of arguments stands for the whole of it. */
  private listIn(element: Type, array: Type): Type {
    const mark = element.kind === "word" ? this.marks.all.get(element.text) : undefined;
    const [group] = (mark && this.groups.meanings.get(mark)?.groups) ?? [];
    return group?.isList && group.scope ? word(this.names.get(group) as string) : array;
  }

  private meaningOf(mark: Mark): Type {
    const meaning = this.groups.meanings.get(mark);
    if (!meaning || this.visiting.has(mark)) return mark.type;
    const typeOf = (group: Group): Type =>
      this.groups.all.has(group)
        ? word(this.names.get(group) ?? "unknown")
        : union(...group.inputs.map(({ type }) => type));
    this.visiting.add(mark);
    const others = meaning.others.map((one) => this.filled(one));
    this.visiting.delete(mark);
    const type = union(...meaning.groups.map(typeOf), ...others);
    const isOpened = meaning.groups.some((group) => this.groups.all.has(group)) || hasTypeParameter(type);
    return isOpened && identity(type) !== identity(mark.type) ? type : mark.type;
  }
}
