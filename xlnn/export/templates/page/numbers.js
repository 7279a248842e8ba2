// Numbers as the user writes and reads them. Headings and levels reach the page as textContent alone, so they stay text.

const INPUTS = MODEL.inputs.map((input, at) => ({ ...input, ...PAGE.inputs[at] }));
const TARGETS = MODEL.targets.map((target, at) => ({ ...target, ...PAGE.targets[at] }));
const user = { mark: (1.5).toLocaleString().includes(",") ? "," : ".", hasChosen: false };
const byId = (id) => document.getElementById(id);
const otherMark = (mark) => (mark === "." ? "," : ".");
const listed = (names) => new Intl.ListFormat("en-GB").format(names);
const counted = (count, noun) => `${shown(count)} ${noun}${count === 1 ? "" : "s"}`;

function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function dateText(days, withTime) {
  const moment = new Date(Date.UTC(1899, 11, 30) + 1000 * Math.round(86400 * (days < 60 ? days + 1 : days)));
  return Number.isNaN(moment.getTime()) ? String(days) : moment.toISOString().slice(0, withTime ? 19 : 10);
}

// Every value of a column gets the same number of decimals.
function shown(value, { kind, decimals = 0, unit, is_year, is_chance } = {}) {
  if (kind === "date") return dateText(value, decimals > 1).replace("T", " ");
  const digits = is_chance ? 1 : decimals > 10 ? 3 : decimals;
  const text = value.toLocaleString(user.mark === "." ? "en-US" : "de-DE", {
    style: is_chance ? "percent" : "decimal",
    notation: decimals > 10 && !is_chance ? "scientific" : "standard",
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    useGrouping: !is_year,
  }).replace(/^-(?=[0.,]+$)/, "");
  if (!unit) return text;
  return user.mark === "." && unit.length === 1 ? text.replace(/^-?/, (sign) => sign + unit) : `${text}\u00a0${unit}`;
}

const inFull = (value) => String(value).replace(".", user.mark);

// Such as 46.986, which is 46986 to some people.
function hasTwoReadings(text) {
  return new Set(Object.values(reading.readings(text))).size > 1;
}

// Without its thousands mark, or with a fourth decimal.
function withOneReading(text, mark) {
  if (!hasTwoReadings(text)) return text;
  return text.includes(mark) ? text.replace(/[.,]\d{3}/, "$&0") : text.replace(otherMark(mark), "");
}

const marksOf = (text) => Object.keys(reading.readings(text)).join("");

// The one decimal mark that the texts prove, if there is one.
function provedMark(texts) {
  const proved = new Set(texts.map(marksOf));
  return proved.has(".") === proved.has(",") ? undefined : proved.has(".") ? "." : ",";
}

// 0 far from the training range, 1 for a fraction among whole numbers, and otherwise 2.
function likelihood({ low, high, is_whole }, value) {
  const least = low > 0 ? low / 3 : 3 * low, most = high < 0 ? high / 3 : 3 * high;
  return value < least || value > most ? 0 : is_whole && value % 1 ? 1 : 2;
}

// The decimal mark of one input's texts, or undefined if the user must be asked. Other inputs may prove one `elsewhere`.
function markOf(input, texts, elsewhere) {
  const doubtful = texts.filter(hasTwoReadings), proved = provedMark(texts);
  if (proved && texts.filter((text) => marksOf(text) === proved).length >= doubtful.length) return proved;
  const mark = proved ?? (user.hasChosen ? user.mark : elsewhere ?? user.mark);
  const isBacked = mark === user.mark && (user.hasChosen || mark === elsewhere);
  const isClear = (text) => {
    const [own, other] = [mark, otherMark(mark)].map((it) => likelihood(input, reading.readings(text)[it]));
    return own > other || (own === other && (isBacked || own === 0));
  };
  return doubtful.every(isClear) ? mark : undefined;
}

// Offers both readings of the text, and hands the chosen one's decimal mark to `answer`.
function ask(parent, { name }, text, answer) {
  const question = add(parent, "div", `Which ${name} does ${text.trim()} mean? `, { className: "question" });
  for (const [mark, value] of Object.entries(reading.readings(text))) {
    const words = text.includes(mark) ? `About ${Math.round(10 * value) / 10}`.replace(".", user.mark) : inFull(value);
    add(question, "button", words, { onclick: () => answer(mark) }).dataset.mark = mark;
  }
}
