// Starts the teaching page: loads each list of mentions, and reacts to each answer.
// This is the page's last script.

/* global byId, counted, embedded, notify -- from review/scripts/words.js */
/* global wordingPattern -- from review/scripts/wording.js */
/* global MentionSettings, mentionsOf -- from review/scripts/mentions.js */
/* global Decisions -- from review/scripts/decisions.js */
/* global RowList -- from review/scripts/list.js */
/* global listenToKeys -- from review/scripts/keys.js */
/* global showHelp -- from review/scripts/help.js */
/* global callServer -- from server.js */
/* global Saver -- from saving.js */
/* global TaughtRow -- from taught_row.js */
/* global changeName, showOverview -- from overview.js */
/* global TrainingPanel -- from training.js */

/**
 * A list of mentions, and the words that introduce it.
 * @typedef {Object} Listing
 * @property {string} id - "questions", "answers", "search" or the name of a change.
 * @property {Mention[]} mentions - The mentions, in order.
 * @property {string} name - A sentence that says what is listed.
 * @property {string} task - What the user is asked to do.
 * @property {string} [wording] - Words to mark in the rows.
 */

// The overview is refreshed once the user has not answered for this long.
const OVERVIEW_MILLISECONDS = 400;

const { offered, folder, notices } = embedded("teaching");
const settings = new MentionSettings(embedded("settings"));
const view = { ...settings.view(), shown: offered, accepted: offered };
const store = new Map();
const decisions = new Decisions(store);
const saver = new Saver(folder);
const list = new RowList();
const training = new TrainingPanel(saver);

/** @type {Listing} The listing that is shown. */
let listing = { id: null, mentions: [] };
// Undo and Redo go back to the listing that a mention came in.
const listingByMention = new WeakMap();
// The keys of the mentions that were answered after the latest listing was requested. The page's
// answers for these mentions are newer than the answers in the reply.
const answeredSinceRequest = new Set();
// Each request for a listing gets the next number, and only the latest request's reply is shown.
let latestRequest = 0;
let isLoading = false;
let overviewTimer;

/** List the open questions. With `skip`, leave them unanswered and list new ones. */
function showQuestions({ skip = false } = {}) {
  loadListing("/questions", { skip }, (reply) => {
    if (reply.keys.length === 0) {
      return { id: "questions", name: "There are no more questions.", task: "Train the model." };
    }
    const howToAnswer =
      settings.attributes.length > 1
        ? "Switch any label that is wrong for the marked words, then accept."
        : "Say which is right for the marked words.";
    const task = `${howToAnswer} The next ten follow from your answers.`;
    return { id: "questions", name: "Is the model right?", task };
  });
}

function showAnswers() {
  loadListing("/answers", {}, (reply) => {
    if (reply.keys.length === 0) {
      return { id: "answers", name: "You have no answers yet.", task: "" };
    }
    const name = `Your ${counted(reply.keys.length, "answer")}.`;
    return { id: "answers", name, task: "You can change or clear any of them." };
  });
}

