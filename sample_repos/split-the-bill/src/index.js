export { Group } from './group.js';
export { SplitError } from './errors.js';
export { Rates } from './core/rates.js';
export { parseExpenses } from './io/parse.js';
export { formatSpending, formatTransfers } from './io/report.js';
export { loadGroup, saveGroup } from './io/storage.js';
