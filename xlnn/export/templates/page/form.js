// The form for one row. A field is either entered or assumed.

const NEW_GROUP = "(a new one)";
const MOST_CLASSES_SHOWN = 4;

// The cell that stands for a value of assumed.js.
function cellOf(input, value) {
  if (value === null) return "";
  return input.kind === "category" ? input.levels[value]?.[0] ?? (input.role === "group" ? NEW_GROUP : "") : value;
}

// Each kind of control shows a value, and reads one back with the cell to predict from.
function switchControl(input, parent) {
  const box = add(parent, "input", "", { type: "checkbox" });
  box.setAttribute("role", "switch");
  const read = () => ({ value: input.switch[+box.checked], cell: cellOf(input, input.switch[+box.checked]) });
  return { box, read, show: (value) => (box.checked = value === input.switch[1]) };
}

function listControl(input, parent) {
  const box = add(parent, "select"), values = [...input.levels.keys()];
  if (input.role === "group") values.unshift(-1);
  if (MODEL.fills_gaps) values.push(null);
  for (const value of values) add(box, "option", cellOf(input, value) || "(not known)", { value: cellOf(input, value) });
  const read = () => ({ value: values[box.selectedIndex] ?? null, cell: box.value });
  return { box, read, show: (value) => (box.selectedIndex = values.indexOf(value)) };
}

function amountOf(input, cell) {
  const { value, gap, fault } = reading.readCell(input, cell);
  return { value: gap || fault ? null : value, cell };
}

function dateControl(input, parent) {
  const withTime = input.low % 1 !== 0 || input.high % 1 !== 0;
  const box = add(parent, "input", "", { type: withTime ? "datetime-local" : "date", step: 1 });
  // A browser reports a half-typed date as empty, which would pass for a gap.
  const read = () => (box.validity.badInput ? { value: null, fault: "Complete the date." } : amountOf(input, box.value));
  return { box, read, show: (value) => (box.value = dateText(value, withTime)) };
}

// A box for text, since a browser's box for numbers drops the marks and letters that it does not expect.
function numberControl(input, parent) {
  const box = add(parent, "input", "", { type: "text", inputMode: input.low < 0 ? "text" : "decimal", spellcheck: false });
  function read() {
    const mark = markOf(input, [box.value]);
    return mark ? amountOf(input, withOneReading(box.value, mark)) : { value: null, isInDoubt: true };
  }
  function show(value) {
    const text = inFull(Number(value.toPrecision(12)));
    box.value = markOf(input, [text]) ? text : withOneReading(text, user.mark);
  }
  return { box, read, show };
}

function field(input, at) {
  const id = `input-${at + 1}`, frame = add(byId("fields"), "div", "", { className: "field" });
  add(add(frame, "label", "", { htmlFor: id }), "span", input.name);
  const control = input.switch ? switchControl : { category: listControl, date: dateControl }[input.kind] ?? numberControl;
  const made = { input, frame, isEntered: false, ...control(input, add(frame, "div", "", { className: "control" })) };
  const under = add(frame, "div", "", { className: "under" });
  made.hint = add(under, "small", "", { id: `${id}-hint` });
  made.toggle = add(under, "button", "", { className: "link", tabIndex: -1, onclick: () => setEntered(!made.isEntered) });
  made.message = add(frame, "div", "", { id: `${id}-message`, className: "message" });
  made.message.setAttribute("aria-live", "polite");
  made.box.setAttribute("aria-describedby", `${id}-hint ${id}-message`);
  Object.assign(made.box, { id, autocomplete: "off", oninput: () => setEntered(true) });
  // A text box reports a change when it is left, which would redraw its question under the user's click.
  if (made.box.type !== "text") made.box.onchange = made.box.oninput;
  // Keys in a half-typed date raise no input event.
  made.box.onkeyup = () => void (made.box.validity.badInput && setEntered(true));
  made.box.onkeydown = ({ key }) => void ((key === "Enter" || key === "Escape") && setEntered(key === "Enter"));
  function setEntered(isEntered) {
    made.isEntered = isEntered;
    predictOne();
  }
  return made;
}

