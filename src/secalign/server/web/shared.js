// Children that are strings become text nodes, so a title is never read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const title = (text, lang = "") => element("bdi", { lang }, text);

export const generatedBadge = () => element("span", { className: "generated" }, "generated");

export function probability(value) {
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", `${100 * value}%`);
  return element("span", { className: "probability" }, bar, value.toFixed(2));
}

let waits = 0;

function wait(more) {
  waits += more;
  document.querySelector("main").ariaBusy = waits > 0;
}

// A body is sent as JSON, unless it is a file. A quiet request shows no wait.
export async function api(path, query = {}, body = undefined, isQuiet = false) {
  const type = body instanceof Blob ? "application/octet-stream" : "application/json";
  const options = body ? { method: "POST", headers: { "Content-Type": type }, body: body instanceof Blob ? body : JSON.stringify(body) } : {};
  wait(isQuiet ? 0 : 1);
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, options)
    .catch(() => Promise.reject(new Error("The server can't be reached. Try again.")))
    .finally(() => wait(isQuiet ? 0 : -1));
  const answer = await reply.json().catch(() => undefined);
  if (reply.ok && answer !== undefined) return answer;
  throw Object.assign(new Error(failure(reply, answer?.detail)), { isAbsent: reply.status === 404 && typeof answer?.detail === "string" });
}

function failure(reply, detail) {
  if (reply.status === 401 || reply.redirected) return "You are no longer logged in. Reload the page.";
  if (typeof detail === "string") return detail;
  if (Array.isArray(detail)) return detail.map(({ loc, msg }) => `Check the ${`${loc.at(-1)}`.replaceAll("_", " ")}: ${msg.replace(/^(String|Input)/, "it")}.`).join(" ");
  return "The server failed to answer. Try again, or tell whoever runs it.";
}

export const note = (...text) => element("span", { className: "note" }, ...text);

export const correctedBadge = () => element("span", { className: "note corrected" }, "corrected");

export const warning = (text) => element("p", { className: "warning" }, text);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Going to the address that is already shown fires no event, but must ask again.
export function go(view, query) {
  const before = location.hash;
  location.hash = `${view}?${new URLSearchParams(query)}`;
  if (location.hash === before) dispatchEvent(new Event("hashchange"));
}

// Puts a view's state in the address without showing the view anew.
export function remember(view, query) {
  history.replaceState(null, "", `#${view}?${new URLSearchParams(query)}`);
}

// Gives a ticket for each request. Only the latest ticket is valid, so a slow answer is dropped.
export function tickets() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}

export function stored(key, fallback) {
  try {
    return JSON.parse(localStorage.getItem(`secalign.${key}`)) ?? fallback;
  } catch {
    return fallback;
  }
}

export const store = (key, value) => localStorage.setItem(`secalign.${key}`, JSON.stringify(value));

export const outside = (href, ...text) => element("a", { href, target: "_blank", rel: "noopener", onclick: openOutsideFrame }, ...text);

// Airflow's frame may open no tab, but the page around it, which has the same origin, may.
function openOutsideFrame(event) {
  if (!frameElement || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { href, target, rel } = event.currentTarget;
  Object.assign(frameElement.ownerDocument.createElement("a"), { href, target, rel }).click();
}
