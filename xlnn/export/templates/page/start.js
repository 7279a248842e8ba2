// What the page says of the model, and what its controls do.

function howWell(target) {
  const { name, tested, is_chance, kind, decimals } = target;
  if (!tested) return [];
  const start = `Tried on ${counted(tested.rows, "row")} that it had not seen, `, gain = 1 - tested.rmse / tested.deviation;
  const error = kind === "date" ? `${shown(tested.rmse, { decimals })} days` : shown(tested.rmse, target);
  const against = gain > 0.03
    ? `${Math.min(99, Math.round(100 * gain))}% closer than guessing the average.`
    : "no better than guessing the average, so do not rely on it.";
  if (is_chance) return [`${start}its chance for ${name} was ${against}`];
  return [`${start}it typically missed ${name} by ${error}.`, `That is ${against}`, `Its likely range held the true value ${Math.round(100 * tested.coverage)} times in 100.`];
}

function introduce() {
  const targets = listed(TARGETS.map(({ name }) => name));
  const learned = PAGE.rows ? ` It learned from ${counted(PAGE.rows, "row")} of data.` : "";
  document.title = byId("title").textContent = `Predict ${targets}`;
  byId("about").textContent = `This page predicts ${targets} from the ${counted(INPUTS.length, "value")} below.${learned}`;
  byId("quality").textContent = TARGETS.flatMap(howWell).join(" ") || "How well it predicts was not recorded. Ask whoever made this page.";
}

function refresh() {
  introduce();
  predictOne();
  if (byId("rows").value.trim()) predictMany();
  else clearMany();
}

byId("mark").value = user.mark;
byId("order-label").hidden = !INPUTS.some(({ kind }) => kind === "date");
byId("mark").onchange = () => {
  Object.assign(user, { mark: byId("mark").value, hasChosen: true });
  answers.clear();
  refresh();
};
byId("again").onclick = () => {
  for (const field of fields) field.isEntered = false;
  predictOne();
};
byId("rows").oninput = () => {
  answers.clear();
  clearMany();
};
byId("order").onchange = refresh;
byId("predict").onclick = () => void predictMany();
byId("copy").onclick = copy;
// Also after Back, when a browser may have put other text in the boxes.
window.onpageshow = refresh;
refresh();