/** List the mentions whose sentences have the wording in the search box. */
function showSearchResults() {
  const typed = byId("search").value.trim();
  // Quotation marks around the wording are not a part of it.
  const wording = typed.replace(/^["“'‘](.+)["”'’]$/, "$1");
  if (!wording) {
    showQuestions();
    return;
  }
  loadListing("/search", { wording }, (reply) => {
    let name = `${counted(reply.found, "mention")} in sentences with “${wording}”.`;
    if (reply.isCut) name = `At least ${name}`;
    const task =
      reply.found > 0
        ? "To state a rule, correct five or so. Accept a few to which it does not apply."
        : "Only sentences that hold a mention are searched. Try fewer words.";
    return { id: "search", wording, name, task };
  });
}

function showChangedMentions(change) {
  loadListing("/mentions", { keys: change.keys }, () => ({
    id: changeName(change),
    wording: change.phrase,
    name: `${changeName(change)}.`,
    task: "This is how your answers would have these labelled. Correct any that should not change.",
  }));
}

/**
 * Wait until every answer is saved, then ask the server for mentions and list them.
 * @param {string} path - The server's action.
 * @param {Object} fields - The action's arguments.
 * @param {(reply: Object) => Object} describe - Gives all of the Listing except its mentions.
 */
async function loadListing(path, fields, describe) {
  latestRequest++;
  const thisRequest = latestRequest;
  clearTimeout(overviewTimer);
  setLoading(true);
  try {
    await saver.flush();
    answeredSinceRequest.clear();
    const reply = await callServer(path, fields);
    if (thisRequest !== latestRequest) return;

    const loaded = { ...describe(reply), mentions: listedMentions(reply) };
    for (const mention of loaded.mentions) listingByMention.set(mention, loaded);
    takeSavedAnswers(reply);
    showListing(loaded);
    refreshOverview({ readMore: true });
  } catch (error) {
    notify(error.message, true);
  } finally {
    if (thisRequest === latestRequest) setLoading(false);
  }
}

/** The mentions of a reply, in the order of the reply's keys. */
function listedMentions(reply) {
  const byKey = new Map(mentionsOf(reply.notes).map((mention) => [mention.key, mention]));
  return reply.keys.map((key) => byKey.get(key));
}

/** Make the page's answers agree with a reply's, except where the page's are newer. */
function takeSavedAnswers(reply) {
  for (const key of reply.keys) {
    if (answeredSinceRequest.has(key)) continue;
    if (reply.answers[key]) {
      store.set(key, reply.answers[key]);
    } else {
      store.delete(key);
    }
  }
}

function setLoading(loading) {
  isLoading = loading;
  byId("mentions").setAttribute("aria-busy", loading);
}

function isAnswered(mention) {
  return decisions.isComplete(mention, view);
}

function showListing(newListing) {
  listing = newListing;
  const { mentions, wording } = listing;
  const isQuestions = listing.id === "questions";
  const isSearch = listing.id === "search";

  const rowView = { ...view };
  if (wording) {
    const wholeWords = !isSearch;
    rowView.wording = wordingPattern(wording, wholeWords);
  }
  const makeRow = (mention) => new TaughtRow(mention, settings, decisions, rowView, saver);
  const firstOpen = mentions.findIndex((mention) => !isAnswered(mention));
  list.show(mentions, makeRow, Math.max(0, firstOpen));

  byId("list-name").textContent = listing.name;
  byId("list-task").textContent = listing.task;
  byId("search").value = isSearch ? wording : "";
  byId("go-on").textContent = isQuestions ? "Next ten questions" : "Back to the questions";
  byId("go-on").hidden = isQuestions && mentions.length === 0;
  markListingButton();
  scrollTo(0, 0);
  list.reveal();
}

/** Make the button of the listing that is shown look pressed. */
function markListingButton() {
  byId("show-questions").setAttribute("aria-pressed", listing.id === "questions");
  byId("show-answers").setAttribute("aria-pressed", listing.id === "answers");
  for (const opener of byId("changes").children) {
    opener.setAttribute("aria-pressed", opener.value === listing.id);
  }
}

/**
 * With `readMore`, the server looks for changes in more mentions. That is slower, so it is not for
 * times when the user is about to need the next questions.
 */
async function refreshOverview({ readMore }) {
  try {
    const overview = await callServer("/overview", { read_more: readMore });
    showOverview(overview, showChangedMentions);
    training.hasAnswers = overview.answers > 0;
    markListingButton();
  } catch (error) {
    if (!saver.problem) notify(error.message, true);
  }
}

/** Show the `mentions` that an undo or a redo has changed, whichever listing they came in. */
function showUndoneOrRedone(mentions) {
  for (const mention of mentions) {
    // Drop any listing that is still loading, since it would hide the mention again.
    latestRequest++;
    setLoading(false);
    const isListed = list.goTo(mention);
    if (!isListed) {
      showListing(listingByMention.get(mention));
      list.goTo(mention);
    }
  }
}

function updateUndoButtons() {
  byId("undo").disabled = !decisions.canUndo;
  byId("redo").disabled = !decisions.canRedo;
}

function saveAnswers(mentions) {
  if (mentions.length === 0) return;
  for (const mention of mentions) {
    answeredSinceRequest.add(mention.key);
    saver.add(mention.key, decisions.answers(mention));
  }
  list.update();
  updateUndoButtons();
}

function showSavingStatus() {
  list.update();
  const count = counted(saver.unsavedCount, "answer");
  byId("unsaved").textContent = `${count} not saved yet. ${saver.problem} This page keeps trying.`;
  byId("unsaved").hidden = !saver.problem;
}

/** Once every answer is saved, list the next questions if they are due, or refresh the overview. */
function continueAfterSaving() {
  if (saver.unsavedCount > 0 || isLoading) return;
  clearTimeout(overviewTimer);
  const isQuestions = listing.id === "questions";
  if (isQuestions && listing.mentions.every(isAnswered)) {
    showQuestions();
  } else {
    const refresh = () => refreshOverview({ readMore: !isQuestions });
    overviewTimer = setTimeout(refresh, OVERVIEW_MILLISECONDS);
  }
}

decisions.addEventListener("change", (event) => saveAnswers(event.detail));
saver.addEventListener("change", () => {
  showSavingStatus();
  continueAfterSaving();
});
listenToKeys({
  settings,
  list,
  undo: () => showUndoneOrRedone(decisions.undo()),
  redo: () => showUndoneOrRedone(decisions.redo()),
});
byId("show-questions").addEventListener("click", () => showQuestions());
byId("show-answers").addEventListener("click", showAnswers);
byId("go-on").addEventListener("click", () => {
  showQuestions({ skip: listing.id === "questions" });
});
byId("searching").addEventListener("submit", (event) => {
  event.preventDefault();
  showSearchResults();
});
// keys.js uses Enter to leave the search box, so Enter never submits the form.
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) showSearchResults();
});

showHelp(settings, view);
updateUndoButtons();
notify(notices.join(" "));
showQuestions();
