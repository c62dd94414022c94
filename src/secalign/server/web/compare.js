import { api, correctedBadge, count, element, generatedBadge, note, remember, tickets, title, warning } from "./shared.js";

// Browsers refuse a much longer address, so such a pair of texts stays out of it.
const LONGEST_ADDRESS = 1_000_000;

export function setUpCompare(section, wikis) {
  const form = section.querySelector("form");
  const { source, target, source_wikitext: sourceText, target_wikitext: targetText } = form.elements;
  const [status, results, warnings] = ["[role=status]", ".results", ".warnings"].map((selector) => section.querySelector(selector));
  const ticket = tickets();

  function clear() {
    for (const part of [status, results, warnings]) part.replaceChildren();
    return ticket();
  }

  async function compare() {
    const [isLatest, given] = [clear(), Object.fromEntries(new FormData(form))];
    const pair = { source: source.value, target: target.value };
    const isShort = `${new URLSearchParams(given)}`.length < LONGEST_ADDRESS;
    remember("compare", given.source_wikitext && isShort ? given : pair);
    if (!given.source_wikitext) return;
    const found = await api("compare", {}, given).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) return void (status.textContent = found.message);
    const codes = [wikis.codes[pair.source], wikis.codes[pair.target]];
    const [missing, unsure] = ["missing", "unsure"].map((state) => found.sections.filter((match) => match.state === state).length);
    if (found.sections.length) status.textContent = `${missing} of ${count(found.sections.length, "section")} missing from the target${unsure ? `, and ${unsure} unsure` : ""}.`;
    warnings.append(...found.warnings.map((text) => warning(text.replace(/\b\w+wiki\b(?!\.sqlite)/g, (wiki) => (wiki in wikis.codes ? wikis.name(wiki) : wiki)))));
    const extra = found.only_in_target.map((text) => row("extra", [], "only in target", [title(text, codes[1])]));
    results.append(...found.sections.map((match) => sectionRow(match, ...codes)), ...extra);
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    compare();
  };
  source.onchange = target.onchange = () => {
    wikis.selectPair(form.elements, new URLSearchParams());
    compare();
  };
  return (query) => {
    clear();
    if (query.has("source_wikitext")) [sourceText.value, targetText.value] = [query.get("source_wikitext"), query.get("target_wikitext") ?? ""];
    wikis.selectPair(form.elements, query);
    return compare();
  };
}

const row = (className, left, joint, right) =>
  element("li", { className }, element("span", {}, ...left), element("span", { className: "joint" }, joint), element("span", {}, ...right));

const small = (...text) => element("small", {}, ...text);

function sectionRow(match, sourceCode, targetCode) {
  const left = [
    title(match.source, sourceCode),
    match.source_empty ? note("empty") : "",
    small(`section ${match.source_position}, ${count(match.source_size, "byte")}`),
    match.images.length ? small("Images only here: ", ...match.images.flatMap((name) => [" · ", title(name)]).slice(1)) : "",
  ];
  const right = match.target ? cover(match, targetCode) : match.state === "missing" ? offer(match, targetCode) : [small(match.reasons.join("; "))];
  return row(match.state === "present" ? "joined present" : match.state, left, match.state, right);
}

function cover(match, code) {
  return [
    title(match.target, code),
    ...(match.subsection ? [" › ", title(match.subsection, code)] : []),
    ...match.also_in.flatMap((text) => [", ", title(text, code)]),
    match.target_empty ? element("span", { className: "note to-write" }, "empty") : "",
    match.corrected ? correctedBadge() : "",
    small([`section ${match.target_position}, ${count(match.target_size, "byte")}`, ...match.reasons].join("; ")),
  ];
}

function offer({ suggestion, probability, generated, corrected }, code) {
  if (!suggestion) return ["No suggestion"];
  return ["Suggested: ", element("strong", {}, title(suggestion, code)), generated ? generatedBadge() : corrected ? correctedBadge() : ` (${probability.toFixed(2)})`];
}
