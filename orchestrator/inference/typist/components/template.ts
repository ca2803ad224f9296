/** Projects a template as code that uses each value as Vue does, so that its uses are evidence and its errors are mended. */
import path from "node:path";
import ts from "typescript";
import { Source } from "../source";
import { walk } from "../syntax";
import { memberOf, valueOf, type Component } from "./component";
import type { Projection, Replacement } from "./projection";
import { SETUP, eventFunction, slotFunction, type Projector } from "./script";
import { camel, capital, type Attribute, type Expression, type Markup } from "./vue";

/** The globals that Vue lets a template see. */
const BUILT_IN = new Set(
  (
    "Infinity undefined NaN isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent encodeURI " +
    "encodeURIComponent Math Number Date Array Object Boolean String RegExp Map Set JSON Intl BigInt console Error Symbol"
  ).split(" "),
);
const TEXT_INPUTS = /^(text|search|email|password|url|tel)$/;

const directive = (node: Markup, ...names: string[]): Attribute | undefined =>
  node.props?.find(({ name, rawName }) => rawName !== undefined && names.includes(name));
const staticValue = (node: Markup, name: string): string | undefined =>
  node.props?.find((one) => one.name === name && !one.rawName)?.value?.content;

/** The name of the prop or attribute that a template sets with this. */
function nameOf({ name, rawName, arg }: Attribute): string | undefined {
  if (!rawName) return name;
  if (name === "model" && !arg) return "modelValue";
  return /^(bind|model)$/.test(name) && arg?.isStatic ? arg.content : undefined;
}

export class Template {
  private readonly out: Projection;
  private readonly component: Component;
  /** The names that loops, slots and handlers have brought in. */
  private readonly scope: string[] = [];
  private loops = 0;
  private readonly bindings = new Set<string>();

  constructor(private readonly projector: Projector) {
    ({ out: this.out, component: this.component } = projector);
  }

  write(): void {
    const { out, component } = this;
    for (const name of component.findings?.maybeRefs ?? []) out.add(`let ${name}$ = __unref(${name});\n`);
    this.children(component.template);
    for (const name of component.findings ? [] : this.bindings) out.add(`__probe("binding ${name}", ${name});\n`);
  }

  private children(nodes: Markup[], parent?: Markup): void {
    const { out } = this;
    let isInChain = false;
    for (const node of nodes) {
      if (typeof node.content === "object") {
        this.use(node.content);
        isInChain = false;
      }
      if (!node.tag) continue;
      const branch = directive(node, "if", "else-if", "else");
      if (branch && branch.name !== "if" && isInChain) out.add("else ");
      if (branch?.exp) this.wrap("if (", branch.exp, ") ");
      out.add("{\n");
      this.loop(node, parent);
      out.add("}\n");
      isInChain = branch?.exp !== undefined;
    }
  }

  private loop(node: Markup, parent?: Markup): void {
    const { out, component } = this;
    const loop = directive(node, "for")?.forParseResult;
    if (!loop) return this.element(node, parent);
    const [value, key, index] = [loop.value, loop.key, loop.index].map((one) => one?.content ?? "");
    const at = loop.source.loc.start.offset;
    if (!component.findings) this.wrap(`__probe("loop ${at}", `, loop.source, ");\n");
    const prop = component.props.find(({ name }) => loop.source.content.replace(/^props\./, "") === name);
    const hasKeys = index || /^(key|name|field|prop)/.test(key) || prop?.kinds.join() === "Object";
    const isList = value && !hasKeys && component.findings && !component.findings.counted.has(at);
    // The plain form shows the typist that the alias is an element.
    if (isList) {
      this.wrap(`for (const ${value} of `, loop.source, "");
      out.nullable.add(out.text.length);
      out.add(") {\n", key && `const ${key} = __text.length;\n`);
    } else this.wrap(`for (const [${value}, ${key}, ${index}] of __each(`, loop.source, ")) {\n");
    this.loops++;
    this.within(`[${value}, ${key}, ${index}]`, () => this.element(node, parent));
    this.loops--;
    out.add("}\n");
  }

