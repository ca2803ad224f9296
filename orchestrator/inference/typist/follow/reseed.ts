/** Seeds the edited files as a first survey would, and takes from that only what the edits call for. */
import ts from "typescript";
import { Promises } from "../contract/promises";
import type { Importer } from "../described";
import { Draft, Project, noDeclarations, type Shape } from "../draft";
import { sortOf } from "../infer/blend";
import { seed } from "../infer/seed";
import type { Typing } from "../infer/typing";
import type { View } from "../mend/view";
import type { Observations } from "../observe/traces";
import { keyOf } from "../source";
import { enclosingCallable, isCallable, isReference, lineOf, type Callable } from "../syntax";
import { NOTHING, fields, filter, isBlank, isNullish, isWord, namesIn, partsOf, union } from "../types";
import type { Fields, Member, Signature, Slot, Type } from "../types";
import { SEEDED, isStale, nodeKey, type Version } from "./carry";
import { mentionOf } from "./changes";
import { EarlierNames } from "./precedent";
import { Shifts } from "./shifts";

export interface Reseeding {
  /** Of the drafts with their earlier types. */
  view: View;
  edited: Version[];
  /** Unchanged sources that are seeded too, for what they show of the edited ones. */
  near: Draft[];
  /** The modules without types of which the edits use something new. */
  described: Map<Draft, Importer[]>;
  observations: Observations | null;
  /** Gives a source a draft, so that its shapes can change. Returns whether it has one. */
  open(source: string): boolean;
}

export function reseed(reseeding: Reseeding): void {
  new Reseeder(reseeding).run();
}

class Reseeder {
  private readonly project: Project;
  private readonly fresh = new Project();
  private readonly precedent: EarlierNames;
  private readonly typing: Typing;
  /** The functions of the edited files, by their fresh signatures. */
  private readonly functions = new Map<Type, { fn: Callable; version: Version }>();
  /** The names of members in new code, in the earlier code of the same files, and in code that is gone. */
  private readonly written: Set<string>;
  private readonly known: Set<string>;
  private readonly lost: Set<string>;

  constructor(private readonly given: Reseeding) {
    const { view, edited, near, described, observations } = given;
    const { project } = view;
    this.project = project;
    const drafts = [...edited.map(({ draft }) => draft), ...near].sort((one, other) =>
      one.path < other.path ? -1 : 1,
    );
    for (const shape of project.shapes.values()) this.fresh.add(shape);
    for (const [file, visible] of project.visible) this.fresh.visible.set(file, visible);
    for (const { path, source, target, declared } of [...drafts, ...described.keys()]) {
      const { entry, inCycle, exportName, byName, imports } = declared;
      const blank = { ...noDeclarations(entry), inCycle, exportName, byName, imports, described: declared.described };
      this.fresh.drafts.set(path, new Draft(source, target, blank));
    }
    const twinOf = (draft: Draft): Draft => this.fresh.drafts.get(draft.path) as Draft;
    this.precedent = new EarlierNames(project, new Map(drafts.map((draft) => [draft.path, draft])));
    this.typing = seed(this.fresh, view, {
      observations,
      // A new type is best declared in a file that changes anyway.
      heights: new Map(drafts.map((draft) => [draft.path, Number(near.includes(draft))])),
      described: new Map([...described].map(([draft, importers]) => [twinOf(draft), importers])),
      promises: new Promises(this.fresh),
      precedent: this.precedent,
    });
    for (const version of edited)
      for (const fn of [...version.draft.source.nodes.values()].filter(isCallable))
        this.functions.set(this.typing.signatures.of(fn), { fn, version });
    this.written = memberNames(
      edited.flatMap(({ draft, past }) => past?.match.added ?? [...draft.source.nodes.values()]),
    );
    this.known = memberNames(edited.flatMap(({ past }) => [...(past?.source.nodes.values() ?? [])]));
    this.lost = memberNames(edited.flatMap(({ past }) => past?.match.removed ?? []));
  }

