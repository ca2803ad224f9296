/** Turns labels into types, declaring a shape for each kind of object and each role of callback. */
import ts from 'typescript';
import { nameFor, type Draft, type Project, type Shape } from '../draft';
import type { Library } from '../library';
import { canExportTypes, exportedClass, exportsOf } from '../modules';
import { keyOf } from '../source';
import { enclosingCallable, hasModifier, inner, isAsync, isIdentifierName, isLogical, isTarget, isTested, isUnused, memberName, nameOf, operatorOf, outer, readsArguments, returnedValues, wordFor, type Callable } from '../syntax';
import { NOTHING, UNDEFINED, UNKNOWN, VOID, arrayOf, best, fields, global, identity, isNothing, isWord, partsOf, present, readable, recordOf, slotOf, union, word, type Fields, type Name, type Parameter, type Signature, type Slot, type Type } from '../types';
import { isReserved } from '../write/exports';
import { WHOLE_MODULE } from '../write/imports';
import { someFunction, sortOf, type Blender } from './blend';
import type { Call, Callbacks, Role } from './callbacks';
import type { JsDoc } from './jsdoc';
import { Members } from './members';
import { moduleWord, pascal, rankedWords, type Names } from './naming';
import type { Kind, Objects } from './objects';
import { isPrimitive, kindOf, type Label, type Values } from './values';

export interface Evidence {
  project: Project;
  values: Values;
  objects: Objects;
  callbacks: Callbacks;
  library: Library;
  names: Names;
  blender: Blender;
  jsDocs: Map<string, JsDoc>;
  /** The type that the compiler gives an original node before anything is annotated. */
  compiled: (node: ts.Node) => Type;
  /** How many sources each source needs. A type is best declared where this is lowest. */
  heights: Map<string, number>;
}

/** Containers nested deeper than this are data of no fixed form. */
const DEEPEST_CONTENT = 3;

export class Typing {
  readonly members: Members;
  private readonly kinds = new Map<Kind, Type>();
  private readonly given = new Map<Label, Type | undefined>();
  private readonly roles = new Map<Role, Type | undefined>();
  private readonly signatures = new Map<Callable, Signature>();
  private readonly sameSignature = new Map<string, Type>();
  private readonly unfilled: (() => void)[] = [];

  constructor(readonly evidence: Evidence) {
    this.members = new Members(this);
  }

  draftOf(node: ts.Node): Draft {
    return this.evidence.project.drafts.get(node.getSourceFile().fileName) as Draft;
  }

  jsDocOf(node: ts.Node): JsDoc {
    return this.evidence.jsDocs.get(node.getSourceFile().fileName) as JsDoc;
  }

  /** Shapes get their members late, so that they can mention each other. */
  fill(): void {
    for (let next = this.unfilled.shift(); next; next = this.unfilled.shift()) next();
  }

  of(given: Label[], within: Label[] = []): Type {
    const { values, objects } = this.evidence;
    const all = values.distinct(given).filter((label) => label !== 'emitter');
    const labels = all.filter((label) => !this.known(label));
    const having = (kind: string): Label[] => labels.filter((label) => kindOf(label) === kind);
    const content = (holders: Label[], part?: string): Type => {
      const inside = holders.flatMap((label) => (part ? values.recorded(`${part} ${label}`) : this.members.contentOf(label)));
      const recurs = inside.some((label) => holders.includes(label) || within.includes(label));
      return recurs || within.filter((label) => label === '').length >= DEEPEST_CONTENT ? UNKNOWN : this.of(inside, [...within, ...holders, '']);
    };
    const isNamed = (label: Label): boolean => Boolean(objects.find(label)?.holder) || (kindOf(label) === 'object' && this.members.style(objects.find(label)) === 'named');

    const parts = labels.filter(isPrimitive).map(word) as Type[];
    parts.push(...all.flatMap((label) => this.known(label) ?? []));
    parts.push(...labels.filter(isNamed).map((label) => this.kind(objects.find(label) as Kind)));
    const isCovered = (label: Label): boolean => having('foreign').some((other) => other.endsWith(' Error<')) && /Error<$/.test(this.rootOf(label));
    parts.push(...this.commonest(having('instance')).filter((label) => !isCovered(label)).map((label) => this.instance(label)));
    parts.push(...this.foreign(having('foreign'), labels.flatMap((label) => (isNamed(label) ? (objects.find(label)?.base ?? []) : [])), content));
    parts.push(this.functions([...having('callback'), ...having('function'), ...having('class')].filter((label) => !isNamed(label))));
    if (having('array').length) parts.push(arrayOf(content(having('array'))));
    for (const name of ['Set', 'WeakSet']) if (having(name).length) parts.push(global(name, name === 'Set' ? content(having(name)) : word('object')));
    for (const name of ['Map', 'WeakMap']) if (having(name).length) parts.push(global(name, name === 'Map' ? content(having(name), 'key') : word('object'), content(having(name))));

    const plain = having('object').filter((label) => !isNamed(label));
    const records = plain.filter((label) => this.members.style(objects.find(label)) === 'record');
    // An object that the code never looks into is taken to be like the others that it appears with.
    if (records.length) parts.push(recordOf(content(records)));
    else if (plain.length && labels.length === all.length && !labels.some((label) => isNamed(label) || kindOf(label) === 'instance')) parts.push(recordOf(NOTHING));
    return readable(union(...parts));
  }