// Marks the field, and gives whether it stands in the way of a prediction.
function describe(field, { cell, fault, isInDoubt }, mayNotSuit) {
  const { input, box, frame, hint, toggle, message, isEntered } = field;
  const read = fault || isInDoubt ? { fault } : reading.readCell(input, cell), isFaulty = Boolean(read.fault || isInDoubt);
  const state = isEntered ? "" : mayNotSuit ? "Assumed, and may not suit." : "Assumed.";
  const range = input.switch || hasLevels(input) ? "" : `Seen: ${shown(input.low, input)} to ${shown(input.high, input)}`;
  frame.classList.toggle("assumed", !isEntered);
  hint.replaceChildren();
  add(hint, "b", state);
  hint.append(` ${range}`);
  toggle.textContent = isEntered ? "Assume" : "Keep";
  box.setAttribute("aria-invalid", isFaulty);
  message.textContent = read.fault ?? (cell === NEW_GROUP ? "" : read.note) ?? "";
  if (isInDoubt) {
    ask(message, input, box.value, (mark) => {
      box.value = withOneReading(box.value, mark);
      box.focus();
      predictOne();
    });
  }
  return isFaulty;
}

function showNumbers({ values, lower, upper }) {
  TARGETS.forEach((target, at) => {
    const figure = add(byId("result"), "div");
    add(figure, "span", target.is_chance ? `Chance: ${target.name}` : `Predicted ${target.name}`);
    add(figure, "output", values ? shown(values[at], target) : "No prediction").dataset.value = values ? values[at] : "";
    if (lower && !target.is_chance) add(figure, "small", `Likely range (90%): ${shown(lower[at], target)} to ${shown(upper[at], target)}`);
  });
}

function showClasses({ values }) {
  const figure = add(byId("result"), "div");
  add(figure, "span", `Predicted ${PAGE.predicts[0]}`);
  add(figure, "output", values ? MODEL.classes[reading.likeliest(values)].name : "No prediction");
  if (!values) return;
  const chances = add(byId("result"), "div", "", { id: "chances" });
  for (const at of [...values.keys()].sort((a, b) => values[b] - values[a]).slice(0, MOST_CLASSES_SHOWN)) {
    add(chances, "span", MODEL.classes[at].name, { id: `class-${at + 1}` });
    add(chances, "progress", "", { value: values[at] }).setAttribute("aria-labelledby", `class-${at + 1}`);
    add(chances, "span", shown(values[at], TARGETS[at]));
  }
}

function showAnswer(result, notes) {
  byId("result").replaceChildren();
  (MODEL.gives_classes ? showClasses : showNumbers)(result);
  byId("notes").textContent = notes.join(" ");
  // The answer stays in view, and must not cover the field that has the focus.
  document.documentElement.style.scrollPaddingTop = `${byId("answer").offsetHeight + 40}px`;
}

function predictOne() {
  const entered = new Map(fields.flatMap((field, at) => (field.isEntered ? [[at, field.read().value]] : [])));
  const read = assume(entered).map((value, at) => {
    if (entered.has(at)) return fields[at].read();
    fields[at].show(value);
    return { cell: cellOf(INPUTS[at], value) };
  });
  const result = assess(read.map(({ cell }) => cell));
  const names = (places) => listed(places.map((at) => INPUTS[at].name));
  const uncovered = [...entered].filter(([at, value]) => value !== null && !isCovered(at, value)).map(([at]) => at);
  const mayNotSuit = uncovered.length > 0 || (entered.size > 0 && result.notes.includes(reading.UNLIKE));
  const faulty = [...fields.keys()].filter((at) => describe(fields[at], read[at], mayNotSuit));
  if (faulty.length) return showAnswer({}, [`Check ${names(faulty)}.`]);
  const assumed = fields.length - entered.size, notes = result.notes.filter((note) => !note.includes(NEW_GROUP));
  if (assumed && mayNotSuit) {
    const what = uncovered.length ? `this ${names(uncovered)}` : "what you entered";
    notes.unshift(`${counted(assumed, "assumed value")} may not suit ${what}. Enter your own before you rely on this.`);
  } else if (assumed) {
    notes.unshift(`This rests on ${counted(assumed, "assumed value")}.`);
  }
  showAnswer(result, notes);
}

const fields = INPUTS.map(field);
