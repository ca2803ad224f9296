/** Lets an entry point's users name each type that they meet in its signatures. */
import ts from "typescript";
import type { Compiler } from "./compiler";
import { nameFor, type Draft, type Project, type Shape } from "./draft";
import { reach } from "./loads";
import { Places } from "./mend/places";
import { isAny, type View } from "./mend/view";
import { canExportTypes, exportsOf, isStated, namespaceName } from "./modules";
import { isCallable, isIdentifierName, loadBehind, required } from "./syntax";
import { NOTHING, partsOf, word, type Type } from "./types";
import { INSTANCE } from "./write/exports";
import { constructorParameters } from "./write/render";

/** A generic type can make new ones without end. */
const MOST_TYPES = 20_000;

export function publishTypes(view: View): void {
  const { checker, compiler, project } = view;
  const places = new Places(view);
  const entries = [...project.drafts.values()].filter(({ declared }) => declared.entry);
  const faces = new Set(entries.map((entry) => passedOn(compiler, entry) ?? entry));
  const publishers = view.files.flatMap(({ draft, tree }) => {
    const module = checker.getSymbolAtLocation(tree);
    // The project's own declaration file says which types are public.
    const isOpen = faces.has(draft) && !Object.keys(draft.declared.reexports).length && canExportTypes(draft);
    return module && isOpen ? [{ draft, module, shapes: [...shapesMet(places, module)] }] : [];
  });
  const scripts = publishers.filter(({ draft }) => !draft.source.isEsModule);
  const owners = new Map(scripts.map(({ draft, shapes }) => [draft.path, shapes.map(({ owner }) => owner)]));
  for (const { draft, module, shapes } of publishers) {
    const { declared } = draft;
    const taken = new Set(checker.getExportsOfModule(module).map(({ name }) => name));
    for (const shape of shapes) {
      const isOwn = shape.owner === draft.path;
      // Where two `export =` pass on each other's types, the compiler finds a circle or not by the order of the files.
      // Users can name such a type through the entry point that owns it.
      if (!isOwn && owners.has(draft.path) && reach(owners, shape.owner).has(draft.path)) continue;
      const isNameable = project.visible.get(shape.owner)?.names.includes(shape.name);
      const rivals = isOwn ? undefined : draft.source.topLevel(shape.name)?.declarations;
      const clashes = taken.has(shape.name) || (rivals && !rivals.some(isImport));
      if (isNameable && !clashes && !(isOwn && shape.form !== "class" && !isStated(draft.source)))
        declared.published[shape.name] ??= { type: nameFor(shape) };
    }
    publishInstances(view, draft, module);
  }
}

/** A constructor that is a variable or a property is no type until it is given one. */
function publishInstances({ checker, project }: View, draft: Draft, module: ts.Symbol): void {
  const { published } = draft.declared;
  const [name, main] = [namespaceName(draft.source), module.exports?.get(ts.InternalSymbolName.ExportEquals)];
  if (!name || !main) return;
  const resolved = (one: ts.Symbol): ts.Symbol =>
    one.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one;
  const types = [main, ...checker.getExportsOfModule(module)].filter(
    (one) => resolved(one).flags & ts.SymbolFlags.Type,
  );
  const made = checker.getTypeOfSymbol(main).getConstructSignatures()[0]?.getReturnType();
  const bases = made?.isClass() ? (made.getBaseTypes() ?? []) : [];
  const isInherited = (name: string): boolean =>
    bases.some(({ symbol }) => symbol && checker.getTypeOfSymbol(symbol).getProperty(name));
  const members = checker
    .getTypeOfSymbol(main)
    .getProperties()
    // A class inherits the statics of a library's base, such as `EventEmitter.EventEmitter`.
    .filter(({ name }) => /^[A-Z]\w*$/.test(name) && !isInherited(name));
  const makers = [main, ...members].filter((one) => checker.getTypeOfSymbol(one).getConstructSignatures().length);
  const keyOf = (maker: ts.Symbol): string => (maker === main ? name : maker.name);
  for (const [key, { type }] of Object.entries(published))
    if (type.kind === "word" && !makers.map(keyOf).includes(key)) delete published[key];
  // `InstanceType` gives `any` for a constructor that takes `never`, and refuses one that is private.
  const signatureOf = (one: ts.Symbol): ts.Signature =>
    checker.getTypeOfSymbol(one).getConstructSignatures().at(-1) as ts.Signature;
  const vague = makers.filter((one) =>
    /: never\b/.test(signatureOf(one).declaration?.parameters.at(-1)?.getText() ?? ""),
  );
  const isSpelled = vague.length > 0 && spellConstructors(project, draft) >= vague.length;
  const isUsable = (one: ts.Symbol): boolean =>
    (isSpelled || !vague.includes(one)) &&
    !isAny(signatureOf(one).getReturnType()) &&
    !/^(private|protected)\b/.test(signatureOf(one).declaration?.getText() ?? "");
  for (const maker of makers.filter((one) => isUsable(one) && !types.some((type) => type.name === one.name)))
    published[keyOf(maker)] ??= { type: word(`${INSTANCE}${maker === main ? name : `${name}.${maker.name}`}>`) };
}

