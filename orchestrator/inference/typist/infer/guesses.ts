/** Fills the cells that nothing flows into, by where their values go, what they are called and how they are used. */
import { CONTENT, RESULT, type Cell, type Cells } from "./cells";
import { isEmptyWord, isErrorWord } from "./naming";
import { isPrimitive, kindOf, type Label } from "./values";

/** The share of a word's places that must agree on what it means. */
const AGREEMENT = 0.75;
/** This many classes with one ending make it a suffix, which variables leave out. */
const SUFFIX_USES = 5;

export class Guesses {
  private readonly meanings = new Map<string, Label[]>();
  private readonly classes = new Map<string, Label>();
  private readonly holders = new Map<string, Label[]>();

  /** `named` holds the project's classes by name. */
  constructor(
    private readonly cells: Cells,
    named: Map<string, Label>,
  ) {
    for (const { word, labels, isSeen } of cells.all) {
      if (!word || !labels.length) continue;
      const key = wordsOf(word).join(" ");
      const votes = this.meanings.get(key) ?? [];
      const vote = labels.length === 1 ? labels[0] : "";
      this.meanings.set(key, votes);
      votes.push(...(isSeen ? [vote, vote] : [vote]));
    }
    const names = [...named].map(([name, label]) => ({ words: wordsOf(name), label }));
    const endings = names.map(({ words }) => words.at(-1));
    for (const { words, label } of names) {
      const isSuffix = words.length > 1 && endings.filter((one) => one === words.at(-1)).length >= SUFFIX_USES;
      if (isSuffix && !this.classes.has(words.slice(0, -1).join(" ")))
        this.classes.set(words.slice(0, -1).join(" "), label);
      this.classes.set(words.join(" "), label);
    }
    for (const label of cells.holders()) {
      for (const name of cells.namesOf(label)) {
        if (!this.holders.has(name)) this.holders.set(name, []);
        this.holders.get(name)?.push(label);
      }
    }
  }

  fill(): void {
    const guesses = this.cells.all.flatMap((cell) => {
      const label = cell.labels.length || cell.isClosed ? undefined : this.guess(cell);
      return label ? [{ cell, label }] : [];
    });
    for (const { cell, label } of guesses) this.cells.put(cell, [label]);
  }

  /** Of several kinds that reach a variable, those that have what the code uses of it. */
  narrow(cell: Cell): Label[] {
    const used = usedOf(cell);
    if (cell.isSeen || cell.isProbed || !used.length) return cell.labels;
    const fitting = cell.labels.flatMap((label) => this.fit(label, used) ?? []);
    return fitting.length ? fitting : cell.labels;
  }

  /** A guess must not spread to a cell that holds something already, unless the code tells kinds apart there. */
  admits(cell: Cell, label: Label): boolean {
    const { lineage } = this.cells;
    return !cell.labels.length || cell.isProbed || cell.labels.some((own) => lineage.line(label).includes(own));
  }

  private guess(cell: Cell): Label | undefined {
    const used = usedOf(cell);
    // Without a use to check it against, a guess is made only where nothing else will give a type.
    const isChecked = used.length > 0;
    const taken = [...cell.targets].filter(({ labels }) => labels.length === 1).map(({ labels }) => labels[0]);
    const needed = taken.sort(
      (one, other) => this.cells.lineage.line(other).length - this.cells.lineage.line(one).length,
    );
    // An error that is only handed on may be any error, whichever the project makes itself.
    const isMeant = isChecked || ((cell.isParameter || cell.targets.size > 0) && !isErrorWord(cell.word ?? ""));
    for (const label of [...needed, ...(isMeant ? this.meant(cell.word) : [])]) {
      const isPlain = kindOf(label) === "instance" || (isPrimitive(label) ? !cell.isProbed : isChecked);
      const fitting = isPlain ? this.fit(label, used) : undefined;
      if (fitting) return fitting;
    }
    return isChecked ? this.recognise(used) : undefined;
  }

  /** What a word stands for elsewhere: the whole of it, or else its ending. */
  private meant(word: string | undefined): Label[] {
    const words = word && !isEmptyWord(word) ? wordsOf(word) : [];
    return words.flatMap((_, at) => {
      const key = words.slice(at).join(" ");
      const votes = isEmptyWord(key) ? [] : (this.meanings.get(key) ?? []);
      const family = (label: Label): Label => this.cells.lineage.line(label).at(-1) as Label;
      const commonest = mostOf(votes.map(family));
      const agreeing = votes.filter((label) => family(label) === commonest);
      const isAgreed = commonest && agreeing.length >= Math.max(2, votes.length * AGREEMENT);
      return [this.classes.get(key) ?? [], isAgreed ? (mostOf(agreeing) as Label) : []].flat();
    });
  }

  /** The label itself or its nearest subclass, whichever has these members; or the label, if its family has most. */
  private fit(label: Label, used: string[]): Label | undefined {
    const { cells } = this;
    if (isPrimitive(label)) {
      const prototype = label === "string" ? String.prototype : Number.prototype;
      return used.every((name) => name in prototype) && /^(string|number|boolean)$/.test(label) ? label : undefined;
    }
    if (!/^(instance|object) /.test(label)) return undefined;
    const has = (one: Label): boolean => used.every((name) => cells.inherited(one, name));
    if (has(label)) return label;
    const heirs = cells.lineage.descendants(label).filter(has);
    const nearest = cells.lineage.common(heirs);
    if (nearest && has(nearest)) return nearest;
    const found = used.filter((name) => cells.find(label, name)).length;
    return kindOf(label) === "instance" && found * 2 >= used.length ? (nearest ?? label) : undefined;
  }

  /** The one class that has all these members, if they could not as well be those of something else. */
  private recognise(used: string[]): Label | undefined {
    const { cells } = this;
    const isCommon = (name: string): boolean =>
      name in String.prototype || name in Array.prototype || name in Map.prototype;
    const telling = used.filter((name) => !isCommon(name) && /^_|[a-z][A-Z]/.test(name));
    if (!telling.length && used.filter((name) => !isCommon(name)).length < 2) return undefined;
    const rarest = used.map((name) => this.holders.get(name) ?? []).sort((one, other) => one.length - other.length)[0];
    const hosts = rarest.flatMap((label) =>
      cells.lineage.hostsOf(label).length ? cells.lineage.hostsOf(label) : [label],
    );
    const fitting = hosts
      .flatMap((label) => this.fit(label, used) ?? [])
      .filter((label) => used.every((name) => cells.find(label, name)));
    const families = cells.lineage.merged([...new Set(fitting)]);
    return families.length === 1 ? families[0] : undefined;
  }
}

function usedOf(cell: Cell): string[] {
  return [...cell.used].filter((name) => !(name in Object.prototype) && name !== CONTENT && name !== RESULT);
}

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^\p{L}]+/u)
    .filter(Boolean);
}

function mostOf(labels: Label[]): Label | undefined {
  const counts = new Map<Label, number>();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return [...counts].sort((one, other) => other[1] - one[1])[0]?.[0];
}