  /** One object for each function, so that its annotations and the members that hold it change together. */
  signature(fn: Callable): Signature {
    const known = this.signatures.get(fn);
    if (known) return known;
    const { blender } = this.evidence;
    const jsDoc = this.jsDocOf(fn);
    const signature: Signature = { kind: 'signature', parameters: [], returns: { type: NOTHING, open: true }, generics: jsDoc.generics(ts.isConstructorDeclaration(fn) ? [] : ts.getJSDocTags(fn), blender.settle) };
    // A function that is passed to itself would otherwise be an endless type.
    this.signatures.set(fn, someFunction() as Signature);
    signature.parameters = fn.parameters.map((node, at) => ({ name: ts.isIdentifier(node.name) ? node.name.text : at ? 'options' : 'input', ...this.parameter(node), ...(node.dotDotDotToken && { rest: true }) }));
    if (readsArguments(fn) && !fn.parameters.at(-1)?.dotDotDotToken) {
      const name = signature.parameters.length ? 'rest' : 'args';
      signature.parameters.push({ name, rest: true, type: arrayOf(best(present(this.of(this.evidence.values.observed(fn.body as ts.Node))), UNKNOWN)) });
    }
    signature.returns = this.result(fn);
    this.signatures.set(fn, signature);
    return signature;
  }

  role(role: Role): Type {
    const known = this.roles.get(role);
    if (known) return known;
    // The file that calls it most owns it; of equals, the one in the lowest layer.
    const calls = (path: string): number => role.calls.filter(({ node }) => this.draftOf(node).path === path).length;
    const rank = ({ path }: Draft): number => (this.evidence.heights.get(path) ?? 0) / this.evidence.heights.size - calls(path);
    const height = ({ node }: Call): number => (canExportTypes(this.draftOf(node)) ? rank(this.draftOf(node)) : Infinity);
    const first = role.calls.reduce((one, other) => (height(other) < height(one) ? other : one)).node;
    const context = ts.findAncestor(first, (above) => role.calls.every(({ node }) => node.getSourceFile() !== first.getSourceFile() || (above.pos <= node.pos && node.end <= above.end))) as ts.Node;
    const declare = (type: Type): Shape => {
      const { source, path } = this.draftOf(first);
      const name = this.evidence.names.choose(rankedWords(role.words), context, source, ts.isNewExpression(first) ? 'Constructor' : 'Function');
      return this.evidence.project.add({ name, owner: path, form: 'type', bases: [], type });
    };
    if (this.roles.has(role)) {
      this.roles.set(role, nameFor(declare(NOTHING)));
      return this.role(role);
    }
    this.roles.set(role, undefined);
    const signature = this.roleSignature(role);
    const recursive = this.roles.get(role);
    if (recursive?.kind === 'name') return ((this.evidence.project.shape(recursive) as Shape).type = signature), recursive;
    const [name] = rankedWords(role.words);
    const key = `${signature.parameters.length > 2 ? '' : name} ${identity(signature)}`;
    const isShort = partsOf(signature.returns.type).length === 1 && signature.parameters.every(({ type }) => partsOf(present(type)).length === 1);
    const isTrivial = isShort && signature.parameters.length <= (role.calls.length > 5 && name !== 'Callback' ? 0 : 1) && signature.returns.type.kind === 'word';
    const type = isTrivial ? signature : (this.sameSignature.get(key) ?? nameFor(declare(signature)));
    this.sameSignature.set(key, type);
    this.roles.set(role, type);
    return type;
  }