/** Gives each exported constructor that is local to a function its parameters. Returns how many got them. */
function spellConstructors(project: Project, draft: Draft): number {
  const whole = draft.annotation(draft.source.tree)?.type ?? NOTHING;
  const opened = (type: Type): Type[] =>
    partsOf(type).map((part) => (part.kind === "name" && project.shape(part)?.type) || part);
  const members = opened(whole).flatMap((type) => (type.kind === "fields" ? type.members : []));
  return [whole, ...members.map(({ type }) => type)].flatMap(opened).filter((type) => {
    if (type.kind !== "signature" || !type.construct || !type.parameters[0]?.rest) return false;
    const shape = type.returns.type.kind === "name" ? project.shape(type.returns.type) : undefined;
    const home = shape && project.drafts.get(shape.owner);
    const maker = home?.source.nodes.get(shape?.node ?? "");
    const fn = maker && ts.isClassLike(maker) ? maker.members.find(ts.isConstructorDeclaration) : maker;
    if (home && fn && isCallable(fn)) type.parameters = constructorParameters(home, fn);
    return fn !== undefined && isCallable(fn);
  }).length;
}

export function exportedNames({ checker }: View, tree: ts.SourceFile): string[] {
  const module = checker.getSymbolAtLocation(tree);
  const main = module?.exports?.get(ts.InternalSymbolName.ExportEquals);
  const symbols = [
    module ? checker.getExportsOfModule(module) : [],
    main ? checker.getTypeOfSymbol(main).getProperties() : [],
  ];
  // The name of a member whose key is a symbol has a number that differs between compilations.
  return [...new Set(symbols.flat().map(({ name }) => name))].filter(isIdentifierName).sort();
}

function isImport(declaration: ts.Node): boolean {
  return loadBehind(declaration) !== undefined || ts.findAncestor(declaration, ts.isImportDeclaration) !== undefined;
}

/** The source that an entry point stands for, if all that it does is `module.exports = require("./other")`. */
export function passedOn(compiler: Compiler, draft: Draft): Draft | undefined {
  const exports = exportsOf(draft.source);
  const specifier = draft.declared.entry && exports.form === "replaced" ? required(exports.value) : undefined;
  return specifier === undefined ? undefined : compiler.project.drafts.get(compiler.locate(specifier, draft));
}

/** The project's named types that the values of a module lead to, through members, parameters and results. */
function shapesMet(places: Places, module: ts.Symbol): Set<Shape> {
  const { view } = places;
  const { checker } = view;
  const isOurs = (declarations: readonly ts.Node[] = []): boolean =>
    declarations.some((node) => view.draftOf(node) && !view.draftOf(node)?.declared.described);
  const main = module.exports?.get(ts.InternalSymbolName.ExportEquals);
  const types = new Set(
    (main ? [main] : checker.getExportsOfModule(module)).map((one) => checker.getTypeOfSymbol(one)),
  );
  const shapes = new Set<Shape>();
  for (const type of types) {
    if (types.size > MOST_TYPES) break;
    const { declarations = [] } = type.aliasSymbol ?? type.getSymbol() ?? {};
    // A constructor function comes before the class that describes it.
    const declaration = declarations.find(ts.isClassDeclaration) ?? declarations[0];
    const shape = isOurs(declarations) ? places.shapeAt(declaration) : undefined;
    if (shape) shapes.add(shape);
    const inside = [...(type.aliasTypeArguments ?? []), ...(type.isUnionOrIntersection() ? type.types : [])];
    if (type.flags & ts.TypeFlags.Object && (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference)
      inside.push(...checker.getTypeArguments(type as ts.TypeReference));
    if (
      type.flags & ts.TypeFlags.Object &&
      (shape || isOurs(type.getSymbol()?.declarations) || type.aliasSymbol?.name === "Record")
    ) {
      const members = type
        .getProperties()
        .filter(({ name, declarations }) => !/^[_#]/.test(name) && isOurs(declarations));
      inside.push(...members.map((one) => checker.getTypeOfSymbol(one)), ...[type.getStringIndexType() ?? []].flat());
      for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
        const inputs = [...signature.parameters, ...(signature.thisParameter ? [signature.thisParameter] : [])];
        inside.push(...inputs.map((one) => checker.getTypeOfSymbol(one)), signature.getReturnType());
      }
    }
    for (const one of inside) types.add(one);
  }
  return shapes;
}
