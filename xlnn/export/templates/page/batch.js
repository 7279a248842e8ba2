// The table of predictions for pasted rows. It is always of the text that the box holds now.

const MOST_ROWS_SHOWN = 500;
const BOUNDS = MODEL.spreads.length && !MODEL.gives_classes ? { lower: "Lower 90%", upper: "Upper 90%" } : {};

// A column picks its value from a row's result, and writes it for the page and for the clipboard.
function numberColumn(at, key, title) {
  const target = TARGETS[at];
  const copied = (value) => (target.kind === "date" ? dateText(value, true).replace("T", " ") : inFull(value));
  return { title, key, pick: (result) => result[key][at], show: (value) => shown(value, target), copied };
}

// A spreadsheet would take a pasted 007 for a number, May 1 for a date and =A1 for a formula.
const keptAsText = (text) => (/^\p{L}\D*$/u.test(text) && !/^(true|false)$/i.test(text) ? text : `="${text.replaceAll('"', '""')}"`);

function classColumns() {
  const pick = ({ values }) => reading.likeliest(values), show = (at) => MODEL.classes[at].name;
  function copied(at) {
    const { name, value } = MODEL.classes[at];
    return typeof value === "string" ? keptAsText(name) : name.replace(".", user.mark);
  }
  const chances = MODEL.classes.map(({ name }, at) => numberColumn(at, "values", `Probability: ${name}`));
  return [{ title: `Prediction: ${PAGE.predicts[0]}`, key: "likeliest", pick, show, copied }, ...chances];
}

const COLUMNS = MODEL.gives_classes ? classColumns() : TARGETS.flatMap(({ name }, at) => [
  numberColumn(at, "values", `Prediction: ${name}`),
  ...Object.entries(BOUNDS).map(([key, title]) => numberColumn(at, key, TARGETS.length > 1 ? `${title}: ${name}` : title)),
]);
const TITLES = [...COLUMNS.map(({ title }) => title), "Note"];
const answers = new Map();
const noteOf = ({ values, notes }) => (notes.length ? `${values ? "Note:" : "No prediction."} ${notes.join(" ")}` : "");

function clearMany() {
  for (const id of ["table", "questions", "status"]) byId(id).replaceChildren();
  Object.assign(byId("copied"), { value: "", hidden: true });
}

function showTable(results) {
  const head = add(byId("table"), "tr");
  for (const title of ["Row", ...TITLES]) add(head, "th", title, { scope: "col" });
  results.slice(0, MOST_ROWS_SHOWN).forEach((result, number) => {
    const row = add(byId("table"), "tr");
    add(row, "td", number + 1);
    for (const { key, pick, show } of COLUMNS) {
      const cell = add(row, "td", result.values ? show(pick(result)) : "");
      cell.dataset[key === "values" ? "value" : key] = result.values ? pick(result) : "";
    }
    add(row, "td", noteOf(result));
  });
}

function copiedText(results, headed) {
  const lines = results.map((result) => [...COLUMNS.map(({ pick, copied }) => (result.values ? copied(pick(result)) : "")), noteOf(result)]);
  return [...(headed ? [TITLES] : []), ...lines].map((line) => line.map((cell) => cell.replace(/\s/g, " ")).join("\t")).join("\n");
}

// Gives whether there is something to copy.
function predictMany() {
  const text = byId("rows").value.replace(/\n+$/, "");
  clearMany();
  try {
    if (!text.trim()) throw new Error("Paste some rows first.");
    const { headed, questions, results } = assessAll(text, byId("order").value, answers);
    showTable(results);
    for (const { at, cell } of questions) {
      ask(byId("questions"), INPUTS[at], cell, (mark) => {
        answers.set(at, mark);
        predictMany();
        (byId("questions").querySelector("button") ?? byId("copy")).focus();
      });
    }
    if (questions.length) throw new Error("Answer this first:");
    byId("copied").value = copiedText(results, headed);
    const more = results.length > MOST_ROWS_SHOWN ? ` The first ${MOST_ROWS_SHOWN} are shown, and Copy takes them all.` : "";
    byId("status").textContent = `${shown(results.filter(({ values }) => values).length)} of ${counted(results.length, "row")} predicted.${more}`;
    return true;
  } catch (problem) {
    byId("status").textContent = problem.message;
    return false;
  }
}

async function copy() {
  if (!predictMany()) return byId("status").prepend("Nothing was copied. ");
  try {
    await navigator.clipboard.writeText(byId("copied").value);
    byId("status").append(" Copied: paste the predictions beside your rows.");
  } catch {
    byId("copied").hidden = false;
    byId("copied").select();
    byId("status").append(" The browser did not allow Copy: copy the selected text yourself.");
  }
}
