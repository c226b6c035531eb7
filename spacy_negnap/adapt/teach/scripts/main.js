// The page: which list is shown, and what follows an answer.

// The panel is brought up to date once answers have paused for this long.
const OVERVIEW_MILLISECONDS = 400;

const { offered, folder, notices } = embedded("teaching");
const run = new Run(embedded("settings"));
const view = { ...run.view(), shown: offered, accepted: offered };
const store = new Map();
const decisions = new Decisions(store);
const saver = new Saver(folder);
const list = new RowList();
const training = new TrainingPanel(() => saver.finish());

/** What is on show: its `id`, its `mentions`, their `view`, and a `name` and `task` for the user. */
let listing = { id: null, mentions: [] };
/** The listing that each mention came in, to which Undo goes back. */
const listingOf = new WeakMap();
/** The keys of the mentions whose answers are newer here than in the list that is on its way. */
const changedSinceCall = new Set();
let latestLoad = 0;
let isLoading = false;
let overviewTimer;

const HOW_TO_ANSWER =
  run.attributes.length > 1
    ? "Switch any label that is wrong for the marked words, then accept."
    : "Say which is right for the marked words.";

function showQuestions(passOver = false) {
  return load("/questions", { pass_over: passOver }, ({ keys }) => ({
    id: "questions",
    name: keys.length ? "Is the model right?" : "There are no more questions.",
    task: keys.length ? `${HOW_TO_ANSWER} The next ten follow from your answers.` : "Train the model.",
  }));
}

function showAnswers() {
  return load("/answers", {}, ({ keys }) => ({
    id: "answers",
    name: keys.length ? `Your ${counted(keys.length, "answer")}.` : "You have no answers yet.",
    task: keys.length ? "You can change or clear any of them." : "",
  }));
}

function showFound(typed) {
  const wording = typed.trim().replace(/^["“'‘](.+)["”'’]$/, "$1");
  if (!wording) return showQuestions();
  return load("/search", { wording }, ({ found, isCut }) => ({
    id: "search",
    wording,
    name: `${isCut ? "At least " : ""}${counted(found, "mention")} in sentences with “${wording}”.`,
    task: found
      ? "To state a rule, correct five or so. Accept a few to which it does not apply."
      : "Only sentences that hold a mention are searched. Try fewer words.",
  }));
}

function showChange(change) {
  return load("/mentions", { keys: change.keys }, () => ({
    id: changeId(change),
    wording: change.phrase,
    name: `${changeId(change)}.`,
    task: "This is how your answers would have these labelled. Correct any that should not change.",
  }));
}

/** Show the mentions of a reply once every answer is saved. `describe` makes their listing of it. */
async function load(path, fields, describe) {
  const thisLoad = ++latestLoad;
  clearTimeout(overviewTimer);
  setLoading(true);
  try {
    await saver.finish();
    changedSinceCall.clear();
    const reply = await call(path, fields);
    if (thisLoad !== latestLoad) return;
    const byKey = new Map(mentionsOf(reply.notes).map((mention) => [mention.key, mention]));
    const next = { ...describe(reply), mentions: reply.keys.map((key) => byKey.get(key)) };
    for (const mention of next.mentions) {
      listingOf.set(mention, next);
      if (changedSinceCall.has(mention.key)) continue;
      if (reply.answers[mention.key]) store.set(mention.key, reply.answers[mention.key]);
      else store.delete(mention.key);
    }
    show(next);
    refreshOverview(true);
  } catch (error) {
    notify(error.message, true);
  } finally {
    if (thisLoad === latestLoad) setLoading(false);
  }
}

function setLoading(loading) {
  isLoading = loading;
  byId("mentions").setAttribute("aria-busy", loading);
}

function show(next) {
  listing = next;
  const { id, mentions, wording, name, task } = listing;
  const itsView = { ...view, wording: wording && wordingPattern(wording, id !== "search") };
  const makeRow = (mention) => new TaughtRow(mention, run, decisions, itsView, saver);
  const firstOpen = mentions.findIndex((mention) => !decisions.isComplete(mention, view));
  list.show(mentions, makeRow, Math.max(0, firstOpen));
  byId("list-name").textContent = name;
  byId("list-task").textContent = task;
  byId("search").value = id === "search" ? wording : "";
  byId("go-on").textContent = id === "questions" ? "Next ten questions" : "Back to the questions";
  byId("go-on").hidden = id === "questions" && !mentions.length;
  markListing();
  scrollTo(0, 0);
  list.reveal();
}

function markListing() {
  byId("show-questions").setAttribute("aria-pressed", listing.id === "questions");
  byId("show-answers").setAttribute("aria-pressed", listing.id === "answers");
  for (const change of byId("changes").children) {
    change.setAttribute("aria-pressed", change.value === listing.id);
  }
}

/** With `readMore` it is fuller but slower, so it must not be in the way of the next questions. */
async function refreshOverview(readMore) {
  try {
    const overview = await call("/overview", { read_more: readMore });
    showOverview(overview, showChange);
    training.hasAnswers = overview.answers > 0;
    markListing();
  } catch (error) {
    if (!saver.problem) notify(error.message, true);
  }
}

/** After Undo or Redo, show the mentions that it changed, whichever list they were in. */
function returnTo(mentions) {
  for (const mention of mentions) {
    // A list that is on its way would hide them again.
    latestLoad++;
    setLoading(false);
    if (!list.goTo(mention)) {
      show(listingOf.get(mention));
      list.goTo(mention);
    }
  }
}

function updateUndo() {
  byId("undo").disabled = !decisions.canUndo;
  byId("redo").disabled = !decisions.canRedo;
}

decisions.addEventListener("change", ({ detail: changed }) => {
  if (!changed.length) return;
  for (const mention of changed) {
    changedSinceCall.add(mention.key);
    saver.add(mention.key, decisions.answers(mention));
  }
  list.update();
  updateUndo();
});

saver.addEventListener("change", () => {
  list.update();
  byId("unsaved").hidden = !saver.problem;
  const count = counted(saver.count, "answer");
  byId("unsaved").textContent = `${count} not saved yet. ${saver.problem} This page keeps trying.`;
  if (saver.count || isLoading) return;
  clearTimeout(overviewTimer);
  const isAnswered = (mention) => decisions.isComplete(mention, view);
  const isAsking = listing.id === "questions";
  if (isAsking && listing.mentions.every(isAnswered)) showQuestions();
  else overviewTimer = setTimeout(() => refreshOverview(!isAsking), OVERVIEW_MILLISECONDS);
});

listenToKeys({
  run,
  list,
  undo: () => returnTo(decisions.undo()),
  redo: () => returnTo(decisions.redo()),
});
byId("show-questions").addEventListener("click", () => showQuestions());
byId("show-answers").addEventListener("click", showAnswers);
byId("go-on").addEventListener("click", () => showQuestions(listing.id === "questions"));
byId("searching").addEventListener("submit", (event) => {
  event.preventDefault();
  showFound(byId("search").value);
});
// The shared keys take Enter to leave the box, so that the form is never sent by it.
byId("search").addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) showFound(byId("search").value);
});

showHelp(run, view);
updateUndo();
notify(notices.join(" "));
showQuestions();
