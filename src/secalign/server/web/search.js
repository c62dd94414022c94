import { generateForm } from "./generate.js";
import { api, correctedBadge, count, element, go, note, probability, tickets, title } from "./shared.js";

const CONFIDENT = 0.6;

export function setUpSearch(section, wikis) {
  const form = section.querySelector("form");
  const { title: input, source } = form.elements;
  const status = section.querySelector("[role=status]");
  const results = section.querySelector(".results");
  const ticket = tickets();
  wikis.fill(source, wikis.sources);

  const ask = () => go("search", { ...Object.fromEntries(new FormData(form)), ...wikis.chosenQuery() });
  form.onsubmit = (event) => {
    event.preventDefault();
    ask();
  };
  source.onchange = ask;
  addEventListener("languages", () => section.hidden || ask());
  input.oninput = async () => {
    const typed = input.value;
    const near = await api("titles", { title: typed, source: source.value }).catch(() => []);
    if (typed === input.value) input.list.replaceChildren(...near.map((text) => new Option("", text)));
  };

  async function invite(asked, isLatest) {
    const common = await api("titles", asked);
    const link = (text) => element("a", { href: `#search?${new URLSearchParams({ ...asked, title: text })}` }, title(text));
    if (!isLatest()) return;
    status.replaceChildren("Try ", ...common.flatMap((text) => [link(text), " · "]).slice(0, -1));
    if (document.activeElement !== source) input.focus();
  }

  async function answer(asked, isLatest) {
    const reply = await api("lookup", asked).catch((error) => (error.status === 404 ? error : Promise.reject(error)));
    const pages = await api("page_titles", asked).catch(() => []);
    if (!isLatest()) return;
    const shown = wikis.chosenAmong(wikis.targetsOf(asked.source));
    const found = reply instanceof Error ? [] : reply;
    const byWiki = [...Map.groupBy(found.filter((one) => shown.includes(one.target_language)), (one) => one.target_language).values()];
    byWiki.sort((a, b) => b[0].probability - a[0].probability);
    const sure = byWiki.filter(([best]) => best.probability > CONFIDENT).map(([best]) => best.target_language);
    status.replaceChildren(...(found.length ? verdict(asked, found[0], sure.length, shown.length, wikis) : [reply.message]));
    results.append(...byWiki.map((ranked) => languageRow(ranked, wikis)));
    results.append(...pages.filter((page) => shown.includes(page.target_language)).map((page) => pageTitleRow(page, wikis)));
    const lacking = shown.filter((wiki) => found[0]?.guessed || !sure.includes(wiki));
    if (wikis.hasTranslator && lacking.length) results.prepend(generateForm(asked, lacking, wikis));
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    status.textContent = "";
    input.value = query.get("title") ?? "";
    wikis.select(source, query.get("source"));
    const asked = { title: input.value, source: source.value };
    await (asked.title ? answer : invite)(asked, isLatest).catch((error) => isLatest() && Promise.reject(error));
  };
}

function verdict(asked, { source: matched, guessed }, sure, all, wikis) {
  const shown = title(matched, wikis.codes[asked.source]);
  const unknown = ["“", title(asked.title), `” is not a known title in ${wikis.name(asked.source)}. Showing “`, title(matched), "” instead."];
  return [
    ...(guessed ? [element("strong", { className: "warning" }, ...unknown)] : matched === asked.title ? [] : ["Matched "]),
    element("strong", {}, shown),
    sure ? `: a confident answer in ${sure} of ${count(all, "wiki")}. ` : `: no confident answer in any of ${count(all, "wiki")}. `,
    `Each number is the model's probability that the answer is right; above ${CONFIDENT} counts as confident. Open a row for its evidence.`,
  ];
}

function notes({ level, pattern, corrected, topic }) {
  return [level > 2 && note(`level ${level}`), pattern && note("like ", title(pattern)), topic && note("by its topic"), corrected && correctedBadge()].filter(Boolean);
}

function languageRow([best, ...others], wikis) {
  const code = wikis.codes[best.target_language];
  const isSure = best.probability > CONFIDENT;
  const summary = element(
    "summary",
    { className: isSure ? "" : "doubtful" },
    element("span", { className: "faint" }, wikis.name(best.target_language)),
    element("span", {}, element(isSure && !best.guessed ? "strong" : "span", {}, title(best.target, code)), ...notes(best), isSure ? "" : note("unsure")),
    probability(best.probability),
    element("span", { className: "others" }, ...others.flatMap((other) => [" · ", title(other.target, code)]).slice(1)),
  );
  const row = element("details", {}, summary);
  const query = { title: best.source, source: best.source_language, target: best.target_language };
  let isLoaded = false;
  row.ontoggle = async () => {
    if (!row.open || isLoaded) return;
    const found = await api("explain", query).catch((error) => error);
    isLoaded = !(found instanceof Error);
    while (summary.nextSibling) summary.nextSibling.remove();
    row.append(...(isLoaded ? found.map((evidence) => evidenceRow(evidence, code)) : [element("p", { className: "evidence" }, found.message)]));
  };
  return row;
}

function pageTitleRow({ target, target_language: wiki }, wikis) {
  const lacks = `${wikis.name(wiki)} has no heading for this. Its page on the subject is called `;
  return element("p", { className: "page-title" }, lacks, title(target, wikis.codes[wiki]), note("page title"));
}

function evidenceRow(evidence, code) {
  const examples = evidence.examples.flatMap((example, at) => [at ? " and " : ", as in ", title(example.title ?? example.item, "")]);
  const via = evidence.via.flatMap((hub, at) => [at ? " and " : "Met through ", title(hub.title, ""), ` (${hub.wiki})`]);
  const drivers = Object.entries(evidence.drivers)
    .filter(([, odds]) => Math.abs(odds) >= 0.2)
    .sort((a, b) => b[1] - a[1])
    .map(([name, odds]) =>
      element("span", { className: odds < 0 ? "driver against" : "driver" }, `${odds < 0 ? "−" : "+"}${Math.abs(odds).toFixed(1)} ${name}`),
    );
  return element(
    "div",
    { className: "evidence" },
    element("div", {}, element("strong", {}, title(evidence.alignment.target, code)), ...notes(evidence.alignment), probability(evidence.alignment.probability)),
    element(
      "div",
      {},
      `Together in shared articles: ${evidence.co_occurrences}`,
      ...examples,
      element("div", { className: "via" }, ...via),
      ...evidence.doubts.map((reason) => element("div", { className: "doubt" }, "Doubted: ", element("bdi", {}, reason))),
      element("div", { className: "faint" }, `Link overlap ${evidence.link_overlap.toFixed(2)} · title similarity ${evidence.similarity.toFixed(2)}`),
    ),
    element("div", {}, element("div", { className: "faint" }, "What drove the score, in log-odds"), ...drivers),
  );
}
