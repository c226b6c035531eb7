// Small helpers for text and elements.

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
const spaced = (name) => name.replaceAll("_", " ");

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

/** Show a line in the header, or with no text take it away. */
function notify(text, isProblem = false) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
  byId("notice").classList.toggle("problem", isProblem);
}
