// The panel beside the list: how often the model foresees an answer, and what the answers change.
// An answer is foreseen if it agrees with the labels that the page proposed for the question.

/* global button, byId, counted, element, formatNumber -- from review/scripts/words.js */

// How many of the latest questions the panel shows and counts. page.css has a column for each.
const RECENT_QUESTIONS = 30;
// The panel advises training only after this many questions.
const MIN_QUESTIONS = 80;
// The model is ready once it foresees this many of the recent answers. Questions are hard mentions,
// so the model always misses some.
const ENOUGH_FORESEEN = 27;
// The user states a rule by correcting a mention outside the questions. This many questions must
// follow, to check the rule.
const MIN_QUESTIONS_SINCE_RULE = 10;

/**
 * The server's reply to "/overview".
 * @typedef {Object} Overview
 * @property {number} answers - How many mentions have an answer.
 * @property {number} corrections - How many of the answers contradict the starting model.
 * @property {boolean[]} foreseen - Whether each question's answer was foreseen, oldest first.
 * @property {number} sinceStated - How many questions were answered since the latest rule.
 * @property {number} read - How many mentions were checked for changes.
 * @property {Change[]} changes - What the answers change in other mentions.
 */

/**
 * A group of mentions whose labels the answers change in the same way.
 * @typedef {Object} Change
 * @property {string} before - The starting model's labels, in words.
 * @property {string} after - The new labels, in words.
 * @property {string|null} wording - The wording that the mentions share, for display.
 * @property {string|null} phrase - The words of that wording, to mark in the rows.
 * @property {number} count - How many mentions the group has.
 * @property {string[]} keys - The keys of the mentions to list.
 */

function countForeseen(outcomes) {
  return outcomes.filter((isForeseen) => isForeseen).length;
}

/** The `text` that says what to do next, with `isReady` if the next thing is to train. */
function adviceFor({ foreseen, corrections, sinceStated }) {
  if (foreseen.length === 0) {
    return { text: `Plan on about ${MIN_QUESTIONS} questions. Each one shows here.` };
  }
  if (foreseen.length >= RECENT_QUESTIONS && corrections === 0) {
    return { text: "You agree with it so far. Search for a wording that you read differently." };
  }
  if (foreseen.length < MIN_QUESTIONS) {
    const remaining = MIN_QUESTIONS - foreseen.length;
    return { text: `It asks what it finds hardest. Answer about ${remaining} more.` };
  }
  if (sinceStated < MIN_QUESTIONS_SINCE_RULE) {
    return { text: "Answer ten more, to check your latest rule." };
  }

  const readyText = "If the changes below look right, train the model.";
  const recentCount = countForeseen(foreseen.slice(-RECENT_QUESTIONS));
  const earlierCount = countForeseen(foreseen.slice(-2 * RECENT_QUESTIONS, -RECENT_QUESTIONS));
  if (recentCount >= ENOUGH_FORESEEN) {
    return { text: readyText, isReady: true };
  }
  if (recentCount <= earlierCount) {
    return { text: `That has stopped rising. ${readyText}`, isReady: true };
  }
  return { text: `That is up from ${earlierCount}, so more answers still help.` };
}

function changeWording(change) {
  return change.wording ? `“${change.wording}”` : "Other wordings";
}

function changeDirection(change) {
  return `${change.before} → ${change.after}`;
}

/**
 * Name a change by its wording and direction. The name also serves as the change's id.
 * @param {Change} change - One of an overview's changes.
 */
function changeName(change) {
  return `${changeWording(change)}: ${changeDirection(change)}`;
}

/**
 * Fill in the panel, and the count of answers in the header.
 * @param {Overview} overview - The server's reply.
 * @param {(change: Change) => void} openChange - Called with a change when its button is pressed.
 */
function showOverview(overview, openChange) {
  const { answers, corrections } = overview;
  const saved = `${counted(answers, "answer")} saved, with ${counted(corrections, "correction")}`;
  byId("summary").textContent = answers > 0 ? saved : "No answers yet";

  showOutcomes(overview.foreseen.slice(-RECENT_QUESTIONS));
  const { text, isReady = false } = adviceFor(overview);
  byId("advice").textContent = text;
  byId("advice").classList.toggle("ready", isReady);

  showChanges(overview, openChange);
}

/** Draw a mark for each recent question, and blank marks for questions that are still to come. */
function showOutcomes(outcomes) {
  const classNames = outcomes.map((isForeseen) => (isForeseen ? "foreseen" : "missed"));
  while (classNames.length < RECENT_QUESTIONS) classNames.push("");
  byId("outcomes").replaceChildren(...classNames.map((className) => element("i", { className })));
  const share = `${countForeseen(outcomes)} of the last ${outcomes.length}.`;
  byId("foreseen").textContent = outcomes.length > 0 ? share : "";
}

function showChanges({ changes, read }, openChange) {
  const changedCount = changes.reduce((total, change) => total + change.count, 0);
  if (changedCount > 0) {
    const share = `${counted(changedCount, "other mention")} of ${formatNumber(read)}`;
    byId("changed").textContent = `Your answers change ${share}. Open a group to check it.`;
  } else {
    byId("changed").textContent =
      "Nothing yet. When you correct the model, other mentions that follow will show here.";
  }
  byId("changes").replaceChildren(...changes.map((change) => changeButton(change, openChange)));
}

function changeButton(change, openChange) {
  const opener = button(
    "change",
    () => openChange(change),
    element("b", {}, changeWording(change)),
    element("span", {}, formatNumber(change.count)),
    element("small", {}, changeDirection(change)),
  );
  // main.js finds the button of the change that is listed by this value.
  opener.value = changeName(change);
  return opener;
}