  kind(kind: Kind): Type {
    const known = this.kinds.get(kind);
    if (known) return known;
    const { project, names } = this.evidence;
    const home = this.homeOf(kind);
    const { source, path } = this.draftOf(home);
    const { maker, holder } = kind;
    const isTopLevel = maker?.name !== undefined && (((ts.isFunctionDeclaration(maker) || ts.isClassDeclaration(maker)) && maker.parent === source.tree) || maker === exportedClass(source));
    const own = maker ? nameOf(maker) : holder && ts.isVariableDeclaration(holder) ? memberName(holder.name) : undefined;
    const words = [...rankedWords(new Map(own ? [[own, 1]] : [])), ...(holder ? [pascal(moduleWord(source)) + (ts.isSourceFile(holder) ? 'Exports' : '')] : []), ...rankedWords(kind.words)];
    const isClass = maker !== undefined && ts.isClassLike(maker);
    const name = isTopLevel && own ? own : maker && own && !isClass && !project.shape({ name: own, from: path }) ? own : names.choose(words.filter(Boolean), home, source);
    // `export function` cannot merge with a class.
    const form = isClass ? 'class' : isTopLevel && !hasModifier(maker, ts.SyntaxKind.ExportKeyword) ? 'constructor' : 'type';
    const shape = project.add({ name, owner: path, form, bases: [], type: fields([]), node: maker ?? holder ? keyOf(maker ?? (holder as ts.Node)) : undefined });
    // A class that is not at the top level cannot be named from there.
    const type = isClass && !isTopLevel ? word('object') : nameFor(shape);
    this.kinds.set(kind, type);
    this.unfilled.push(() => this.members.fill(kind, shape, shape.type as Fields));
    return type;
  }

  private homeOf(kind: Kind): ts.Node {
    const uses = [...kind.members.values()].flat().map(({ node }) => node);
    const counts = new Map<ts.SourceFile, number>();
    for (const use of uses) counts.set(use.getSourceFile(), (counts.get(use.getSourceFile()) ?? 0) + 1);
    const byUse = uses.toSorted((one, other) => (counts.get(other.getSourceFile()) ?? 0) - (counts.get(one.getSourceFile()) ?? 0));
    // What a function is given belongs with that function, more than with the caller that happens to write it out.
    const isGiven = /Options|Config|Settings|Parameters|Params|Props/.test(rankedWords(kind.words)[0] ?? '') || !kind.literals.some((literal) => literal.properties.length);
    const readers = isGiven ? kind.parameters.filter((node) => uses.some((use) => ts.findAncestor(use, (above) => above === node.parent))) : [];
    const candidates = [...readers, ...kind.literals.filter((literal) => literal.properties.length), ...byUse];
    return kind.maker ?? kind.holder ?? candidates.find((node) => canExportTypes(this.draftOf(node))) ?? candidates[0] ?? this.evidence.values.origin(kind.label);
  }

  private instance(label: Label): Type {
    const kind = this.evidence.objects.find(label);
    return kind?.maker ? this.kind(kind) : word('object');
  }

  /** The foreign classes at the top of a class's line. */
  private rootOf(label: Label): string {
    const base = this.evidence.objects.find(label)?.base ?? '';
    return base.startsWith('instance ') && this.evidence.values.canonical(base) !== label ? this.rootOf(this.evidence.values.canonical(base)) : base;
  }

  /** Classes without their subclasses; many classes as the one that they all extend. */
  private commonest(labels: Label[]): Label[] {
    const { objects, values } = this.evidence;
    const ancestors = (label: Label): Label[] => {
      const base = objects.find(label)?.base;
      return base?.startsWith('instance ') && values.canonical(base) !== label ? [values.canonical(base), ...ancestors(values.canonical(base))] : [];
    };
    const roots = labels.filter((label) => !ancestors(label).some((above) => labels.includes(above)));
    const shared = roots.length > 1 ? ancestors(roots[0]).find((above) => roots.every((label) => ancestors(label).includes(above))) : undefined;
    return shared ? [shared] : roots;
  }

