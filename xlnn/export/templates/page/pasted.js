// Pasted text, read as rows and predicted.

// Cells as Excel copies them, or as a CSV file has them.
function parse(text, separator, most = Infinity) {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\n]*))(${separator}|\\n|$)`, "y");
  const rows = [[]];
  for (let match; (match = cell.exec(text)); ) {
    rows.at(-1).push(match[2] ?? match[1].replaceAll('""', '"'));
    if (!match[3] || (match[3] === "\n" && rows.length >= most)) break;
    if (match[3] === "\n") rows.push([]);
  }
  return rows;
}

// Where each input is, and whether the first row says so. A level of the input at its own place is not a heading.
function columnsOf(first) {
  const keys = first.map(reading.headingKey), names = MODEL.inputs.map(({ name }) => reading.headingKey(name));
  const inOrder = keys.length === names.length;
  const isData = (at) => inOrder && (MODEL.inputs[at].byText.has(reading.levelKey(first[at])) || /^\d+$/.test(keys[at]));
  const headed = keys.some((key, at) => names.includes(key) && !isData(at)) || (keys.length > 1 && names.every((name) => keys.includes(name)));
  if (!headed && inOrder) return { headed, places: names.map((_, at) => at) };
  if (!headed) throw new Error(`The rows have ${keys.length} columns and no heading row, and the model takes ${names.length}. Include the headings, or give the inputs in the order of the form.`);
  const places = names.map((name, at) => {
    if (!keys.includes(name)) throw new Error(`The heading row has no ${MODEL.inputs[at].name}, which the model needs.`);
    if (keys.indexOf(name) !== keys.lastIndexOf(name)) throw new Error(`The heading row has ${MODEL.inputs[at].name} twice. Remove one.`);
    return keys.indexOf(name);
  });
  return { headed, places };
}

// One that gives a heading row, else one that gives the model's columns, else the one that gives the most.
function separatorOf(text) {
  const merit = (separator) => {
    const [first] = parse(text, separator, 1);
    try {
      return 1 + columnsOf(first).headed;
    } catch {
      return -1 / first.length;
    }
  };
  return ["\t", ";", ","].reduce((best, separator) => (merit(separator) > merit(best) ? separator : best));
}

// Dates as Excel shows them, such as 27/5/2024, rewritten as 2024-05-27. The dates themselves may prove the order.
function rewriteDates(rows, chosenOrder) {
  const pattern = /^\s*(\d\d?)[./-](\d\d?)[./-](\d{4})(?: +(\d\d?)(:\d\d(?::\d\d)?))?\s*$/;
  const found = rows.flatMap((row) => row.map((cell, at) => ({ row, at, parts: MODEL.inputs[at].kind === "date" && cell.match(pattern) })));
  const dates = found.filter(({ parts }) => parts);
  const [dayFirst, monthFirst] = [1, 2].map((place) => dates.some(({ parts }) => parts[place] > 12));
  const order = chosenOrder || (dayFirst === monthFirst ? "" : dayFirst ? "day" : "month");
  if (dates.length && !order) throw new Error("The dates could be day first or month first. Choose which.");
  for (const { row, at, parts: [, first, second, year, hour, clock] } of dates) {
    const [day, month] = (order === "day" ? [first, second] : [second, first]).map((part) => part.padStart(2, "0"));
    row[at] = `${year}-${month}-${day}${hour ? ` ${hour.padStart(2, "0")}${clock}` : ""}`;
  }
}

// A stray quote pairs up with a later one, and makes one cell of the rows between them.
function checkQuotes(rows, separator) {
  const holdsRows = (cell) => cell.includes("\n") && cell.split(separator).length >= rows[0].length;
  const at = rows.findIndex((row) => row.some(holdsRows));
  if (at >= 0) throw new Error(`A quotation mark in line ${at + 1} joins several rows into one cell. Remove it.`);
}

// `answers` has the decimal mark of each column that was asked about. A question is a column and one of its cells.
function assessAll(text, order, answers) {
  const separator = separatorOf(text), all = parse(text, separator), { headed, places } = columnsOf(all[0]);
  checkQuotes(all, separator);
  const rows = all.slice(+headed).map((row) => places.map((at) => row[at] ?? ""));
  rewriteDates(rows, order);
  const isAmount = (at) => MODEL.inputs[at].kind === "number";
  const elsewhere = provedMark(rows.flatMap((row) => row.filter((_, at) => isAmount(at))));
  const questions = [];
  INPUTS.forEach((input, at) => {
    if (!isAmount(at)) return;
    const cells = rows.map((row) => row[at]), mark = answers.get(at) ?? markOf(input, cells, elsewhere);
    if (!mark) questions.push({ at, cell: cells.find(hasTwoReadings) });
    else for (const row of rows) row[at] = withOneReading(row[at], mark);
  });
  const results = rows.map((row, number) => {
    const cells = all[number + +headed], open = questions.find(({ at }) => hasTwoReadings(row[at]));
    const refused = (why) => ({ values: null, notes: [why] });
    if (cells.length !== all[0].length && cells.join("").trim()) return refused(`The row has ${cells.length} cells, and the first row has ${all[0].length}.`);
    if (open) return refused(`${INPUTS[open.at].name} "${row[open.at].trim()}" could have decimals or thousands.`);
    return assess(row, elsewhere ?? user.mark);
  });
  return { headed, questions, results };
}
