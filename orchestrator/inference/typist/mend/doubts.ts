/** Remembers which files were found clean, so that a round checks only the others. */
import ts from "typescript";
import { isCallable } from "../syntax";

/** By file: the parts whose errors count. With none listed, all do. */
export type Scope = Map<ts.SourceFile, ts.Node[] | undefined>;

/** More changed names than this are not followed, and the next check of the whole finds what they broke. */
const MOST_FOLLOWED = 30;

const heads = new WeakMap<ts.SourceFile, Map<string, string>>();

export class Doubts {
  /** By name. A file keeps its tree for as long as its text stays. */
  private readonly files = new Map<string, { tree: ts.SourceFile; isClean: boolean }>();

  /** Those that had a problem, have changed, or mention a name that is now declared otherwise. */
  among(trees: ts.SourceFile[]): ts.SourceFile[] {
    const names = trees.flatMap((tree) => this.changedIn(tree));
    const mention = names.length && names.length <= MOST_FOLLOWED ? mentionOf(names) : undefined;
    return trees.filter((tree) => {
      const known = this.files.get(tree.fileName);
      return known?.tree !== tree || !known.isClean || mention?.test(tree.text);
    });
  }

  note(tree: ts.SourceFile, isClean: boolean): void {
    this.files.set(tree.fileName, { tree, isClean });
  }

  private changedIn(tree: ts.SourceFile): string[] {
    const old = this.files.get(tree.fileName)?.tree ?? tree;
    return old === tree
      ? []
      : [...headsOf(tree)].flatMap(([name, text]) => (headsOf(old).get(name) === text ? [] : name));
  }
}

function mentionOf(names: string[]): RegExp {
  return new RegExp(`(?<![\\w$])(${names.join("|").replaceAll("$", "\\$")})(?![\\w$])`);
}

/** What other code can see of each name that a file declares. */
function headsOf(tree: ts.SourceFile): Map<string, string> {
  const known = heads.get(tree);
  if (known) return known;
  const found = new Map<string, string>();
  const visit = (node: ts.Node): void => {
    const name = ts.getNameOfDeclaration(node as ts.Declaration);
    const isDeclaration = ts.isFunctionLike(node) || "type" in node;
    if (isDeclaration && name && ts.isIdentifier(name) && !ts.isParameter(node)) {
      const rest = isCallable(node) ? node.body : (node as ts.VariableDeclaration).initializer;
      found.set(name.text, (found.get(name.text) ?? "") + tree.text.slice(name.end, rest?.pos ?? node.end));
    }
    if (!isCallable(node)) node.forEachChild(visit);
  };
  tree.statements.forEach(visit);
  heads.set(tree, found);
  return found;
}
