"use strict";

const PAGE_SIZE = 50;
const CONTEXT_BEFORE = 140;
const CONTEXT_AFTER = 80;
const CONTEXT_LINES = 2;
const STATUS_NAMES = { open: "Not reviewed", confirmed: "Confirmed", corrected: "Corrected" };

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

const { notes, key } = JSON.parse(byId("data").textContent);
const mentions = notes.flatMap((note) => {
  // Offsets count code points, and JavaScript's strings count UTF-16 units.
  const characters = /[\ud800-\udbff]/.test(note.text) ? Array.from(note.text) : null;
  const slice = (start, end) =>
    characters ? characters.slice(start, end).join("") : note.text.slice(start, end);
  const length = (characters ?? note.text).length;
  return note.spans.map((span) => ({ note, span, slice, length, text: slice(span.start, span.end) }));
});
mentions.forEach((mention, index) => (mention.index = index));
const labels = [...new Set(mentions.map(({ span }) => span.label))].sort();

// Decisions outlive a reload. The browser stores positions and labels, never text.
const storageKey = `negnap-review-${key}`;
const decisions = new Map(storedDecisions());
let hasUndownloaded = false;
let shown = mentions;
let page = 0;

function storedDecisions() {
  try {
    return JSON.parse(localStorage.getItem(storageKey)) ?? [];
  } catch {
    return [];
  }
}

function decide(mention, negated) {
  if (negated === null) decisions.delete(mention.index);
  else decisions.set(mention.index, negated);
  hasUndownloaded = decisions.size > 0;
  try {
    localStorage.setItem(storageKey, JSON.stringify([...decisions]));
  } catch {
    // Storage can be switched off. Leaving the page then still asks first.
  }
  showSummary();
}

function statusOf(mention) {
  if (!decisions.has(mention.index)) return "open";
  return decisions.get(mention.index) === mention.span.negated ? "confirmed" : "corrected";
}

function applyFilters() {
  const [result, label, status] = ["result", "label", "status"].map((id) => byId(id).value);
  const lowest = Number(byId("lowest").value || 0);
  const highest = Number(byId("highest").value || 1);
  const search = byId("search").value.trim().toLowerCase();
  shown = mentions.filter((mention) => {
    const { span, note, text } = mention;
    return (
      (!result || String(span.negated) === result) &&
      (!label || span.label === label) &&
      (!status || statusOf(mention) === status) &&
      span.score >= lowest &&
      span.score <= highest &&
      (!search || [text, note.id, span.cue?.text ?? ""].some((s) => s.toLowerCase().includes(search)))
    );
  });
  if (byId("order").value === "doubt") {
    shown.sort((a, b) => Math.abs(a.span.score - 0.5) - Math.abs(b.span.score - 0.5));
  }
  showPage(0);
}

/** The stretch of a note to show: the mention, its cue, and whole words on each side. */
function windowOf({ span, slice, length }) {
  const first = Math.min(span.start, span.cue?.start ?? span.start);
  const last = Math.max(span.end, span.cue?.end ?? span.end);
  const left = Math.max(0, Math.min(first, span.start - CONTEXT_BEFORE));
  const right = Math.min(length, Math.max(last, span.end + CONTEXT_AFTER));
  let before = slice(left, first);
  let after = slice(last, right);
  if (left > 0) before = before.replace(/^\S*\s/, "");
  if (right < length) after = after.replace(/\s\S*$/, "");
  before = before.split("\n").slice(-CONTEXT_LINES).join("\n").trimStart();
  after = after.split("\n")[0].trimEnd();
  return [first - Array.from(before).length, last + Array.from(after).length];
}

function showContext(element, mention, [from, to]) {
  const { span, slice, length } = mention;
  const edges = [from, to, span.start, span.end, ...(span.cue ? [span.cue.start, span.cue.end] : [])];
  const cuts = [...new Set(edges)].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, i) => {
    const covers = (range) => range && range.start <= cuts[i] && end <= range.end;
    const piece = document.createElement(covers(span) ? "mark" : "span");
    if (covers(span.cue)) piece.className = "cue";
    piece.textContent = slice(cuts[i], end);
    return piece;
  });
  element.replaceChildren(from > 0 ? "… " : "", ...pieces, to < length ? "\u00a0…" : "");
}

