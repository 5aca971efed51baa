// Times as a writer types and reads them.

/** Seconds from `75`, `1:15` or `1:15.5`. It is NaN for anything else. @param {string} text */
export function parseTime(text) {
  const match = text.trim().match(/^(?:(?:(\d+):)?(\d+):(?=[0-5]?\d(?!\d)))?(\d*[.,]?\d+)\s*s?$/i);
  if (!match) return NaN;
  const [hours, minutes, seconds] = match
    .slice(1)
    .map((part = "0") => Number(part.replace(",", ".")));
  return 3600 * hours + 60 * minutes + seconds;
}

/** Such as `1:15` or `1:15.5`. @param {number} seconds */
export function formatTime(seconds) {
  const tenths = Math.round(10 * seconds);
  const rest = (tenths % 600) / 10;
  return `${Math.floor(tenths / 600)}:${rest < 10 ? "0" : ""}${rest}`;
}