  run(): void {
    const { project, fresh, typing } = this;
    const twins: [earlier: Shape, twin: Shape][] = [];
    for (const [kind, shape] of this.precedent.kinds) {
      const twin: Shape = { ...shape, owner: this.given.edited[0].draft.path, bases: [], type: fields([]) };
      typing.members.fill(kind, twin, twin.type as Fields);
      twins.push([shape, twin]);
    }
    const { edited, near } = this.given;
    const shifts = new Shifts(project, typing, edited);
    typing.fill();
    for (const draft of shifts.all.length ? [...edited.map(({ draft }) => draft), ...near] : []) {
      this.shiftDeclarations(draft, shifts);
      this.shiftExpressions(draft, shifts);
    }
    for (const version of edited) this.takeDeclarations(version);
    for (const draft of near) this.takeNovel(draft);
    for (const draft of this.given.described.keys()) this.takeDescribed(draft);

    for (const twin of fresh.shapes.values()) {
      const version = this.given.edited.find(({ draft }) => draft.path === twin.owner);
      const sameNode =
        twin.node && project.shapesOf(twin.owner).find(({ node, form }) => node === twin.node && form === twin.form);
      const shape = project.shape({ name: twin.name, from: twin.owner }) ?? (sameNode || undefined);
      if (!shape) project.add(twin);
      else if (shape === twin) version && this.undocument(shape);
      else if (twin.node) twins.push([shape, twin]);
      else if (version) this.takeDocumented(version, shape, twin);
    }
    for (const [shape, twin] of twins) {
      this.takeMembers(shape, twin);
      this.shiftMembers(shape, twin, shifts);
    }
    this.dropLostMembers();
    for (const [key, bug] of fresh.bugs) if (this.isInEdit(bug.file, bug.line)) project.bugs.set(key, bug);
  }

  private takeDeclarations(version: Version): void {
    const { draft, past } = version;
    const { declared, source, edit } = draft;
    const fresh = (this.fresh.drafts.get(draft.path) as Draft).declared;
    declared.lifted = fresh.lifted;
    // Overloads from JSDoc are read again with the comments that they leave.
    const contracted = Object.entries(declared.promised).filter(([, slots]) => !slots.some((slot) => slot.documented));
    declared.promised = { ...fresh.promised, ...Object.fromEntries(contracted) };
    if (!past) declared.claims = {};
    // A type parameter is of no use without the parameters that have it.
    for (const node of [...(edit?.novel ?? [])].filter(ts.isParameter)) {
      if (fresh.generics[keyOf(node.parent)] === declared.generics[keyOf(node.parent)]) continue;
      if (fresh.generics[keyOf(node.parent)])
        for (const part of [node.parent, ...node.parent.parameters]) edit?.novel.add(part);
    }
    for (const [key, slot] of Object.entries(declared.annotations)) {
      const node = source.nodes.get(key) as ts.Node;
      const fn = isCallable(node) ? node : enclosingCallable(node);
      if (fn && !past?.match.isSame(fn) && !edit?.novel.has(node)) this.revise(version, node, slot);
    }
    this.takeNovel(draft);
    declared.pending = { ...fresh.pending, ...declared.pending };
  }

  private takeNovel({ path, declared, source, edit }: Draft): void {
    const fresh = (this.fresh.drafts.get(path) as Draft).declared;
    for (const name of SEEDED) {
      const own: Record<string, unknown> | undefined = declared[name];
      for (const [key, value] of Object.entries(fresh[name] ?? {}))
        if (own && (!edit || edit.novel.has(source.nodes.get(nodeKey(key)) as ts.Node))) own[key] = value;
    }
  }

