// Children that are strings become text nodes, so a title is never read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const title = (text, lang) => element("bdi", { lang }, text);

export const generatedMark = () => element("span", { className: "generated" }, "generated");

export function probability(value) {
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--share", `${100 * value}%`);
  return element("span", { className: "probability" }, bar, value.toFixed(2));
}

export async function api(path, query = {}, body = undefined) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const options = body ? { ...post, body: JSON.stringify(body) } : {};
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, options);
  const answer = await reply.json().catch(() => ({}));
  if (reply.ok) return answer;
  throw new Error(typeof answer.detail === "string" ? answer.detail : `The server answered ${reply.status}.`);
}

const languages = new Intl.DisplayNames(["en"], { type: "language", fallback: "none" });

export function languageName(code) {
  try {
    const name = languages.of(code);
    return name ? `${name} (${code})` : code;
  } catch {
    return code; // some wikis' codes are not language tags
  }
}

export function fillWikis(select, wikis, codes) {
  const before = select.value;
  const options = [...new Set(wikis)].map((wiki) => new Option(languageName(codes[wiki]), wiki));
  select.replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
  select.value = [before, "enwiki", options[0]?.value].find((wiki) => wikis.includes(wiki)) ?? "";
}
