// Values for the inputs that the user has not entered. They come from PAGE.typical: made-up rows, of which an input's
// `own` sum up the training rows with each of its common levels, or with its lowest and its highest fifth.
// Here a level is its position, and a gap is null.

const [OVERALL] = PAGE.typical;
const hasLevels = ({ kind }) => kind === "category" || kind === "boolean";
const ownRows = (at) => INPUTS[at].own.map((row) => PAGE.typical[row]).filter((row) => row[at] !== null);
const nearerFifth = (at, value) => ownRows(at).at(value < OVERALL[at] ? 0 : -1);
const decimalsOf = (value) => (String(value).split(".")[1] ?? "").length;
const leastBy = (items, size) => items.reduce((best, item) => (size(item) < size(best) ? item : best));

// How far an amount's lowest and highest fifth lie from its middle.
function reachOf(at) {
  const [lowest, highest] = ownRows(at);
  return (highest && (highest[at] - lowest[at]) / 2) || (INPUTS[at].high - INPUTS[at].low) / 2 || 1;
}

// How much one input says about another: about 0 for nothing, and 1 if it settles it.
function bearing(from, on) {
  const rows = ownRows(from).filter((row) => row[on] !== null);
  const change = (row) => (hasLevels(INPUTS[on]) ? +(row[on] !== OVERALL[on]) : Math.abs(row[on] - OVERALL[on]) / reachOf(on));
  return rows.reduce((total, row) => total + change(row), 0) / (rows.length || 1);
}

// Whether the typical rows say what goes with this value.
function isCovered(at, value) {
  const input = INPUTS[at];
  if (value === null) return false;
  if (input.role === "group") return value < 0;
  if (hasLevels(input)) return ownRows(at).some((row) => row[at] === value);
  const fifth = nearerFifth(at, value), isInRange = input.low <= value && (value <= input.high || input.role === "time");
  return Boolean(fifth) && isInRange && (fifth[at] !== OVERALL[at] || value === OVERALL[at]);
}

// From a level's own row, or along the line from the middle of all rows through that of the nearer fifth.
function suggested(from, value, on) {
  if (hasLevels(INPUTS[from])) return ownRows(from).find((row) => row[from] === value)[on];
  const input = INPUTS[on], fifth = nearerFifth(from, value);
  const part = fifth[from] === OVERALL[from] ? 0 : (value - OVERALL[from]) / (fifth[from] - OVERALL[from]);
  if (fifth[on] === null || hasLevels(input) || input.switch) return part > 0.5 ? fifth[on] : OVERALL[on];
  const along = OVERALL[on] + part * (fifth[on] - OVERALL[on]);
  const rounded = input.decimals > 10 ? along : Number(along.toFixed(Math.max(decimalsOf(fifth[on]), decimalsOf(OVERALL[on]))));
  return Math.min(Math.max(rounded, input.low), input.high);
}

// Where a category settles some entered amounts, as a town does its coordinates, the level whose row is nearest to them.
function nearestLevel(at, known, values) {
  const amounts = known.filter((it) => !hasLevels(INPUTS[it]) && bearing(at, it) > 0.75);
  const distance = (row) => Math.hypot(...amounts.map((it) => (row[it] - values[it]) / reachOf(it)));
  return amounts.length ? leastBy(ownRows(at), distance)[at] : null;
}

// A value for every input. Each assumed one follows the input that says most about it. The time is settled first, then
// the levels, and then the amounts, for which an assumed input counts half.
function assume(entered) {
  const values = INPUTS.map(({ start }, at) => (entered.has(at) ? entered.get(at) : start));
  const telling = (isSettled) => [...INPUTS.keys()].filter((at) => isSettled(at) && INPUTS[at].role !== "group" && isCovered(at, values[at]));
  const open = [...INPUTS.keys()].filter((at) => !entered.has(at) && !INPUTS[at].role);
  function following(known, at) {
    if (!known.length) return values[at];
    const from = leastBy(known, (it) => -bearing(it, at) * (entered.has(it) ? 1 : 0.5));
    return suggested(from, values[from], at) ?? values[at];
  }
  const given = telling((at) => !open.includes(at));
  for (const at of open.filter((it) => hasLevels(INPUTS[it]))) values[at] = nearestLevel(at, given, values) ?? following(given, at);
  const settled = telling((at) => !open.includes(at) || hasLevels(INPUTS[at]));
  for (const at of open.filter((it) => !hasLevels(INPUTS[it]))) values[at] = following(settled, at);
  return values;
}