  /** A value of another sort changes the declarations that it passes through, whether or not their code was edited. */
  private shiftDeclarations({ declared, source, edit, path }: Draft, shifts: Shifts): void {
    if (!edit) return;
    const fresh = (this.fresh.drafts.get(path) as Draft).declared;
    for (const [key, own] of Object.entries(declared.annotations)) {
      const node = source.nodes.get(key) as ts.Node;
      const role = key + (isCallable(node) ? "@result" : "");
      const twin = fresh.annotations[key] ?? { type: fresh.expected[role] ?? NOTHING };
      const pair = { own, twin, shift: shifts.ofDeclaration(node), seen: declared.expected[role] };
      if (!shifts.reaches(pair) || !this.given.open(path)) continue;
      shifts.update(pair);
      if (this.project.kept.has(own)) continue;
      // As in a first run, the compiler infers what seeding leaves to it.
      delete declared.annotations[key];
      edit.novel.add(node);
    }
    // A literal whose type was inferred may now need one, as `{ list: [] }` does.
    for (const write of shifts.all.flatMap(({ writes }) => writes)) {
      const holder = ts.findAncestor(write, (node) => !isPartOfLiteral(node)) as ts.Node;
      if (holder.getSourceFile() === source.tree && !isCallable(holder) && !declared.annotations[keyOf(holder)])
        edit.novel.add(holder);
    }
  }

  /** The code that handles such a value is settled again, since its casts were for the old sort. */
  private shiftExpressions({ declared, source, edit, casts, path }: Draft, shifts: Shifts): void {
    const { expected } = (this.fresh.drafts.get(path) as Draft).declared;
    const statements = new Set<ts.Node | undefined>();
    const statementOf = (node?: ts.Node): ts.Node | undefined => ts.findAncestor(node, ts.isStatement);
    for (const [key, node] of source.nodes) {
      if (!edit || !ts.isExpression(node) || isCallable(node) || (ts.isIdentifier(node) && !isReference(node)))
        continue;
      const isReached = (own: Slot): boolean => shifts.reaches({ own, twin: { type: expected[key] ?? NOTHING } });
      if (!shifts.isMentionedBy(source, node) && !isReached({ type: declared.expected[key] ?? NOTHING })) continue;
      const asserted = declared.assertions[key]?.to;
      if (asserted && isReached(asserted)) delete declared.assertions[key];
      delete declared.expected[key];
      edit.novel.add(node);
      statements.add(statementOf(node));
    }
    for (const [key, cast] of casts)
      if (statements.has(statementOf(source.nodes.get(key)))) this.project.kept.delete(cast);
  }

  private shiftMembers(shape: Shape, twin: Shape, shifts: Shifts): void {
    if (shape.type.kind !== "fields" || twin.type.kind !== "fields" || shape.doc !== undefined) return;
    // The fields of a class with a foreign base wait outside its shape until the compiler asks for them.
    const waiting = ({ drafts }: Project): Member[] =>
      Object.entries(drafts.get(shape.owner)?.declared.pending ?? {}).flatMap(([key, member]) =>
        nodeKey(key) === twin.node ? member : [],
      );
    const offered = [...twin.type.members, ...waiting(this.fresh)];
    for (const own of [...shape.type.members, ...waiting(this.project)]) {
      const member = offered.find(({ name }) => name === own.name);
      const pair = member && !own.static && { own, twin: member, shift: shifts.ofMember(twin, own.name) };
      if (pair && shifts.reaches(pair) && this.given.open(shape.owner)) shifts.update(pair);
    }
  }

