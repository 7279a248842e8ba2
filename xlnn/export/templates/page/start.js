// What the page says of the model, and what its controls do.

const said = (words) => words.map((part) => (typeof part === "string" ? part : shown(part.value, part))).join("");

function introduce() {
  const targets = listed(PAGE.predicts);
  const learned = PAGE.rows ? ` It learned from ${counted(PAGE.rows, "row")} of data.` : "";
  document.title = byId("title").textContent = `Predict ${targets}`;
  byId("about").textContent = `This page predicts ${targets} from the ${counted(INPUTS.length, "value")} below.${learned}`;
  byId("quality").textContent = PAGE.quality.map(said).join(" ");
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
