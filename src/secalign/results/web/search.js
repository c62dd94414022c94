import { generateForm } from "./generate.js";
import { api, element, fillWikis, languageName, probability, title } from "./shared.js";

const CONFIDENT = 0.6;

export function setUpSearch(section, { pairs, language_codes: codes, has_translator: hasTranslator }) {
  const form = section.querySelector("form");
  const { title: input, source } = form.elements;
  const status = section.querySelector("[role=status]");
  const results = section.querySelector(".results");
  fillWikis(source, pairs.map((pair) => pair.source_language), codes);
  let latest = 0;

  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = `search?${new URLSearchParams(new FormData(form))}`;
  };
  input.oninput = async () => {
    const typed = input.value;
    const near = await api("titles", { title: typed, source: source.value }).catch(() => []);
    if (typed === input.value) input.list.replaceChildren(...near.map((text) => new Option("", text)));
  };

  return async (query) => {
    if (query.has("source")) source.value = query.get("source");
    const asked = { title: (input.value = query.get("title") ?? ""), source: source.value };
    const request = ++latest;
    const common = asked.title ? null : await api("titles", asked).catch(() => []);
    const found = common ? [] : await api("lookup", asked).catch((error) => error);
    if (request !== latest) return;
    results.replaceChildren();
    if (common) {
      const link = (text) => element("a", { href: `#search?${new URLSearchParams({ ...asked, title: text })}` }, title(text, ""));
      status.replaceChildren("Try ", ...common.flatMap((text) => [link(text), " · "]).slice(0, -1));
      input.focus();
    } else if (found instanceof Error) {
      status.textContent = found.message;
    } else {
      const byWiki = [...Map.groupBy(found, (alignment) => alignment.target_language).values()];
      byWiki.sort((a, b) => b[0].probability - a[0].probability);
      status.replaceChildren(
        found[0].source === asked.title ? "" : "Matched ",
        element("strong", {}, title(found[0].source, codes[asked.source])),
        ` in ${byWiki.length} wikis. Open a row for its evidence.`,
      );
      results.append(...byWiki.map((ranked) => languageRow(ranked, codes)));
    }
    if (hasTranslator && !common) {
      const sure = new Set(found.filter?.((one) => one.probability > CONFIDENT).map((one) => one.target_language));
      const lacking = pairs.filter((pair) => pair.source_language === asked.source && !sure.has(pair.target_language));
      if (lacking.length) results.prepend(generateForm(asked, lacking.map((pair) => pair.target_language), codes));
    }
  };
}

function notes({ level, pattern }) {
  const note = (...text) => element("span", { className: "note" }, ...text);
  return [...(level > 2 ? [note(`level ${level}`)] : []), ...(pattern ? [note("like ", title(pattern, ""))] : [])];
}

function languageRow([best, ...others], codes) {
  const code = codes[best.target_language];
  const summary = element(
    "summary",
    { className: best.probability > CONFIDENT ? "" : "doubtful" },
    element("span", { className: "faint" }, languageName(code)),
    element("span", {}, element("strong", {}, title(best.target, code)), ...notes(best)),
    probability(best.probability),
    element("span", { className: "others" }, ...others.flatMap((other) => [" · ", title(other.target, code)]).slice(1)),
  );
  const row = element("details", {}, summary);
  const query = { title: best.source, source: best.source_language, target: best.target_language };
  const load = () =>
    api("explain", query).then(
      (found) => row.append(...found.map((evidence) => evidenceRow(evidence, code))),
      (error) => row.append(element("p", { className: "evidence" }, error.message)),
    );
  row.addEventListener("toggle", load, { once: true });
  return row;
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
      element("div", { className: "faint" }, `Link overlap ${evidence.link_overlap.toFixed(2)} · title similarity ${evidence.similarity.toFixed(2)}`),
    ),
    element("div", {}, element("div", { className: "faint" }, "What drove the score, in log-odds"), ...drivers),
  );
}