  /** A declaration in an edited function follows the tests, if they now see a sort of value there that they did not. */
  private revise({ draft }: Version, node: ts.Node, slot: Slot): void {
    const key = keyOf(node) + (isCallable(node) ? "@result" : "");
    const { expected, claims } = (this.fresh.drafts.get(draft.path) as Draft).declared;
    const claim = claims?.[keyOf(node)];
    if (claim?.origin !== "observed" || isWord(slot.type, "unknown") || slot.claim?.origin === "declaration file")
      return;
    const sort = (part: Type): string => {
      const known = sortOf(part, this.fresh);
      return known === "primitive" && part.kind === "word"
        ? part.text.replace("void", "undefined").replace(/^['"].*/, "string")
        : known;
    };
    const [before, now] = [draft.declared.expected[key] ?? NOTHING, expected[key] ?? NOTHING];
    const has = (type: Type, part: Type): boolean => partsOf(type).some((one) => sort(one) === sort(part));
    const isOpaque = partsOf(slot.type).some((part) => sort(part) === "opaque");
    const gained = filter(now, (part) => sort(part) !== "opaque" && !has(before, part) && !has(slot.type, part));
    if (isOpaque || !partsOf(gained).length) return;
    const isDropped = (part: Type): boolean =>
      !slot.documented && !isBlank(gained) && !isNullish(part) && has(before, part) && !has(now, part);
    const kept = filter(slot.type, (part) => !isDropped(part) && !(isWord(part, "void") && !has(now, part)));
    Object.assign(slot, {
      type: union(kept, gained),
      claim,
      settled: false,
      needed: slot.needed && !partsOf(gained).some(isNullish),
    });
  }

  private takeDescribed(draft: Draft): void {
    const { tree } = draft.source;
    const [slot, twin] = [
      draft.annotation(tree),
      (this.fresh.drafts.get(draft.path) as Draft).annotation(tree) as Slot,
    ];
    if (!slot) return void draft.annotate(tree, twin);
    if (slot.type.kind !== "fields" || twin.type.kind !== "fields") return;
    const { members } = slot.type;
    members.push(...twin.type.members.filter(({ name }) => !members.some((one) => one.name === name)));
  }

  /** A shape whose JSDoc is gone stays for as long as something mentions it. */
  private undocument(shape: Shape): void {
    if (shape.keyword || shape.doc === undefined) return;
    shape.doc = undefined;
    if (!this.project.elsewhere.some((text) => mentionOf([shape.name]).test(text))) this.project.offered.delete(shape);
  }

  /** A shape from JSDoc stays as it was mended, unless that JSDoc has changed. */
  private takeDocumented({ draft, past }: Version, shape: Shape, twin: Shape): void {
    const defines = new RegExp(`@(typedef|callback)\\b[^@]*(?<![\\w$])${twin.name.replaceAll("$", "\\$")}(?![\\w$])`);
    const comments = (text = ""): string =>
      (text.match(/\/\*\*[^]*?\*\//g) ?? []).filter((one) => defines.test(one)).join();
    const isSame = comments(draft.source.text) === comments(past?.source.text);
    Object.assign(shape, isSame ? { position: twin.position } : twin);
  }

  private takeMembers(shape: Shape, twin: Shape): void {
    if (shape.type.kind !== "fields" || twin.type.kind !== "fields" || shape.doc !== undefined) return;
    const version = this.given.edited.find(({ draft }) => draft.path === shape.owner);
    const own = shape.type;
    const offered = twin.type.members;
    // What the code used before and the shape lacks is declared elsewhere, or was found to be wrong.
    const isNew = ({ name, method }: Member): boolean =>
      this.written.has(name) &&
      (method === true || !this.known.has(name)) &&
      !own.members.some((one) => one.name === name) &&
      !shape.promised?.some(({ text }) => text.includes(name));
    if (!version && offered.some(isNew) && !this.given.open(shape.owner)) return;
    offered.forEach((member, at) => {
      const place = own.members.findIndex(({ name }) => name === member.name);
      const { past, draft } = version ?? {};
      if (place >= 0 && past && draft && isStale(own.members[place], past.source, draft.source))
        own.members[place] = member;
      else if (place >= 0 && version) this.takeMethod(own.members[place], member);
      else if (isNew(member)) own.members.splice(placeAfter(own.members, offered.slice(0, at), member), 0, member);
    });
    if (!version || !twin.node) return;
    const isUsed = ({ name }: Member): boolean => this.project.elsewhere.some((text) => text.includes(`.${name}`));
    const present = memberNames([...version.draft.source.nodes.values()]);
    own.members = own.members.filter(
      (member) =>
        !this.lost.has(member.name) ||
        offered.some(({ name }) => name === member.name) ||
        (!member.method && (present.has(member.name) || isUsed(member))),
    );
    const isInherited = (base: Type): boolean => namesIn(base).some(({ name }) => name === "Pick");
    if (!shape.bases.some(isInherited) && twin.bases.some(isInherited))
      shape.bases.push(...twin.bases.filter(isInherited));
  }

  /** A member of a plain object goes with the last code that mentions it. */
  private dropLostMembers(): void {
    const { project, given } = this;
    const present = memberNames(given.edited.flatMap(({ draft }) => [...draft.source.nodes.values()]));
    const isGone = ({ name, claim }: Member): boolean =>
      this.lost.has(name) &&
      !present.has(name) &&
      !/^(jsdoc|declaration file)$/.test(claim?.origin ?? "") &&
      !project.elsewhere.some((text) => mentionOf([name]).test(text));
    for (const { type, doc, keyword } of given.edited.flatMap(({ draft }) => project.shapesOf(draft.path)))
      if (type.kind === "fields" && doc === undefined && !keyword)
        type.members = type.members.filter((one) => !isGone(one));
  }

  /** A member that holds a function has its parameters. */
  private takeMethod(member: Member, twin: Member): void {
    const { fn, version } = this.functions.get(twin.type) ?? {};
    const match = version?.past?.match;
    if (!fn || !version || !match || member.claim?.origin === "declaration file") return;
    const isNovel = (node: ts.Node): boolean => version.draft.edit?.novel.has(node) === true;
    const old = match.then.get(fn) as Callable | undefined;
    if (!old) return void Object.assign(member, twin);
    if (member.type.kind !== "signature" || (match.isSame(fn) && ![fn, ...fn.parameters].some(isNovel))) return;
    const [own, fresh] = [member.type, twin.type as Signature];
    const parameters = fn.parameters.map((node, at) => {
      const kept = isNovel(node)
        ? undefined
        : own.parameters[old.parameters.indexOf(match.then.get(node) as ts.ParameterDeclaration)];
      if (kept) this.revise(version, node, Object.assign(kept, { name: fresh.parameters[at].name }));
      return kept ?? fresh.parameters[at];
    });
    const rest = parameters.at(-1)?.rest ? [] : own.parameters.slice(old.parameters.length);
    if (old.parameters.length !== fn.parameters.length || fn.parameters.some(isNovel)) own.usual = fresh.usual;
    own.parameters = [...parameters, ...rest];
    if (isNovel(fn)) Object.assign(own, { returns: fresh.returns, generics: fresh.generics });
    else this.revise(version, fn, own.returns);
  }

  private isInEdit(file: string, line: number): boolean {
    const version = this.given.edited.find(({ draft }) => draft.path === file);
    const nodes = [...(version?.draft.edit?.novel ?? [])];
    return version !== undefined && (!version.past || nodes.some((node) => lineOf(node) === line));
  }
}

function isPartOfLiteral(node: ts.Node): boolean {
  return ts.isObjectLiteralElement(node) || ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node);
}

function memberNames(nodes: ts.Node[]): Set<string> {
  const isName = (node: ts.Node): node is ts.Identifier | ts.StringLiteral =>
    ts.isStringLiteral(node) ||
    (ts.isIdentifier(node) && (!isReference(node) || ts.isShorthandPropertyAssignment(node.parent)));
  return new Set(nodes.filter(isName).map(({ text }) => text));
}

/** After the nearest member of its sort that comes before it in the code. Data goes before behaviour. */
function placeAfter(members: Member[], before: Member[], { method = false }: Member): number {
  const places = before
    .filter((one) => (one.method ?? false) === method)
    .map(({ name }) => members.findIndex((one) => one.name === name));
  const last = places.findLast((place) => place >= 0);
  const firstMethod = members.findIndex((one) => one.method);
  return last !== undefined ? last + 1 : firstMethod < 0 ? members.length : firstMethod;
}
