'use strict';

module.exports = function sequence(prefix) {
  let last = 0;
  return function next() {
    last += 1;
    return `${prefix}-${String(last).padStart(4, '0')}`;
  };
};