  private element(node: Markup, parent?: Markup): void {
    const { out, component } = this;
    const tag = node.tag as string;
    if (tag === "slot") this.outlet(node);
    else if (tag !== "template") {
      const child = component.findings?.children.get(tag);
      if (node.tagType === 1) this.noteUse(node);
      if (child) this.pass(node, child);
      for (const attribute of node.props ?? []) this.attribute(node, attribute, child);
    }
    if (tag === "template") for (const one of node.props ?? []) if (one.name === "bind" && one.exp) this.use(one.exp);
    const slot = directive(node, "slot");
    const owner = tag === "template" ? parent : node;
    if (slot?.arg && !slot.arg.isStatic) this.use(dynamic(slot.arg), true);
    if (!slot?.exp || !owner) return this.children(node.children ?? [], node);
    const name = slot.arg?.content ?? "default";
    const child = component.findings?.children.get(owner.tag as string);
    const passed = child?.slots.get(name);
    const payload = child && passed && `__payload(${this.imported(child, slotFunction(name))})`;
    const given = payload
      ? `{ ${passed.map((one, at) => `${one}: ${payload}[${at}]`).join(", ")} }`
      : `__slot(${this.owner(owner)}, ${JSON.stringify(name)})`;
    out.add(`{\nconst ${slot.exp.content} = ${given};\n`);
    this.within(slot.exp.content, () => this.children(node.children ?? [], node));
    out.add("}\n");
  }

  private noteUse(node: Markup): void {
    const { component, out } = this;
    if (component.findings) return;
    const [tag, attributes] = [node.tag as string, node.props ?? []];
    const isSpread = attributes.some(({ name, rawName, arg }) => rawName && name === "bind" && !arg?.isStatic);
    if (!isSpread) component.uses.push({ tag, given: attributes.map((one) => camel(nameOf(one) ?? "")) });
    out.add(`__probe("tag ${tag}", ${this.owner(node)});\n`);
  }

  /** An expression whose type has the props of an element or a component. */
  private owner({ tag = "", tagType }: Markup): string {
    if (tagType !== 1) return `__element("${tag}")`;
    const names = [capital(camel(tag)), camel(tag)];
    const listed = valueOf(memberOf(this.component.options, "components"));
    const registered = [...names, tag].map((name) => valueOf(memberOf(listed, name))).find(Boolean);
    const own = registered && ts.isIdentifier(registered) ? registered.text : undefined;
    return names.find((name) => this.component.binds(name)) ?? own ?? `__global("${names[0]}")`;
  }

  private imported(child: Component, name: string): string {
    if (child === this.component) return name;
    const relative = path.posix.relative(path.posix.dirname(this.component.path), child.path);
    const local = `${name}_${child.path.replace(/\W/g, "_")}`;
    this.projector.imports.add(`import { ${name} as ${local} } from ${JSON.stringify(`./${relative}`)};\n`);
    return local;
  }

  /** Calls one of the project's components with its open props. */
  private pass(node: Markup, child: Component): void {
    const { out } = this;
    if (!child.openProps.length) return;
    out.add(this.imported(child, SETUP), "(");
    for (const { name } of child.openProps) {
      const given = node.props?.find((one) => camel(nameOf(one) ?? "") === name);
      if (!given) out.add("__nothing");
      else if (given.rawName) this.value(given);
      else out.add(given.value ? "__text" : "__maybe");
      out.add(", ");
    }
    out.add(");\n");
  }

  private outlet(node: Markup): void {
    const { out, component } = this;
    const name = staticValue(node, "name") ?? "default";
    const passed = (node.props ?? []).filter(
      (one) => /^[a-z][\w-]*$/i.test(nameOf(one) ?? "") && nameOf(one) !== "name",
    );
    const names = passed.map((one) => camel(nameOf(one) as string));
    const all = [...new Set([...(component.slots.get(name) ?? []), ...names])];
    for (const one of node.props ?? []) if (one.name === "bind" && one.exp && !passed.includes(one)) this.use(one.exp);
    if (!all.length) return;
    component.slots.set(name, all);
    out.add(slotFunction(name), "(");
    for (const given of all.map((one) => passed[names.indexOf(one)] as Attribute | undefined)) {
      if (given?.rawName) this.value(given);
      else out.add(given ? "__text" : "undefined");
      out.add(", ");
    }
    out.add(");\n");
  }

