import { api, count, element, go, note, outside, remember, tickets, title } from "./shared.js";

const STATES = { present: "there", missing: "to add", unsure: "may be there" };

export function setUpOutline(section, wikis) {
  const [form, status, results, skeleton] = ["form", "[role=status]", ".results", ".skeleton"].map((selector) => section.querySelector(selector));
  const [text, copy, copied] = ["textarea", "button", "span"].map((selector) => skeleton.querySelector(selector));
  const { article, target } = form.elements;
  const ticket = tickets();
  const chosen = () => ({ ...(article.value && { article: article.value }), target: target.value, ...wikis.chosenQuery() });

  form.onsubmit = (event) => {
    event.preventDefault();
    go("outline", chosen());
  };
  target.onchange = () => go("outline", chosen());
  addEventListener("languages", () => section.hidden || go("outline", chosen()));

  // Only a secure address has the clipboard.
  copy.onclick = async () => {
    text.select();
    const isCopied = await navigator.clipboard?.writeText(text.value).then(() => true, () => false);
    copied.textContent = isCopied ? "Copied." : "It is selected: copy it with Ctrl+C.";
  };

  function row(found, one) {
    const links = one.read_in.flatMap((place, at) => [at ? " · " : "", outside(place.url, `${wikis.names[place.wiki] ?? place.wiki}: `, title(place.heading, wikis.codes[place.wiki]))]);
    const name = element(one.state === "present" ? "span" : "strong", {}, title(one.title, wikis.codes[found.target_language]));
    const made = element("li", { className: one.state }, element("span", {}, name, found.article ? note(STATES[one.state]) : ""), element("span", { className: "faint" }, one.wikis ? `${one.wikis} of ${count(found.wikis, "wiki")}` : ""), element("span", {}, ...links));
    made.style.setProperty("--depth", Math.max(one.level - 2, 0));
    return made;
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    [skeleton.hidden, copied.textContent, article.value] = [true, "", query.get("article") ?? ""];
    status.textContent = "Name an article, and the other wikis' articles on it vote on its sections.";
    wikis.selectOne(target, "target", Object.keys(wikis.codes), query);
    remember("outline", chosen());
    if (!article.value) return;
    const found = await api("outline", { article: article.value, target: target.value, languages: wikis.readLanguages(target.value) }).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) throw found;
    const name = wikis.name(found.target_language);
    const there = found.article ? [wikis.link(found.target_language, found.article, "", title(found.article)), ` is in ${name}. Only its headings were read.`] : [`${name} has no article on ${found.item} yet.`];
    status.replaceChildren(...there, found.wikis ? "" : " No other wiki's article has a heading, so none can vote.");
    results.replaceChildren(...found.sections.map((one) => row(found, one)));
    if (found.untitled.length) {
      const links = found.untitled.flatMap((place, at) => [at ? ", " : "", outside(place.url, title(place.heading, wikis.codes[place.wiki]))]);
      status.append(` Most other wikis also have these, but no ${name} title is sure: `, ...links, ".");
    }
    [skeleton.hidden, text.value] = [!found.sections.length, found.wikitext];
  };
}
