// Numbers and counts, written as the command line writes them.

export const count = (number) => number.toLocaleString("en");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Only nothing is 0% and only everything is 100%. */
export function percent(share, decimals = 1) {
  const least = 10 ** -decimals;
  if (share > 0 && 100 * share < least) return `<${least.toFixed(decimals)}%`;
  if (share < 1 && 100 * share > 100 - least) return `>${(100 - least).toFixed(decimals)}%`;
  return `${(100 * share).toFixed(decimals)}%`;
}

export function fixed(number, decimals = 3, signDisplay = "negative") {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return number.toLocaleString("en", { ...digits, signDisplay }).replace("-", "−");
}

/** Pointers come as decimal strings, since they may be too large for a float. */
export function score(value) {
  if (typeof value === "string") return value.replace(/^\d+/, (whole) => count(BigInt(whole)));
  if (Math.abs(value) >= 1e15) return value.toExponential(3);
  return Number.isInteger(value) ? count(value) : fixed(value);
}

/** An object from JSON as a Map, where an outcome may be called `constructor`. */
export const keyed = (object) => new Map(Object.entries(object ?? {}));