  private attribute(node: Markup, attribute: Attribute, child?: Component): void {
    const { out, component } = this;
    const { name, rawName, arg, exp } = attribute;
    if (!rawName) return name === "ref" ? this.reference(node, attribute) : undefined;
    if (/^(if|else-if|else|for|slot)$/.test(name)) return;
    if (arg && !arg.isStatic) this.use(dynamic(arg), true);
    const own = `v${capital(camel(name))}`;
    if (component.binds(own)) out.add(`__use(${own});\n`);
    if (name === "on" && arg && exp)
      return this.handler(exp, this.payload(node, arg.content, child), child?.events.get(arg.content));
    const key = nameOf(attribute);
    if (name === "model" && exp) this.model(node, attribute, child);
    if (key === undefined || (name === "model" && node.tagType !== 1)) return exp && this.use(exp);
    const prop = child?.props.find((one) => one.name === camel(key));
    if (prop?.isOpen) return;
    const isPlain =
      prop?.kinds.length && prop.kinds.every((kind) => /^(String|Number|Boolean|Date|Symbol)$/.test(kind));
    if (prop && isPlain) out.add(`__takes(${[...prop.kinds, ...(prop.isRequired ? [] : ["undefined"])].join(", ")})(`);
    else out.add(`__prop(${this.owner(node)}, ${JSON.stringify(key.startsWith("aria-") ? key : camel(key))})(`);
    this.value(attribute);
    out.add(");\n");
  }

  /** `ref="name"` fills a variable with the element. */
  private reference(node: Markup, { value }: Attribute): void {
    const name = value?.content ?? "";
    if (!this.component.binds(name)) return;
    this.bindings.add(name);
    const isSingle = !this.loops && this.component.findings?.refs.has(name);
    const given = node.tagType === 0 ? `document.createElement("${node.tag}")` : "__data()";
    const filled = `if (__maybe) { ${name}.value = ${given}; return; }\n`;
    this.out.add(isSingle ? filled : `__use(${name});\n`);
  }

  /** What `v-model` writes back. */
  private model(node: Markup, { arg, exp, modifiers }: Attribute, child?: Component): void {
    const event = `update:${arg?.content ?? "modelValue"}`;
    const isTyped = node.props?.some((one) => one.rawName && nameOf(one) === "type");
    const isInput = node.tag === "input" && !isTyped && TEXT_INPUTS.test(staticValue(node, "type") ?? "text");
    const isText = (isInput || node.tag === "textarea") && !modifiers?.some(({ content }) => content === "number");
    const written = isText
      ? "__text"
      : child?.events.get(event)?.length
        ? `${this.payload(node, event, child)}[0]`
        : "";
    if (written) this.out.loosely(() => this.wrap("if (__maybe) { ", exp as Expression, ` = ${written}; return; }\n`));
  }

  private payload(node: Markup, event: string, child?: Component): string {
    const own = [...(child?.events.keys() ?? [])].find((name) => camel(name) === camel(event));
    if (child && own !== undefined) return `__payload(${this.imported(child, eventFunction(own))})`;
    return `__emitted(${this.owner(node)}, ${JSON.stringify(`on${capital(camel(event))}`)})`;
  }

