const DAY = 24 * 60 * 60 * 1000;

export function dueAfter(days, now = Date.now()) {
  return now + days * DAY;
}

export function describeDue(due, now = Date.now()) {
  const days = Math.ceil((due - now) / DAY);
  if (days < 0) return "overdue";
  return days === 1 ? "due tomorrow" : `due in ${days} days`;
}
