// Keeps the page fresh, and sends its forms to the API.

/**
 * @typedef {object} Answer An execution, or a refusal.
 * @property {number | null} [execution]
 * @property {string} [reason]
 * @property {{message: string, hint: string | null}[]} [errors]
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const stale = /** @type {HTMLElement} */ (document.querySelector("#stale"));

/**
 * Whether `old` can be turned into `fresh`, and need not make way for it.
 * @param {Node} old
 * @param {Node} fresh
 * @returns {boolean}
 */
function isAlike(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    return old.nodeName === fresh.nodeName;
  }
  const same = (/** @type {string} */ name) => old.getAttribute(name) === fresh.getAttribute(name);
  return old.tagName === fresh.tagName && same("id") && same("action");
}

/**
 * Changes only what differs, so that focus, selections, open details and typed text stay.
 * @param {Node} old
 * @param {Node} fresh
 * @returns {void}
 */
function morph(old, fresh) {
  if (old instanceof HTMLFormElement || old.isEqualNode(fresh)) {
    return;
  }
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value !== null) {
      old.setAttribute(name, value);
    } else if (name !== "open") {
      old.removeAttribute(name);
    }
  }
  const children = [...fresh.childNodes];
  children.forEach((child, index) => {
    const match = [...old.childNodes].slice(index).find((own) => isAlike(own, child));
    while (match && old.childNodes[index] !== match) {
      old.childNodes[index]?.remove();
    }
    if (match) {
      morph(match, child);
    } else {
      old.insertBefore(child, old.childNodes[index] ?? null);
    }
  });
  while (old.childNodes.length > children.length) {
    old.lastChild?.remove();
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(20_000) });
    if (response.status === 401) {
      location.reload();
      return;
    }
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    if (response.status >= 500 || fresh === null) {
      stale.textContent = "The repository does not answer, so this page may be out of date.";
      return;
    }
    morph(main, fresh);
    document.title = page.title;
    stale.textContent = "";
  } catch {
    stale.textContent = "The server does not answer, so this page may be out of date.";
  }
}

/** @returns {Promise<void>} */
async function keepFresh() {
  while (main.dataset.refresh) {
    await new Promise((wake) => setTimeout(wake, 1000 * Number(main.dataset.refresh)));
    if (!document.hidden) {
      await refresh();
    }
  }
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,").pop() ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** What is wrong with a form, which is then not sent. */
class Unfit extends Error {}

/**
 * @param {string} text
 * @returns {[string, string][]}
 */
function pairsIn(text) {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean).map((line) => {
    const at = line.indexOf("=");
    if (at < 1) {
      throw new Unfit(`"${line}" is not name=value.`);
    }
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
}

/**
 * Empty fields are left out.
 * @param {HTMLFormElement} form
 * @returns {Promise<string>}
 */
async function bodyOf(form) {
  /** @type {Record<string, unknown>} */
  const body = {};
  /** @type {[string, string][]} */
  const parameters = [];
  for (const [name, value] of new FormData(form)) {
    if (value instanceof File) {
      body[name] = value.name ? await base64(value) : undefined;
    } else if (value && name.startsWith("parameters.")) {
      parameters.push([name.slice("parameters.".length), value]);
    } else if (name === "lines") {
      parameters.push(...pairsIn(value));
    } else if (value) {
      body[name] = name === "only" ? value.match(/\d+/g)?.map(Number) : value;
    }
  }
  const twice = parameters.find(([name], at) => parameters.findIndex(([it]) => it === name) < at);
  if (twice) {
    throw new Unfit(`Parameter "${twice[0]}" is given twice.`);
  }
  body.parameters = parameters.length > 0 ? Object.fromEntries(parameters) : undefined;
  return JSON.stringify(body);
}

/**
 * @param {Answer} refusal
 * @returns {Node[]}
 */
function explained({ reason, errors, execution }) {
  const lines = errors?.map(({ message, hint }) => (hint ? `${message} (${hint})` : message));
  /** @type {Node[]} */
  const nodes = (lines?.length ? lines : [reason ?? "It failed."]).map((textContent) =>
    Object.assign(document.createElement("p"), { textContent }),
  );
  if (execution) {
    const link = { href: `executions/${execution}`, textContent: `Open execution #${execution}` };
    nodes.push(Object.assign(document.createElement("a"), link));
  }
  return nodes;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} url
 * @returns {Promise<void>}
 */
async function send(form, url) {
  const output = form.querySelector("output");
  output?.replaceChildren();
  form.ariaBusy = "true";
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body: await bodyOf(form) });
    /** @type {Answer} */
    const answer = await response.json();
    if (response.ok) {
      location.assign(new URL(`executions/${answer.execution}`, document.baseURI));
    } else {
      output?.replaceChildren(...explained(answer));
    }
  } catch (error) {
    output?.replaceChildren(
      error instanceof Unfit
        ? error.message
        : `The request got no answer, and may or may not be carried out: ${error}`,
    );
  } finally {
    form.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement && "api" in form.dataset)) {
    return;
  }
  event.preventDefault();
  const question = submitter?.dataset.confirm;
  if (!form.ariaBusy && (!question || confirm(question))) {
    void send(form, submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "");
  }
});

void keepFresh();
