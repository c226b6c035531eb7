// Small helpers for text and elements. This is the first script of every page.
//
// A page's scripts are joined into one module (see assembly.py), so they have no imports and share
// their top-level names. The "global" comments at the top of a script list each name that the
// script takes from another, and the file that defines the name.
// A type in a comment is a class, or a @typedef in the script that makes such objects.

/**
 * Find an element of the page.
 * @param {string} id - The element's id in layout.html or page.html.
 */
function byId(id) {
  return document.getElementById(id);
}

/**
 * Read a JSON value that Python put in the page.
 * @param {string} name - The value's key in the `data` of `write_page`.
 */
function embedded(name) {
  return JSON.parse(byId(name).textContent);
}

/**
 * Write a number with thousands separators, as in "1,200".
 * @param {number} count - A whole number.
 */
function formatNumber(count) {
  return count.toLocaleString("en");
}

/**
 * Write a count with its noun, as in "1 note" or "1,200 notes".
 * @param {number} count - A whole number.
 * @param {string} noun - The singular of a noun whose plural ends in an added "s".
 */
function counted(count, noun) {
  const ending = count === 1 ? "" : "s";
  return `${formatNumber(count)} ${noun}${ending}`;
}

/**
 * Put a text's first letter in upper case.
 * @param {string} text - A text that is not empty.
 */
function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

/**
 * Replace underscores with spaces.
 * @param {string} name - An identifier, such as "other_sense".
 */
function spaced(name) {
  return name.replaceAll("_", " ");
}

/**
 * Make an element.
 * @param {string} tag - The tag name, such as "p".
 * @param {Object} properties - DOM properties to set, such as `className`.
 * @param {...(Node|string)} children - The content. A string becomes text, never markup.
 */
function element(tag, properties, ...children) {
  const created = document.createElement(tag);
  Object.assign(created, properties);
  created.append(...children);
  return created;
}

/**
 * Make a button that does not submit a form.
 * @param {string} className - CSS classes, or "".
 * @param {Function} onclick - Called when the button is pressed.
 * @param {...(Node|string)} children - The button's content.
 */
function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

/**
 * Show a notice in the header, in place of the last one.
 * @param {string} text - The notice, or "" to show none.
 * @param {boolean} [isProblem] - Whether to colour the notice as a warning.
 */
function notify(text, isProblem = false) {
  const notice = byId("notice");
  notice.textContent = text;
  notice.hidden = !text;
  notice.classList.toggle("problem", isProblem);
}