  /** `extended` are the classes that shapes in the same place extend: their plain instances are on the way to those. */
  private foreign(labels: Label[], extended: string[], content: (holders: Label[]) => Type): Type[] {
    const chains = [...new Set(labels.map((label) => label.split(' ')[2]))].filter((chain) => !extended.includes(chain));
    const roots = chains.filter((chain) => !chains.some((other) => other !== chain && chain.endsWith(`<${other}`)));
    const promised = (): Type => [content(labels.filter((label) => label.endsWith(' Promise<')))].map((type) => (isWord(type, 'undefined') ? VOID : type))[0];
    return roots.flatMap((chain) => (chain === 'Promise<' ? global('Promise', promised()) : (this.evidence.library.instanceOf(chain) ?? [])));
  }

  /** The type that JSDoc or a dependency already has for an object, which is better than one made from its uses. */
  private known(label: Label): Type | undefined {
    if (!this.given.has(label)) {
      const { values, objects, compiled } = this.evidence;
      const origin = kindOf(label) === 'object' && !label.includes('/') && !objects.find(label)?.literals.length && !objects.find(label)?.holder ? values.origin(label) : undefined;
      const type = origin && present(compiled(origin));
      const isForeign = type?.kind === 'name' && !this.evidence.project.drafts.has(type.from ?? '') && type.name !== 'Object';
      this.given.set(label, isForeign ? type : this.moduleOf(label));
    }
    return this.given.get(label);
  }

  /** `typeof import(…)`, for the object that a module exports. */
  private moduleOf(label: Label): Type | undefined {
    const [literal] = this.evidence.objects.find(label)?.literals ?? [];
    const exports = literal && exportsOf(this.draftOf(literal).source);
    const isUsedWithin = literal && this.evidence.objects.find(label)?.literals.length !== 1;
    return exports?.form === 'replaced' && exports.value === literal && !isUsedWithin ? { kind: 'name', name: WHOLE_MODULE, from: this.draftOf(literal).path } : undefined;
  }

  /** The objects and functions seen where JSDoc names one type are of that type, wherever else they go. */
  adopt(labels: Label[], documented: Type | undefined): void {
    const { values, objects, callbacks, project } = this.evidence;
    const type = documented && present(documented);
    if (type?.kind === 'array') return this.adopt(labels.flatMap((label) => (kindOf(label) === 'array' ? objects.content(label) : [])), type.element.type);
    const declared = type?.kind === 'name' ? project.shape(type) : undefined;
    const isForeign = type?.kind === 'name' && type.from !== undefined && project.visible.get(type.from)?.foreign;
    const isSpelledOut = type?.kind === 'fields' && type.members.length > 0 && !JSON.stringify(type).match(/"text":"(\*|Object|Function|[A-Z]\w*)"|"from":""/);
    for (const label of isSpelledOut ? values.distinct(labels) : []) if (kindOf(label) === 'object' && !objects.find(label)?.literals.length && !this.given.get(label)) this.given.set(label, type);
    if (type?.kind !== 'name' || type.args || (declared?.form !== 'type' && !isForeign)) return;
    for (const role of declared?.type.kind === 'signature' ? callbacks.rolesOf(labels) : []) if (!this.roles.has(role)) this.roles.set(role, type);
    for (const label of values.distinct(labels).filter((one) => kindOf(one) === 'object' && !this.given.get(one) && declared?.type.kind !== 'signature')) {
      const kind = objects.find(label);
      if (kind?.holder) continue;
      this.given.set(label, type);
      if (kind) this.kinds.set(kind, type);
      for (const member of declared?.type.kind === 'fields' ? declared.type.members : []) this.adopt((kind?.members.get(member.name) ?? []).flatMap((use) => use.labels), member.type);
    }
  }

