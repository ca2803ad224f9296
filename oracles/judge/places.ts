// A file may lie in another folder than the one that its build runs in. Its specifiers are meant from there.

import path from "node:path";

type Move = [runs: string, lies: string];

/** The folders that differ between two paths, once what they end with in common is taken off. */
function moveOf(source: string, target: string): Move {
  let [runs, lies] = [path.dirname(source), path.dirname(target)];
  while (runs !== lies && path.basename(runs) === path.basename(lies)) {
    [runs, lies] = [path.dirname(runs), path.dirname(lies)];
  }
  return [runs, lies];
}

/** Files that were moved before the base show only in `rootDirs`. */
function earlierMoves(rootDirs: string[]): Move[] {
  return rootDirs.flatMap((lies): Move[] => {
    const [parent, name] = [path.dirname(lies), path.basename(lies)];
    const partners = name === "ts" ? [parent, path.join(parent, "src")] : name === "src" ? [parent] : [];
    const runs = partners.find((it) => rootDirs.includes(it));
    return runs ? [[runs, lies]] : [];
  });
}

function rebase(name: string, from: string, to: string): string[] {
  return name.startsWith(from + path.sep) ? [to + name.slice(from.length)] : [];
}

export class Places {
  private readonly sources = new Map<string, string>();
  private readonly moves: Move[];

  /** `renames` gives the TypeScript file of each source, from `folder`. */
  constructor(folder = "", renames: Record<string, string> = {}, rootDirs: string[] = []) {
    for (const [source, target] of Object.entries(renames)) {
      this.sources.set(path.join(folder, target), path.join(folder, source));
    }
    const known = [...this.sources].map(([target, source]) => moveOf(source, target));
    const moves = [...earlierMoves(rootDirs.map((it) => path.resolve(it))), ...known.filter(([a, b]) => a !== b)];
    this.moves = [...new Map(moves.map((it) => [it[1], it])).values()].sort((a, b) => b[1].length - a[1].length);
  }

  /** A file's path in the tree that runs. It keeps its own extension. */
  running(name: string): string {
    const source = this.sources.get(name);
    if (source) return path.join(path.dirname(source), path.basename(name));
    return (/\.[cm]?tsx?$/.test(name) && this.moves.flatMap(([runs, lies]) => rebase(name, lies, runs))[0]) || name;
  }

  /** Where the file that runs at a path may lie. */
  lying(name: string): string[] {
    const moved = /\.[cm]?tsx?$/.test(name) ? this.moves.flatMap(([runs, lies]) => rebase(name, runs, lies)) : [];
    return [...moved.filter((it) => this.running(it) === name), name];
  }
}
