/** Names types with the code's own words. A name is used once in the whole project. */
import path from "node:path";
import ts from "typescript";
import type { Source } from "../source";
import { isCallable, nameOf, wordFor } from "../syntax";

const SPELLED_OUT: Record<string, string> = {
  app: "application",
  arg: "argument",
  args: "arguments",
  argv: "arguments",
  attrs: "attributes",
  buf: "buffer",
  cb: "callback",
  cfg: "config",
  conf: "config",
  ctor: "constructor",
  ctx: "context",
  el: "element",
  err: "error",
  evt: "event",
  fn: "function",
  func: "function",
  msg: "message",
  opt: "option",
  opts: "options",
  req: "request",
  res: "response",
  ret: "result",
  val: "value",
};

/** Words that say nothing of what a value is. */
const EMPTY_WORDS =
  /^(.{1,2}|(.{1,2}|func|function)(Item|Result)|_*(self|that|this|obj|object|val|value|proto|prototype|tmp|temp|current|cur|old|other|acc|exports|module|instance|default|call|apply|target|source|arg)(Item|Result)?\d*)$/;

/** Words that fit too many things to stand alone. */
const COMMON_NAMES =
  /^(Options?|Callback|Function|Result|Config|Done|Next|Item|Data|Params|Arguments?|Error|Handler|Listener|Resolve|Reject|Defaults|Entry|State|Info|Details|Input|Output|Record|Settings)$/;

const FUNCTION_NOUN = /(Callback|Function|Hook|Plugin|Middleware|[a-z]{3}[eo]r)$/;

/** Types of the platform. Only what the project makes as a class or an object with methods may hide one. */
const PLATFORM_NAMES = /^(Request|Response|Headers|Body|Event|Buffer|Blob|URL|Console|Window|Document|Element)$/;

/** What people call the function that does this. */
const AGENTS = new Map(
  Object.entries({
    Compare: "Comparator",
    Convert: "Converter",
    Decode: "Decoder",
    Encode: "Encoder",
    Format: "Formatter",
    Handle: "Handler",
    Match: "Matcher",
    Parse: "Parser",
    Replace: "Replacer",
    Serialize: "Serializer",
    Sort: "Comparator",
    Validate: "Validator",
    Visit: "Visitor",
  }),
);

const LONGEST_CONTEXT = 20;

export function isEmptyWord(word: string): boolean {
  return EMPTY_WORDS.test(word) || /^_*(data|item|input|result|args?|v\d*|key)$/.test(word);
}

export function isErrorWord(word: string): boolean {
  return /^_*(e|er|ex|err|error|exception)$|[a-z]Err(or)?$/.test(word);
}

export function pascal(text: string): string {
  const words = text
    .replace(/\bk(?=[A-Z][a-z])/, "")
    .replace(/(?<=[a-z])CB$/, "Cb")
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean)
    // An acronym keeps its capitals, unless the whole name is in capitals.
    .map((one) => (/[a-z]/.test(text) && /^[A-Z]{2,}$/.test(one) ? one : one.toLowerCase()));
  return words
    .map((one) =>
      (Object.hasOwn(SPELLED_OUT, one) ? SPELLED_OUT[one] : one).replace(/^./, (first) => first.toUpperCase()),
    )
    .join("")
    .replace(/^\d+/, "");
}

export function moduleWord(source: Source): string {
  const { name, dir } = path.posix.parse(source.path);
  return name === "index" ? (/^(lib|src|)$/.test(path.posix.basename(dir)) ? "" : path.posix.basename(dir)) : name;
}

export function rankedWords(words: Map<string, number>): string[] {
  const scores = new Map<string, number>();
  // Where many words are proper names, each is one object's, and none is the kind's.
  const isProper = (word: string): boolean => /^[A-Z]/.test(word);
  const hasMany = [...words.keys()].filter(isProper).length > 3 && ![...words.keys()].every(isProper);
  for (const [word, score] of words) {
    if (hasMany && isProper(word)) continue;
    if (!EMPTY_WORDS.test(word) || word === "cb" || word === "fn")
      scores.set(
        pascal(word),
        (scores.get(pascal(word)) ?? 0) + (/(Item|Result)$|^(fn|func)$/.test(word) ? score / 4 : score),
      );
  }
  return [...scores]
    .filter(([name]) => name)
    .sort((one, other) => other[1] - one[1])
    .map(([name]) => name);
}

