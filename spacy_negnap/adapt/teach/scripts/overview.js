// The panel beside the list: how often the model foresees an answer, and what the answers change.

const LATEST = 30;
const FEWEST_QUESTIONS = 80;
const ENOUGH_FORESEEN = 27;
const FEWEST_SINCE_STATED = 10;

const hitsAmong = (outcomes) => outcomes.filter(Boolean).length;

/** What to do next, and whether that is to train. Questions are hard, so some are always missed. */
function adviceFor({ foreseen, corrections, sinceStated }) {
  if (!foreseen.length) return [`Plan on about ${FEWEST_QUESTIONS} questions. Each one shows here.`];
  if (foreseen.length >= LATEST && !corrections) {
    return ["You agree with it so far. Search for a wording that you read differently."];
  }
  if (foreseen.length < FEWEST_QUESTIONS) {
    const more = FEWEST_QUESTIONS - foreseen.length;
    return [`It asks what it finds hardest. Answer about ${more} more.`];
  }
  if (sinceStated < FEWEST_SINCE_STATED) return ["Answer ten more, to check your latest rule."];
  const ready = "If the changes below look right, train the model.";
  const hits = hitsAmong(foreseen.slice(-LATEST));
  const hitsBefore = hitsAmong(foreseen.slice(-2 * LATEST, -LATEST));
  if (hits >= ENOUGH_FORESEEN) return [ready, true];
  if (hits <= hitsBefore) return [`That has stopped rising. ${ready}`, true];
  return [`That is up from ${hitsBefore}, so more answers still help.`];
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

  const latest = foreseen.slice(-LATEST);
  const marks = Array.from({ length: LATEST }, (_, index) => {
    const className = index >= latest.length ? "" : latest[index] ? "foreseen" : "missed";
    return element("i", { className });
  });
  byId("outcomes").replaceChildren(...marks);
  const share = `${hitsAmong(latest)} of the last ${latest.length}.`;
  byId("foreseen").textContent = latest.length ? share : "";
  const [advice, isReady = false] = adviceFor(overview);
  byId("advice").textContent = advice;
  byId("advice").classList.toggle("ready", isReady);

  const changed = changes.reduce((sum, { count }) => sum + count, 0);
  byId("changed").textContent = changed
    ? `Your answers change ${counted(changed, "other mention")} of ${number(read)}. Open a group to check it.`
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
