export class SplitError extends Error {
  /**
   * @param {string} message
   * @param {{ line?: number, cause?: unknown }} [details]
   */
  constructor(message, details = {}) {
    super(details.line ? `line ${details.line}: ${message}` : message, { cause: details.cause });
    this.name = 'SplitError';
    this.line = details.line;
  }
}