function itemFor(mention) {
  const { note, span } = mention;
  const item = byId("mention").content.firstElementChild.cloneNode(true);
  const part = (name) => item.querySelector(`.${name}`);
  const choices = [...part("choices").children];
  const showDecision = () => {
    const status = statusOf(mention);
    item.className = `${span.negated ? "negated" : "present"} ${status}`;
    part("status").textContent = STATUS_NAMES[status];
    for (const button of choices) {
      button.setAttribute("aria-pressed", String(decisions.get(mention.index)) === button.value);
    }
  };
  item.choose = (agrees) => {
    decide(mention, agrees === span.negated);
    showDecision();
  };
  for (const button of choices) {
    button.addEventListener("click", () => {
      // A second click takes the decision back.
      const negated = button.value === "true";
      decide(mention, decisions.get(mention.index) === negated ? null : negated);
      showDecision();
    });
  }
  part("expand").addEventListener("click", ({ target }) => {
    const whole = target.getAttribute("aria-expanded") === "false";
    target.setAttribute("aria-expanded", whole);
    target.textContent = whole ? "Less" : "Whole note";
    showContext(part("context"), mention, whole ? [0, mention.length] : windowOf(mention));
    part("context").scrollTop = item.querySelector("mark").offsetTop - 120;
  });
  part("note-id").textContent = `Note ${note.id}`;
  part("label").textContent = labels.length > 1 ? span.label : "";
  part("cue-text").textContent = span.cue ? `Cue: ${span.cue.text}` : "";
  part("result").textContent = span.negated ? "Negated" : "Not negated";
  part("score").textContent = `Score ${span.score.toFixed(3)}`;
  showContext(part("context"), mention, windowOf(mention));
  showDecision();
  return item;
}

function showPage(wanted) {
  page = wanted;
  const first = page * PAGE_SIZE;
  const visible = shown.slice(first, first + PAGE_SIZE);
  byId("mentions").replaceChildren(...visible.map(itemFor));
  byId("position").textContent = visible.length
    ? `${number(first + 1)} to ${number(first + visible.length)} of ${number(shown.length)}`
    : "No mentions match.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= shown.length;
  window.scrollTo(0, 0);
  showSummary();
}

function showSummary() {
  const corrected = [...decisions.keys()].filter((i) => statusOf(mentions[i]) === "corrected");
  const filtered = shown.length < mentions.length ? `, ${number(shown.length)} shown` : "";
  byId("summary").textContent =
    `${counted(mentions.length, "mention")} in ${counted(notes.length, "note")}${filtered}. ` +
    `${number(decisions.size)} reviewed, ${number(corrected.length)} corrected.`;
  byId("download-reviewed").disabled = decisions.size === 0;
}

function download(name, lines) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Only what a person decided: the model's own labels would score as right by definition. */
function downloadReviewed() {
  const rows = new Map();
  for (const { note, span, index } of mentions.filter(({ index }) => decisions.has(index))) {
    if (!rows.has(note)) rows.set(note, { id: note.id, text: note.text, spans: [] });
    const { start, end, label } = span;
    rows.get(note).spans.push({ start, end, label, negated: decisions.get(index) });
  }
  download("reviewed.jsonl", [...rows.values()].map((row) => `${JSON.stringify(row)}\n`));
  hasUndownloaded = false;
}

function csvCell(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value ?? "";
  const text = /^([\t\r]|\s*[=+\-@])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function downloadTable() {
  const lines = mentions.map((mention) => {
    const { note, span, text, index } = mention;
    const negated = decisions.get(index) ?? span.negated;
    const cue = negated ? span.cue : null;
    const review = statusOf(mention) === "open" ? null : statusOf(mention);
    const cells = [note.id, span.start, span.end, text, span.label, negated, span.score];
    return [...cells, cue?.text, cue?.start, cue?.end, review].map(csvCell).join(",");
  });
  const header = "note_id,start,end,text,label,negated,score,cue,cue_start,cue_end,review";
  download("reviewed.csv", [header, ...lines].map((line) => `${line}\r\n`));
}

function move(from, step) {
  const list = byId("mentions");
  const neighbour = step > 0 ? from?.nextElementSibling : from?.previousElementSibling;
  if (!from) list.firstElementChild?.focus();
  else if (neighbour) neighbour.focus();
  else if (!byId(step > 0 ? "next" : "previous").disabled) {
    showPage(page + step);
    (step > 0 ? list.firstElementChild : list.lastElementChild).focus();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("#filters")) return;
  const item = event.target.closest("li");
  if (item && (event.key === "a" || event.key === "x")) item.choose(event.key === "a");
  if (["j", "a", "x"].includes(event.key)) move(item, 1);
  if (event.key === "k") move(item, -1);
});
window.addEventListener("beforeunload", (event) => hasUndownloaded && event.preventDefault());
byId("filters").addEventListener("input", applyFilters);
byId("previous").addEventListener("click", () => showPage(page - 1));
byId("next").addEventListener("click", () => showPage(page + 1));
byId("download-reviewed").addEventListener("click", downloadReviewed);
byId("download-table").addEventListener("click", downloadTable);
for (const label of labels) byId("label").add(new Option(label, label));
applyFilters();