  private functions(labels: Label[]): Type {
    const { values, callbacks } = this.evidence;
    const roles = callbacks.rolesOf(labels);
    const isOneOfOurs = labels.length === 1 && kindOf(labels[0]) === 'function' && !roles.some((role) => role.functions.length > 1 || ts.isNewExpression(role.calls[0].node));
    if (roles.length && !isOneOfOurs && !labels.every((label) => kindOf(label) === 'class')) return union(...roles.map((role) => this.role(role)));
    const origins = labels.flatMap((label) => (kindOf(label) === 'callback' ? [] : (values.origin(label) ?? [])));
    const made = origins.flatMap((node) => (this.evidence.objects.find(values.label('instance', node))?.maker ? [values.label('instance', node)] : []));
    const classes = made.map((label) => this.instance(label));
    const isNamed = (type: Type): type is Name => type.kind === 'name' && this.evidence.project.shape(type)?.form !== 'type';
    if (made.length && made.length <= 3 && classes.every(isNamed)) return union(...classes.map((name) => ({ ...name, typeOf: true })));
    if (made.length) return { ...(someFunction() as Signature), vague: undefined, construct: true, returns: { type: this.of(made) } };
    const [widest] = (origins as Callable[]).toSorted((one, other) => other.parameters.length - one.parameters.length);
    return widest ? this.signature(widest) : labels.length ? someFunction() : NOTHING;
  }

  private roleSignature({ calls, functions }: Role): Signature {
    const { values } = this.evidence;
    const lists = calls.flatMap((call) => (call.arguments ? [call.arguments] : []));
    const length = Math.max(0, ...lists.map((list) => list.length));
    const models = functions.filter((fn) => fn.parameters.length >= length);
    const parameters: Parameter[] = [];
    for (let at = 0; at < length; at++) {
      const given = lists.flatMap((list) => list[at] ?? []);
      const words = [...models.map((fn) => memberName(fn.parameters[at].name)), ...given.map(wordFor)];
      const usable = words.map((one) => one?.replace(/^_+/, '')).find((one) => one && isIdentifierName(one) && !isReserved(one) && one !== 'undefined' && !parameters.some(({ name }) => name === one));
      const type = this.of(given.flatMap((argument) => values.of(argument)));
      const fallback = partsOf(type).some((part) => part.kind === 'name' && part.name === 'Error') ? 'error' : sortOf(present(type), this.evidence.project) === 'function' ? 'callback' : 'value';
      const name = usable ?? (parameters.some((one) => one.name === fallback) ? `${fallback}${at + 1}` : fallback);
      parameters.push({ name, ...slotOf(type), optional: given.length < lists.length });
    }
    if (!lists.length) parameters.push({ name: 'args', rest: true, type: arrayOf(UNKNOWN) });
    const used = calls.filter(({ node }) => !isUnused(node));
    const results = used.flatMap(({ node }) => values.observed(node));
    const isPassedOn = used.every(({ node }) => ts.isReturnStatement(outer(node).parent) || ts.isArrowFunction(outer(node).parent));
    const type = !used.length || (isPassedOn && results.includes('undefined')) ? VOID : this.of(results);
    // A function that returns nothing has the type `void`, which `undefined` does not admit.
    const mayBeNothing = partsOf(type).some((part) => isWord(part, 'undefined')) || used.every(({ node }) => isTested(node) && !ts.isIfStatement(outer(node).parent) && ts.isBinaryExpression(outer(node).parent) && !isLogical(outer(node).parent));
    const returns = slotOf(mayBeNothing && !isNothing(present(type)) ? union(type, VOID) : type);
    return { kind: 'signature', parameters, returns, construct: ts.isNewExpression(calls[0].node) };
  }

  private parameter(node: ts.ParameterDeclaration): Slot {
    const { values, blender } = this.evidence;
    const documented = this.jsDocOf(node).parameter(node);
    const seen = this.bound(node.name);
    const allowsAll = documented && isWord(present(documented), '*') && !this.isLookedInto(node);
    const type = allowsAll ? UNKNOWN : blender.blend(documented, node.initializer && isNothing(seen) ? this.of(values.of(node.initializer)) : seen);
    if (node.dotDotDotToken) return { type: partsOf(type).find((part) => part.kind === 'array') ?? arrayOf(type) };
    const wasAbsent = ts.isIdentifier(node.name) && values.observed(node.name).includes('undefined');
    const optional = node.initializer !== undefined || partsOf(documented ?? NOTHING).some((part) => isWord(part, 'undefined')) || (wasAbsent && isWord(type, 'unknown')) || (!documented && this.hasFallback(node, type));
    return { ...slotOf(type), optional };
  }