  private handler(exp: Expression, payload: string, carried?: string[]): void {
    const { out, component } = this;
    const [first] = parsed(exp).tree.statements;
    const value = first && ts.isExpressionStatement(first) ? first.expression : undefined;
    const node = value && ts.isParenthesizedExpression(value) ? value.expression : value;
    const at = exp.loc.start.offset;
    if (node && ts.isFunctionLike(node)) return this.wrap(`__listen(${payload}, `, exp, ");\n");
    if (node && (ts.isIdentifier(node) || ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node))) {
      if (!component.findings) return this.wrap(`__probe("handler ${at}", `, exp, ");\n");
      const arity = component.findings.arities.get(at);
      const given = Array.from(
        { length: Math.min(arity ?? 0, carried?.length ?? Infinity) },
        (_, n) => `${payload}[${n}]`,
      );
      this.wrap(arity === undefined ? "__use(" : "void ", exp, "");
      // In a cast it would be a statement to older versions of Vue, and never called.
      out.anchors.delete(out.text.length);
      return out.add(arity === undefined ? ");\n" : `(${given.join(", ")});\n`);
    }
    // It ends in `return`, so that what it assigns narrows nothing after it.
    out.add("if (__maybe) {\n", exp.content.includes("$event") ? `const $event = ${payload}[0];\n` : "");
    this.within("$event", () => this.wrap("", exp, "\nreturn;\n}\n"));
  }

  private within(pattern: string, write: () => void): void {
    const { length } = this.scope;
    const source = new Source("a.js", `(${pattern}) => {}`);
    walk(source.tree, (node) => void (ts.isIdentifier(node) && source.variable(node) && this.scope.push(node.text)));
    write();
    this.scope.length = length;
  }

  /** `:name` alone is short for `:name="name"`. */
  private value({ exp, arg }: Attribute): void {
    if (exp) this.wrap("", exp, "");
    else this.out.add(this.meaning(camel(arg?.content ?? "undefined")));
  }

  private use(exp: Expression, isLoose = false): void {
    if (isLoose) this.out.loosely(() => this.use(exp));
    else if (exp.content.trim()) this.wrap("__use(", exp, ");\n");
  }

  private wrap(before: string, exp: Expression, after: string): void {
    const { out, projector } = this;
    const source = parsed(exp);
    const offset = exp.loc.start.offset - 1;
    const replacements: Replacement[] = [];
    const free = new Set([...source.free.values()].flat());
    walk(source.tree, (node) => {
      projector.noteEscape(node);
      const range = { start: offset + node.getStart(), end: offset + node.end };
      const special = projector.replacement(node, offset);
      if (special) replacements.push(special);
      if (!ts.isIdentifier(node) || !free.has(node)) return;
      const key = ts.isShorthandPropertyAssignment(node.parent) ? `${node.text}: ` : "";
      const write = (): void => {
        if (key) out.keys.set(range.start, key);
        out.add(key);
        out.anchor(range.start);
        out.add(this.meaning(node.text));
      };
      replacements.push({ ...range, write });
    });
    out.add(before);
    // An entity makes the text of an expression differ from what is written.
    if (exp.content === exp.loc.source) out.copy(exp.loc.start.offset, exp.loc.end.offset, replacements);
    else out.add(`(__use(${[...source.free.keys()].map((name) => this.meaning(name)).join(", ")}), __any)`);
    out.add(exp.content.includes("//") ? "\n" : "", after);
  }

  /** What a name in the template stands for. */
  private meaning(name: string): string {
    const { component, projector } = this;
    const { findings } = component;
    if (this.scope.includes(name)) return name;
    if (component.binds(name)) {
      this.bindings.add(name);
      if (!findings) return `__unref(${name})`;
      return findings.refs.has(name) ? `${name}.value` : findings.maybeRefs.has(name) ? `${name}$` : name;
    }
    const prop = component.props.find((one) => one.name === name);
    if (prop?.isOpen) return component.local(prop);
    if (prop && component.setup) return `__props.${name}`;
    if (BUILT_IN.has(name)) return name;
    projector.members.add(name);
    return findings?.globals.has(name) ? projector.global(name) : `__vm.${name}`;
  }
}

/** As a value if it is one, and else as statements. Either way it starts at position 1. */
function parsed({ content }: Expression): Source {
  const value = new Source("a.js", `(${content}\n)`);
  const isValue = content.trim() !== "" && value.tree.statements.length === 1;
  return isValue ? value : new Source("a.js", ` ${content}`);
}

/** The expression inside the brackets of `:[name]`. */
function dynamic({ content, loc }: Expression): Expression {
  const start = loc.start.offset + loc.source.indexOf(content);
  return {
    content,
    isStatic: false,
    loc: { start: { offset: start }, end: { offset: start + content.length }, source: content },
  };
}
