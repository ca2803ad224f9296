// The last column holds amounts, so it goes to the right.
export function table(rows, { gap = 2 } = {}) {
  if (rows.length === 0) return '';
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const pad = (cell, column) =>
    column === widths.length - 1 ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);

  return rows.map((row) => row.map(pad).join(' '.repeat(gap))).join('\n');
}
