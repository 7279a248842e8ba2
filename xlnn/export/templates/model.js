// A neural network trained by xlnn. It needs no library: load it in a page, or with require().
//
//   predict({ "First input": 12.5, "Second input": "a level" })    by name, or
//   predict([12.5, "a level"])                                     in the order of MODEL.inputs
//
// gives a number, an object with one for each of several targets, or the likeliest class. Give null for a gap, and a date
// as "2024-03-01", a Date or Excel's day count. A row that gets no prediction throws an Error that says why.
// probabilities(row) gives an object with each class's probability, by its name.
// assess(row) gives { values, lower, upper, notes } and throws only if a column is absent. The bounds are those of the
// 90% interval, and all three are null for a row without a prediction. A note says if the row is unlike the training rows.
// For classes, the values are their probabilities, in the order of MODEL.classes, and the bounds are null.
"use strict";

const { predict, probabilities, assess, MODEL, reading } = (() => {
  const MODEL = __MODEL__;

  const sigmoid = (z) => 0.5 + 0.5 * Math.tanh(0.5 * z);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const clip = (value, low, high) => Math.min(Math.max(value, low ?? -Infinity), high ?? Infinity);
  const SHAPES = {
    asinh: Math.asinh,
    logistic: sigmoid,
    at_most: (z) => +(z <= 0),
    at_least: (z) => +(z >= 0),
    level: (z) => +(z === 0),
    bit: (z) => Math.floor(z) % 2,
    sine: (z) => Math.sin(2 * Math.PI * (z - Math.floor(z))),
    weekday: (z) => +(Math.floor(z) % 7 === 0),
  };
  const BELLS = {
    bell: (z) => Math.exp(-z),
    cusp: (z) => Math.exp(-Math.sqrt(z)),
    soft_cusp: (z) => (1 + Math.sqrt(z)) * Math.exp(-Math.sqrt(z)),
  };
  const ACTIVATIONS = {
    linear: (zs) => zs,
    sigmoid: (zs) => zs.map(sigmoid),
    tanh: (zs) => zs.map(Math.tanh),
    relu: (zs) => zs.map((z) => Math.max(z, 0)),
    exp: (zs) => zs.map((z) => Math.exp(Math.min(z, MODEL.exp_ceiling))),
    softmax: (zs) => {
      const largest = zs.reduce((a, b) => Math.max(a, b));
      const powers = zs.map((z) => Math.exp(z - largest));
      const total = sum(powers);
      return powers.map((power) => power / total);
    },
  };

  const UNLIKE = "The row is unlike the training rows, so the prediction is less sure.";
  const DAY = 86400000;
  const DAY_ZERO = Date.UTC(1899, 11, 30);
  const ISO_DATE = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?Z?)?$/;
  const ERROR = new RegExp(`^(?:${MODEL.errors})$`, "i");
  const CURRENCY = /[$€£]/;
  const NUMERALS = {
    ".": /^(?:\d*|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:\.\d*)?(?:e[-+]?\d+)?$/,
    ",": /^(?:\d*|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,\d+)?(?:e[-+]?\d+)?$/,
  };
  const levelKey = (text) => text.trim().normalize("NFC").toLowerCase();
  const headingKey = (text) => levelKey(text).replace(/\s+/g, " ");
  const valueKey = (number) => Number(number.toPrecision(15));

  function dayCount(year, month, day, hour, minute, second) {
    const moment = Date.UTC(year, month - 1, day, hour, minute);
    if (new Date(moment).getUTCMonth() !== month - 1 || year < 100 || hour > 23 || minute > 59 || second >= 60) return NaN;
    const days = (moment + 1000 * second - DAY_ZERO) / DAY;
    return days < 61 ? days - 1 : days; // Excel counts a 29 February 1900
  }

  // By the local clock, but new Date("2024-03-01") is midnight in UTC and means that day everywhere.
  function fromDate(date) {
    if (date.getTime() % DAY === 0) return fromText(date.toISOString());
    const seconds = date.getSeconds() + date.getMilliseconds() / 1000;
    return dayCount(date.getFullYear(), date.getMonth() + 1, date.getDate(), date.getHours(), date.getMinutes(), seconds);
  }

  // The value of a numeral with each decimal mark that it could have.
  function readings(text) {
    const plain = text.toLowerCase().replace("−", "-").replace(/\s/g, " ").trim(), bare = plain.replace(CURRENCY, "").trim();
    const [, open, sign, digits, percent, close] = bare.match(/^(\(?)([-+]?) *(.*?) *(%?)(\)?)$/);
    const signs = (bare !== plain) + percent.length;
    if (signs > 1 || (signs && digits.includes("e")) || !plain.includes(digits)) return {};
    const found = {};
    for (const [mark, pattern] of Object.entries(NUMERALS)) {
      if (open.length !== close.length || (open && sign) || !pattern.test(digits)) continue;
      const numeral = mark === "." ? digits.replace(/[, ]/g, "") : digits.replace(/[. ]/g, "").replace(",", ".");
      const value = Number((open ? "-" : sign) + numeral + (percent ? "e-2" : ""));
      if (numeral && !Number.isNaN(value)) found[mark] = value;
    }
    return found;
  }

  // `decimal` settles texts such as 1,234. Without it, they have a point or no reading.
  function fromText(text, decimal) {
    const date = text.match(ISO_DATE);
    if (date) return dayCount(...date.slice(1).map((part) => Number(part ?? 0)));
    const found = readings(text);
    if (!("." in found && "," in found)) return found["."] ?? found[","] ?? NaN;
    return found[decimal ?? (text.includes(",") && !/[$£]/.test(text) ? "" : ".")] ?? NaN;
  }

  // A level is its text, its number, the number that a cell may hold for it, the same for a numeral in text, and
  // whether it may be written in another letter case.
  for (const input of MODEL.inputs) {
    const by = (place, key) => new Map(input.levels.filter((it) => it[place] !== null).map((it) => [key(it[place]), it[1]]));
    input.bySpelling = by(0, String);
    input.byText = new Map(input.levels.filter((it) => it[4]).map(([level, number]) => [levelKey(level), number]));
    input.byValue = by(2, valueKey);
    input.byNumeral = by(3, valueKey);
  }

  // A number, null for a gap, or NaN.
  function readAmount(input, cell, decimal) {
    const text = levelKey(String(cell));
    if (MODEL.gap_words.includes(text)) return null;
    if (MODEL.dashes.includes(text)) return { missing: null, zero: 0, refuse: NaN }[MODEL.dash];
    if (hasOtherCurrency(input, text)) return NaN;
    const value = typeof cell !== "string" ? Number(cell) : text === "true" ? 1 : text === "false" ? 0 : fromText(cell.trim(), decimal);
    return input.gap_codes.includes(value) ? null : value;
  }

  function hasOtherCurrency({ unit }, text) {
    return unit !== "" && CURRENCY.test(text.replace(unit, ""));
  }

  // The level's number, null for a gap, NaN for a level that the table never had, or undefined if that is not sure.
  function readLevel(input, cell, decimal) {
    const text = typeof cell === "boolean" ? String(cell).toUpperCase() : String(cell).trim(), isCode = /^0\d+$/.test(text);
    const value = typeof cell === "number" ? cell : isCode ? NaN : fromText(text, decimal);
    if (input.gap_codes.includes(value)) return null;
    const byValue = typeof cell === "number" ? input.byValue : input.byNumeral;
    const found = input.bySpelling.get(text) ?? input.byText.get(levelKey(text)) ?? byValue.get(valueKey(value));
    if (found !== undefined) return found;
    if (input.takes_gap_words && MODEL.gap_words.includes(levelKey(text))) return null;
    // Among numbers or dates, this may be one of them in a spelling that is not known here.
    return input.doubts_digits && Number.isNaN(value) && !isCode && /\p{Nd}/u.test(text) ? undefined : NaN;
  }

  function inOrder(row) {
    if (Array.isArray(row)) {
      if (row.length === MODEL.inputs.length) return row;
      throw new Error(`The row has ${row.length} values, and the model takes ${MODEL.inputs.length}.`);
    }
    const cells = new Map(Object.entries(row).map(([name, cell]) => [headingKey(name), cell]));
    return MODEL.inputs.map(({ name }) => {
      if (!cells.has(headingKey(name))) throw new Error(`The row has no ${name}. Give null for a gap.`);
      return cells.get(headingKey(name));
    });
  }

  // The filled value or level number, whether it was a gap, and perhaps a note, or a fault that refuses the row.
  function readCell(input, given, decimal) {
    const isCategory = input.kind === "category", cell = given instanceof Date ? fromDate(given) : given;
    const text = cell == null || Number.isNaN(given) ? "" : String(cell).trim(), named = `${input.name} "${text}"`;
    const isGap = text === "" || ERROR.test(text) || input.gap_codes.includes(levelKey(text));
    const value = isGap ? null : (isCategory ? readLevel : readAmount)(input, cell, decimal);
    if (value === null) {
      return { value: input.fill, gap: true, empty: text === "", [MODEL.fills_gaps ? "note" : "fault"]: `${input.name} is missing.` };
    }
    if (value === undefined) return { fault: `${named} is not a plain number, or a date written as 2024-03-01.` };
    if (isCategory) {
      if (value) return { value };
      const unknown = Number.isNaN(value);
      const what = unknown && input.role === "group" ? "a new group" : "a level that no training row has";
      if (unknown && !input.averages_unknown) return { fault: `${named} is ${what}.` };
      return { value: 0, note: `${named} is ${what}, so it is scored as the average level.` };
    }
    if (hasOtherCurrency(input, text)) return { fault: `${named} is not in ${input.unit}, as the training rows were.` };
    if (!(Math.abs(value) <= MODEL.largest)) {
      if (Object.keys(readings(text)).length > 1 && Number.isNaN(value)) return { fault: `${named} could have decimals or thousands.` };
      return { fault: `${named} is not ${input.kind === "date" ? "a date written as 2024-03-01" : "a number"}.` };
    }
    const outside = value < input.low || (value > input.high && input.role !== "time");
    return outside ? { value, note: `${input.name} is outside the training range.` } : { value };
  }

  function readRow(row, decimal) {
    const cells = inOrder(row).map((cell, at) => readCell(MODEL.inputs[at], cell, decimal));
    const all = (key) => cells.map((cell) => cell[key]);
    const faults = all("empty").every(Boolean) ? ["The row is empty."] : all("fault").filter(Boolean);
    return { values: all("value"), gaps: all("gap").map(Boolean), notes: all("note").filter(Boolean), faults };
  }

  function code(values, gaps) {
    const scaled = MODEL.features.map(([input, , center, scale]) => (values[input] - center) / scale);
    const within = (shape) => scaled.filter((_, at) => MODEL.features[at][1] === shape);
    const norms = { unit_l1: sum(within("unit_l1").map(Math.abs)), unit_l2: Math.sqrt(sum(within("unit_l2").map((z) => z * z))) };
    return MODEL.features.map(([input, shape, , , low, high, average], at) => {
      if ((shape === "level" || shape === "bit") && values[input] === 0) return average;
      const z = scaled[at];
      const shaped = shape === "missing" ? +gaps[input] : shape in SHAPES ? SHAPES[shape](z) : z / (norms[shape] || 1);
      return clip(shaped, low, high);
    });
  }

  // These two take nearly all the time, and plain loops are several times as quick as reduce.
  function product(x, weights, count) {
    let total = 0;
    for (let at = 0; at < count; at++) total += x[at] * weights[at];
    return total;
  }

  function distance(x, centre, count) {
    let total = 0;
    for (let at = 0; at < count; at++) total += (x[at] - centre[at]) ** 2;
    return total;
  }

  // A neuron is its incoming weights, then its bias. A radial one is its centre, then its narrowness.
  function through(x, { activation, neurons }) {
    const count = neurons[0].length - 1;
    if (activation in BELLS) {
      return [...neurons.map((neuron) => BELLS[activation](neuron[count] * distance(x, neuron, count))), ...x.slice(count)];
    }
    return ACTIVATIONS[activation](neurons.map((neuron) => product(x, neuron, count) + neuron[count]));
  }

  function run({ share, gate, uses, layers }, coded) {
    const weight = gate === null ? share : share * coded[gate];
    return layers.reduce(through, uses.map((at) => coded[at])).map((value) => weight * value);
  }

  // The predictions are null for a row that gets none.
  function compute(row, decimal) {
    const { values, gaps, notes, faults } = readRow(row, decimal);
    if (faults.length) return { predicted: null, notes: faults };
    const coded = code(values, gaps);
    const shares = MODEL.members.map((member) => run(member, coded));
    const outputs = MODEL.targets.map((_, at) => sum(shares.map((share) => share[at])));
    const linked = ACTIVATIONS[MODEL.link](outputs);
    const unclipped = MODEL.targets.map(({ center, scale }, at) => center + scale * linked[at]);
    if (!unclipped.every(Number.isFinite)) return { predicted: null, notes: ["The row is too far outside the training range."] };
    return { predicted: MODEL.targets.map(({ low, high }, at) => clip(unclipped[at], low, high)), notes, coded, outputs };
  }

  function assess(row, decimal) {
    const { predicted, notes, coded, outputs } = compute(row, decimal);
    const withoutBounds = { values: predicted, lower: null, upper: null, notes };
    if (!predicted || !MODEL.spreads.length) return withoutBounds;
    const sizes = MODEL.spreads.map((spread) => run(spread, [...coded, ...outputs]));
    if (MODEL.spreads.some(({ is_novelty }, number) => is_novelty && sizes[number][0] > MODEL.unlike)) notes.push(UNLIKE);
    if (MODEL.gives_classes) return withoutBounds;
    const reach = (side, at) => MODEL.targets[at].scale * sum(MODEL.spreads.map((spread, number) => spread[side][at] * sizes[number][at]));
    const lower = MODEL.targets.map(({ low }, at) => clip(predicted[at] - reach("below", at), low, null));
    const upper = MODEL.targets.map(({ high }, at) => clip(predicted[at] + reach("above", at), null, high));
    return { values: predicted, lower, upper, notes };
  }

  function valuesOf(row) {
    const { predicted, notes } = compute(row);
    if (!predicted) throw new Error(`No prediction. ${notes.join(" ")}`);
    return predicted;
  }

  const likeliest = (values) => values.indexOf(Math.max(...values));

  function predict(row) {
    const values = valuesOf(row);
    if (MODEL.gives_classes) return MODEL.classes[likeliest(values)].value;
    return values.length === 1 ? values[0] : Object.fromEntries(MODEL.targets.map(({ name }, at) => [name, values[at]]));
  }

  function probabilities(row) {
    if (!MODEL.classes.length) throw new Error(MODEL.no_probability);
    const values = valuesOf(row), each = MODEL.gives_classes ? values : [1 - values[0], values[0]];
    return Object.fromEntries(MODEL.classes.map(({ name }, at) => [name, each[at]]));
  }

  return { predict, probabilities, assess, MODEL, reading: { likeliest, levelKey, headingKey, readings, readCell, UNLIKE } };
})();

if (typeof module !== "undefined") module.exports = { predict, probabilities, assess, MODEL };
