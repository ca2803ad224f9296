/** Applies insertions and replacements to a text, and maps positions in the result back to it. */

/** Text, and marks that note where a part of it starts. */
export type Piece<Mark> = string | { mark: Mark };

interface Edit<Mark> {
  start: number;
  end: number;
  pieces: Piece<Mark>[];
  isLast?: boolean;
  isName?: boolean;
}

interface Kept {
  at: number;
  from: number;
  length: number;
  /** How long it is in the original, which differs for a part that a name stands for. */
  span: number;
}

export class Edited<Mark> {
  constructor(
    readonly text: string,
    readonly marks: Map<number, Mark[]>,
    private readonly kept: Kept[],
  ) {}

  /** The part of the original that lies in a range of the result. It is empty or reversed for inserted text. */
  original(start: number, end: number): [number, number] {
    const first = this.kept[this.search((part) => part.at + part.length > start)];
    const last = this.kept[this.search((part) => part.at >= end) - 1];
    if (!first || !last) return [0, 0];
    return [
      first.from + Math.max(0, start - first.at),
      last.from + (end - last.at < last.length ? end - last.at : last.span),
    ];
  }

  /** Where a position of the original is in the result, unless it was replaced. */
  position(original: number): number | undefined {
    const part = this.kept[this.search(({ from, span }) => from + span > original)];
    return part && part.from <= original ? part.at + Math.min(original - part.from, part.length - 1) : undefined;
  }

  private search(reached: (part: Kept) => boolean): number {
    let [low, high] = [0, this.kept.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (reached(this.kept[middle])) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

/** Edits at one position apply in the order in which they were made. */
export class Edits<Mark = never> {
  private readonly edits: Edit<Mark>[] = [];

  insert(at: number, ...pieces: Piece<Mark>[]): void {
    this.edits.push({ start: at, end: at, pieces });
  }

  /** Goes before a replacement that starts at the same position, whenever that was made. */
  insertFirst(at: number, ...pieces: Piece<Mark>[]): void {
    const replacement = this.edits.findIndex(({ start, end }) => start === at && end > at);
    this.edits.splice(replacement < 0 ? this.edits.length : replacement, 0, { start: at, end: at, pieces });
  }

  /** Goes after all else that is inserted at the same position, such as the cast that ends a statement. */
  insertLast(at: number, ...pieces: Piece<Mark>[]): void {
    this.edits.push({ start: at, end: at, pieces, isLast: true });
  }

  /** Holds a place for pieces that the caller fills in before `apply`. */
  insertLater(at: number, pieces: Piece<Mark>[]): void {
    this.edits.push({ start: at, end: at, pieces });
  }

  replace(start: number, end: number, ...pieces: Piece<Mark>[]): void {
    this.edits.push({ start, end, pieces });
  }

  /** Puts a name in place of an expression. Unlike other new text, it maps back to what it replaces. */
  rename(start: number, end: number, name: string): void {
    this.edits.push({ start, end, pieces: [name], isLast: true, isName: true });
  }

  apply(original: string): Edited<Mark> {
    const marks = new Map<number, Mark[]>();
    const kept: Kept[] = [];
    let text = "";
    let done = 0;
    const keepUpTo = (end: number): void => {
      if (end <= done) return;
      kept.push({ at: text.length, from: done, length: end - done, span: end - done });
      text += original.slice(done, end);
      done = end;
    };
    const rank = ({ start, isLast }: Edit<Mark>): number => start + (isLast ? 0.5 : 0);
    for (const edit of this.edits.toSorted((one, other) => rank(one) - rank(other))) {
      keepUpTo(edit.start);
      if (edit.isName)
        kept.push({
          at: text.length,
          from: edit.start,
          length: edit.pieces.join("").length,
          span: edit.end - edit.start,
        });
      for (const piece of edit.pieces) {
        if (typeof piece === "string") text += piece;
        else marks.set(text.length, [...(marks.get(text.length) ?? []), piece.mark]);
      }
      done = Math.max(done, edit.end);
    }
    keepUpTo(original.length);
    return new Edited(text, marks, kept);
  }
}