  /** Whether the function does without an argument, even if the tests always pass it. */
  private hasFallback(node: ts.ParameterDeclaration, type: Type): boolean {
    const [first] = this.draftOf(node).source.variable(node.name)?.references.filter((use) => !isTarget(use) && !ts.isTypeOfExpression(use.parent)) ?? [];
    const guard = first && ts.findAncestor(first, ts.isStatement);
    if (!first || !guard || !isTested(first) || /\b(throw|assert)\b/.test(guard.getText().slice(0, 200)) || enclosingCallable(first) !== node.parent) return false;
    const { parent } = outer(first);
    const isDefaulted = ts.isBinaryExpression(parent) && (/^(\|\||\?\?)$/.test(operatorOf(parent)) ? !isTested(parent) : /undefined|void /.test(parent.getText()));
    const isLast = node.parent.parameters.at(-1) === node && node.parent.parameters.length > 1;
    return isDefaulted || (isLast && partsOf(type).every((part) => part.kind !== 'word'));
  }

  private isLookedInto(node: ts.ParameterDeclaration): boolean {
    const references = this.draftOf(node).source.variable(node.name)?.references ?? [];
    return references.some((name) => 'expression' in name.parent && name.parent.expression === name && !ts.isStatement(name.parent) && !ts.isTypeOfExpression(name.parent));
  }

  /** What a name or a pattern received. */
  bound(name: ts.BindingName): Type {
    const { values } = this.evidence;
    if (ts.isIdentifier(name)) {
      const variable = this.draftOf(name).source.variable(name);
      const given = values.observed(name);
      return this.of(given.length || !variable ? given : variable.references.flatMap((read) => values.observed(read)));
    }
    const slotFor = (element: ts.BindingElement): Slot => {
      const type = union(this.bound(element.name), element.initializer ? this.of(values.of(element.initializer)) : NOTHING);
      return { ...slotOf(type), optional: element.initializer !== undefined };
    };
    if (ts.isArrayBindingPattern(name)) {
      if (name.elements.some((element) => ts.isBindingElement(element) && element.dotDotDotToken)) return arrayOf(NOTHING);
      return { kind: 'tuple', elements: name.elements.map((element) => (ts.isBindingElement(element) ? slotFor(element) : { type: UNKNOWN })) };
    }
    const named = name.elements.filter((element) => !element.dotDotDotToken);
    const members = named.map((element) => ({ name: memberName(element.propertyName ?? element.name) ?? '', ...slotFor(element) }));
    return { ...fields(members), index: named.length < name.elements.length ? { type: UNKNOWN } : undefined };
  }

  private result(fn: Callable): Slot {
    const { values, blender } = this.evidence;
    const documented = this.jsDocOf(fn).result(fn);
    const returned = returnedValues(fn);
    const isChainable = returned.length > 0 && returned.every((value) => inner(value).kind === ts.SyntaxKind.ThisKeyword);
    const self = isChainable ? values.receivers.get(fn) : undefined;
    const seen = this.of(self ? [self] : returned.flatMap((value) => values.of(value)));
    const isVoid = !returned.length || (isWord(seen, 'undefined') && returned.every((value) => values.of(value).length > 0));
    const plain = isVoid ? VOID : seen;
    if (fn.asteriskToken) return { type: documented ? blender.settle(documented) : global(isAsync(fn) ? 'AsyncGenerator' : 'Generator', UNKNOWN) };
    if (isAsync(fn)) {
      const awaited = union(...partsOf(plain).filter((part) => part.kind !== 'name' || part.name !== 'Promise'));
      const promised = documented?.kind === 'name' && documented.name === 'Promise' ? documented.args?.[0].type : documented;
      return { type: global('Promise', blender.blend(promised, isVoid && promised ? NOTHING : awaited)) };
    }
    if (!returned.length) return { type: documented ? union(blender.settle(documented), ...(isThrower(fn) ? [] : [VOID])) : VOID };
    return slotOf(isVoid && !documented ? VOID : blender.blend(documented, isVoid ? UNDEFINED : seen));
  }
}

/** An abstract method: it only throws, and subclasses return what its JSDoc says. */
function isThrower(fn: Callable): boolean {
  const last = fn.body && ts.isBlock(fn.body) ? fn.body.statements.at(-1) : undefined;
  return last !== undefined && ts.isThrowStatement(last);
}
