import { generateForm } from "./generate.js";
import { api, correctedBadge, count, element, go, note, probability, remember, tickets, title } from "./shared.js";

const CONFIDENT = 0.6;

export function setUpSearch(section, wikis) {
  const form = section.querySelector("form");
  const { title: input, source } = form.elements;
  const status = section.querySelector("[role=status]");
  const results = section.querySelector(".results");
  const ticket = tickets();

  const ask = () => go("search", { ...Object.fromEntries(new FormData(form)), ...wikis.chosenQuery() });
  form.onsubmit = (event) => {
    event.preventDefault();
    ask();
  };
  source.onchange = ask;
  addEventListener("languages", () => section.hidden || ask());
  input.oninput = async () => {
    const typed = input.value;
    const near = await api("titles", { title: typed, source: source.value }, undefined, true).catch(() => []);
    if (typed === input.value) input.list.replaceChildren(...near.map((text) => new Option("", text)));
  };

  const links = (titles) => titles.flatMap((text, at) => [at ? " · " : "", element("a", { href: `#search?${new URLSearchParams({ title: text, source: source.value, ...wikis.chosenQuery() })}` }, title(text))]);

  async function invite(asked, isLatest) {
    const common = await api("titles", asked);
    if (!isLatest()) return;
    status.replaceChildren("Try ", ...links(common));
    if (document.activeElement !== source) input.focus();
  }

  async function answer(asked, isLatest) {
    const reply = await api("lookup", asked).catch((error) => (error.isAbsent ? error : Promise.reject(error)));
    const found = reply instanceof Error ? [] : reply;
    const [pages, without, near] = await Promise.all(["page_titles", "no_counterpart", "titles"].map((path) => (path === "titles" && found.length ? [] : api(path, asked))));
    if (!isLatest()) return;
    const shown = wikis.chosenAmong(wikis.targetsOf(asked.source));
    const byWiki = [...Map.groupBy(found.filter((one) => shown.includes(one.target_language)), (one) => one.target_language).values()];
    byWiki.sort((a, b) => b[0].probability - a[0].probability);
    const sure = byWiki.filter(([best]) => best.probability > CONFIDENT).map(([best]) => best.target_language);
    const refusal = () => [wikis.worded(reply.message.replace(/ Nearest titles: .*/, "")), ...(near.length ? [" Nearest titles: ", ...links(near)] : [])];
    status.replaceChildren(...(found.length ? verdict(asked, found[0], sure.length, shown.length, wikis) : refusal()));
    const pageIn = new Map(pages.filter((page) => shown.includes(page.target_language)).map((page) => [page.target_language, page]));
    results.append(...byWiki.map((ranked) => languageRow(ranked, pageIn.get(ranked[0].target_language), wikis)));
    results.append(...[...pageIn.values()].filter((page) => !found.some((one) => one.target_language === page.target_language)).map((page) => pageTitleRow(page, wikis)));
    const silent = shown.filter((wiki) => ![...found, ...pages].some((one) => one.target_language === wiki));
    results.append(...silent.filter((wiki) => without.includes(wiki)).map((wiki) => element("p", { className: "unanswered" }, `${wikis.name(wiki)}: a speaker says that it has no counterpart.`, correctedBadge())));
    const rest = silent.filter((wiki) => !without.includes(wiki));
    if (rest.length && (found.length || wikis.chosen.length)) results.append(element("p", { className: "unanswered faint" }, `No answer in ${rest.map((wiki) => wikis.name(wiki)).join(", ")}.`));
    const lacking = shown.filter((wiki) => found[0]?.guessed || !sure.includes(wiki));
    if (wikis.hasTranslator && lacking.length) results.prepend(generateForm(asked, lacking, wikis));
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    input.value = query.get("title") ?? "";
    status.textContent = input.value ? "Looking it up…" : "";
    wikis.selectOne(source, "source", wikis.sources, query);
    const asked = { title: input.value, source: source.value };
    remember("search", { ...asked, ...wikis.chosenQuery() });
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

function notes({ level, pattern, corrected, topic, through_hubs: isIndirect }) {
  const made = pattern && element("small", { className: "pattern" }, "Not seen in that wiki: made from the answer to “", title(pattern), "”, with your numbers.");
  return [level > 2 && note(`level ${level}`), topic ? note("by its topic") : isIndirect && note("through hubs"), corrected && correctedBadge(), made].filter(Boolean);
}

function languageRow([best, ...others], page, wikis) {
  const code = wikis.codes[best.target_language];
  const isSure = best.probability > CONFIDENT;
  // A likely runner-up is a synonym. Any other may name something else, and waits in the opened row.
  const synonyms = others.filter((other) => other.probability > CONFIDENT && !other.doubts.length);
  const summary = element(
    "summary",
    { className: isSure ? "" : "doubtful" },
    element("span", { className: "faint" }, wikis.name(best.target_language)),
    element("span", {}, element(isSure && !best.guessed && !best.doubts.length ? "strong" : "span", {}, title(best.target, code)), ...notes(best), isSure ? "" : note("unsure")),
    probability(best.probability),
    element("span", { className: "others" }, ...synonyms.flatMap((other, at) => [at ? " · " : "also ", title(other.target, code)])),
    ...best.doubts.slice(0, 2).map((reason) => element("span", { className: "beside doubt" }, "Doubted: ", element("bdi", {}, reason))),
    page ? element("span", { className: "beside page-title" }, "Its page on the subject is called ", title(page.target, code), note("page title")) : "",
  );
  const row = element("details", {}, summary);
  const query = { title: best.source, source: best.source_language, target: best.target_language };
  let isLoaded = false;
  row.ontoggle = async () => {
    if (!row.open || isLoaded) return;
    const found = await api("explain", query).catch((error) => error);
    isLoaded = !(found instanceof Error);
    while (summary.nextSibling) summary.nextSibling.remove();
    row.append(...(isLoaded ? found.map((evidence) => evidenceRow(evidence, code, wikis)) : [element("p", { className: "evidence" }, found.message)]));
  };
  return row;
}

function pageTitleRow({ target, target_language: wiki }, wikis) {
  const lacks = `${wikis.name(wiki)} has no heading for this. Its page on the subject is called `;
  return element("p", { className: "page-title" }, lacks, title(target, wikis.codes[wiki]), note("page title"));
}

function evidenceRow(evidence, code, wikis) {
  const examples = evidence.examples.flatMap((example, at) => [at ? " and " : ", as in ", title(example.title ?? example.item, "")]);
  const via = evidence.via.flatMap((hub, at) => [at ? " and " : "Met through ", title(hub.title, ""), ` (${wikis.names[hub.wiki] ?? hub.wiki})`]);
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
