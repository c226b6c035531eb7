// The panel beside the list: how often the model foresees an answer, and what the answers change.

const LATEST = 30;
const ENOUGH_FORESEEN = 0.9;
const FEWEST_SINCE_STATED = 10;

/** What to do next, and whether that is to train. */
function adviceFor({ foreseen, corrections, sinceStated }) {
  const hits = foreseen.filter(Boolean).length;
  if (!foreseen.length) return ["Each question that you answer shows here."];
  if (foreseen.length < LATEST) return [`It takes ${LATEST} questions to tell how it is doing.`];
  if (!corrections) return ["You agree with it so far. Search for a wording that you read differently."];
  if (hits < ENOUGH_FORESEEN * LATEST) {
    return [`It is still learning. Aim for ${Math.ceil(ENOUGH_FORESEEN * LATEST)}.`];
  }
  if (sinceStated < FEWEST_SINCE_STATED) return ["Answer ten more, to check your latest rule."];
  return ["If the changes below look right, train the model.", true];
}

const changeName = ({ before, after }) => `${before} → ${after}`;
const wordingName = ({ wording }) => (wording ? `“${wording}”` : "Other wordings");
const changeId = (change) => `${wordingName(change)}: ${changeName(change)}`;

/** `open` is called with a change that is clicked. */
function showOverview(overview, open) {
  const { answers, corrections, foreseen, changes, read } = overview;
  byId("summary").textContent = answers
    ? `${counted(answers, "answer")} saved, with ${counted(corrections, "correction")}`
    : "No answers yet";

  const marks = Array.from({ length: LATEST }, (_, index) => {
    const className = index >= foreseen.length ? "" : foreseen[index] ? "foreseen" : "missed";
    return element("i", { className });
  });
  byId("outcomes").replaceChildren(...marks);
  const hits = foreseen.filter(Boolean).length;
  byId("foreseen").textContent = foreseen.length ? `${hits} of the last ${foreseen.length}.` : "";
  const [advice, isReady = false] = adviceFor(overview);
  byId("advice").textContent = advice;
  byId("advice").classList.toggle("ready", isReady);

  const changed = changes.reduce((sum, { count }) => sum + count, 0);
  byId("changed").textContent = changed
    ? `${number(changed)} of the ${number(read)} mentions that it has read, besides your answers. Open a group to check it.`
    : "Nothing yet. When you correct the model, other mentions that follow will show here.";
  const buttons = changes.map((change) => {
    const parts = [
      element("b", {}, wordingName(change)),
      element("span", {}, number(change.count)),
      element("small", {}, changeName(change)),
    ];
    return Object.assign(button("change", () => open(change), ...parts), { value: changeId(change) });
  });
  byId("changes").replaceChildren(...buttons);
}
