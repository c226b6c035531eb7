// Calls to `negnap teach`. What they say goes in the body, and never in an address.

const TOKEN = new URLSearchParams(location.search).get("token");

/** The server's reply. An error's message is a sentence for the user. */
async function call(path, fields = {}) {
  let response, text;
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

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
