// Calls the server that `negnap teach` runs. routes.py lists the paths.

/** The secret in the page's address, which the server asks of every request. */
const TOKEN = new URLSearchParams(location.search).get("token");

/**
 * Send a request to the server.
 * @param {string} path - The action, such as "/questions".
 * @param {Object} [fields] - The action's arguments. They go in the body, never in the address.
 * @returns {Promise<Object>} The reply.
 * @throws {Error} Its message is a sentence for the user.
 */
async function callServer(path, fields = {}) {
  let response;
  let text;
  try {
    const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
    response = await fetch(path, { method: "POST", headers, body: JSON.stringify(fields) });
    text = await response.text();
  } catch {
    throw new Error("`negnap teach` does not reply. Run it again, and open its new address.");
  }
  if (!response.ok) throw new Error(text);
  return JSON.parse(text);
}