export class Names {
  private readonly taken = new Set<string>();
  /** The names that the code itself has. */
  private readonly spelled: Set<string>;

  constructor(
    sources: Source[],
    private readonly isBuiltIn: (name: string) => boolean,
  ) {
    for (const source of sources) {
      for (const node of source.nodes.values()) {
        if (ts.isIdentifier(node) && (source.variable(node) ?? source.free.has(node.text))) this.taken.add(node.text);
      }
    }
    this.spelled = new Set(this.taken);
  }

  reserve(name: string): string {
    this.taken.add(name);
    return name;
  }

  /** The best free name from `words`, told apart by the function or the module in which the type arises. */
  choose(words: string[], at: ts.Node, source: Source, suffix = ""): string {
    const fn = ts.findAncestor(
      at,
      (node) => isCallable(node) && nameOf(node) !== undefined && !EMPTY_WORDS.test(nameOf(node) ?? ""),
    );
    const all = [fn && nameOf(fn), moduleWord(source)].map((text) => pascal(text ?? "")).filter(Boolean);
    const contexts = all.filter((text) => text.length <= LONGEST_CONTEXT);
    // A variable that is called `fn` may also hold an object, which is no function.
    const [word = suffix || wordAt(at), ...others] = words.filter((one) => suffix || one !== "Function");
    const first = (suffix === "Function" && AGENTS.get(word)) || word;
    const head = suffix !== "" && !FUNCTION_NOUN.test(first) ? first + suffix : first;
    const qualified = contexts.map((context) => {
      if (head.startsWith(context)) return head + (suffix ? "" : "Instance");
      return head === "Function" && /(Callback|Handler|Listener)$/.test(context) ? context : joined(context, head);
    });
    const long = all.filter((text) => !contexts.includes(text)).map((text) => joined(text.replace(/Impl$/, ""), head));
    const isMade = ts.isVariableDeclaration(at) || ts.isSourceFile(at) || isCallable(at) || ts.isClassLike(at);
    const isCommon = COMMON_NAMES.test(head) || (PLATFORM_NAMES.test(head) && !isMade);
    // A plain object that goes by the whole name of a class stands in for that.
    const alike = !suffix && !isMade && this.spelled.has(head) && /[a-z][A-Z]/.test(head) ? [`${head}Like`] : [];
    const candidates = isCommon ? [...qualified, ...long, head] : [head, ...alike, ...qualified, ...long];
    candidates.push(
      ...others
        .filter((other) => !other.includes(head))
        .slice(0, 2)
        .map((other) => joined(other, head)),
      [...new Set(contexts)].toReversed().join("") + head,
      `${head}Like`,
    );
    const isFree = (name: string): boolean => !this.taken.has(name) && !this.isBuiltIn(name);
    let name = candidates.find(isFree);
    for (let number = 2; name === undefined; number++) name = [candidates[0] + number].find(isFree);
    return this.reserve(name);
  }
}

/** Two names as one, without the words that the first ends with and the second starts with. */
function joined(first: string, second: string): string {
  const overlap = [...first.matchAll(/[A-Z]/g)]
    .map(({ index }) => first.slice(index))
    .find((end) => second.startsWith(end) && !/^[a-z]/.test(second.slice(end.length)));
  return first + second.slice(overlap?.length ?? 0);
}

/** A literal that no variable holds is known by the function that it is given to. */
function wordAt(at: ts.Node): string {
  const call = ts.isObjectLiteralExpression(at) && ts.isCallExpression(at.parent) ? at.parent : undefined;
  const callee = call && call.arguments.indexOf(at as ts.Expression) > 0 ? wordFor(call.expression) : undefined;
  return callee && !EMPTY_WORDS.test(callee) ? `${pascal(callee)}Options` : "Data";
}

export function singular(word: string): string {
  if (/(?<!s)s$/.test(word))
    return word
      .replace(/ies$/, "y")
      .replace(/(?<=(l|oa|ea))ves$/, "f")
      .replace(/(?<=x|ch|sh|ss)es$|s$/, "");
  return word.replace(/[cC]hildren$/, (all) => all.slice(0, 5)).replace(/^(.*?)(?<!hild)$/, "$1Item");
}
