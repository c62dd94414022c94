import { api, correctedBadge, count, element, generatedBadge, note, remember, tickets, title, warning } from "./shared.js";

// Longer texts stay out of the address, and are kept for this tab only.
const LONGEST_ADDRESS = 2_000;
const DRAFT = "secalign.compare";

export function setUpCompare(section, wikis) {
  const form = section.querySelector("form");
  const { source, target, source_wikitext: sourceText, target_wikitext: targetText } = form.elements;
  const [status, results, warnings, stale] = ["[role=status]", ".results", ".warnings", ".stale"].map((selector) => section.querySelector(selector));
  const ticket = tickets();

  function markStale(isStale) {
    stale.hidden = !isStale;
    results.classList.toggle("outdated", isStale);
  }

  function clear() {
    for (const part of [status, results, warnings]) part.replaceChildren();
    markStale(false);
    return ticket();
  }

  function keepDraft() {
    try {
      sessionStorage.setItem(DRAFT, JSON.stringify({ address: location.hash, texts: [sourceText.value, targetText.value] }));
    } catch {
      // Too long to keep: they stay in the form.
    }
  }

  async function compare() {
    const [isLatest, given] = [clear(), Object.fromEntries(new FormData(form))];
    const pair = { source: source.value, target: target.value };
    const isShort = `${new URLSearchParams(given)}`.length < LONGEST_ADDRESS;
    remember("compare", given.source_wikitext && isShort ? given : pair);
    keepDraft();
    if (!given.source_wikitext) return;
    status.textContent = "Comparing…";
    const found = await api("compare", {}, given).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) return void (status.textContent = wikis.worded(found.message));
    const sides = [[pair.source, given.source_wikitext], [pair.target, given.target_wikitext]].map(([wiki, text]) => ({ code: wikis.codes[wiki], bytes: new TextEncoder().encode(text) }));
    const below = found.sections.flatMap((match) => withThoseBelow(match, 0).slice(1)).map(([match]) => match);
    status.textContent = [tally(found.sections, "section"), tally(below, "subsection"), found.through_hubs ? "Titles are aligned through topics and the hubs." : ""].join(" ").trim();
    warnings.append(...found.warnings.map((text) => warning(wikis.worded(text))));
    const extra = found.only_in_target.map((text) => row("extra", [], "only in target", [title(text, sides[1].code)]));
    results.append(...found.sections.flatMap((match) => withThoseBelow(match, 0)).map(([match, depth]) => sectionRow(match, depth, ...sides)), ...extra);
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    compare();
  };
  sourceText.oninput = targetText.oninput = () => {
    keepDraft();
    markStale(status.textContent !== "");
  };
  source.onchange = target.onchange = () => {
    wikis.matchTarget(form.elements);
    compare();
  };
  return (query) => {
    clear();
    const draft = JSON.parse(sessionStorage.getItem(DRAFT));
    const isOwn = draft && (draft.address === location.hash || !query.has("source_wikitext"));
    [sourceText.value, targetText.value] = isOwn ? draft.texts : ["source_wikitext", "target_wikitext"].map((name) => query.get(name) ?? "");
    wikis.selectPair(form.elements, query);
    return compare();
  };
}

const withThoseBelow = (match, depth) => [[match, depth], ...match.subsections.flatMap((below) => withThoseBelow(below, depth + 1))];

function tally(matches, noun) {
  const [missing, unsure] = ["missing", "unsure"].map((state) => matches.filter((match) => match.state === state).length);
  return matches.length ? `${missing} of ${count(matches.length, noun)} missing from the target${unsure ? `, and ${unsure} unsure` : ""}.` : "";
}

const row = (className, left, joint, right) =>
  element("li", { className }, element("span", {}, ...left), element("span", { className: "joint" }, joint), element("span", {}, ...right));

const small = (...text) => element("small", {}, ...text);

function sectionRow(match, depth, ours, theirs) {
  const left = [
    depth ? element("span", { className: "faint" }, `${"↳ ".repeat(depth)}`) : "",
    title(match.source, ours.code),
    match.source_empty ? note("empty") : "",
    small(`${depth ? `level ${match.level}` : `section ${match.source_position}`}, ${count(match.source_size, "byte")}`),
    match.images.length && !depth ? small("Images only here: ", ...match.images.flatMap((name) => [" · ", title(name)]).slice(1)) : "",
  ];
  const right = match.target_span ? cover(match, theirs.code) : match.state === "missing" ? offer(match, theirs.code) : [small(match.reasons.join("; "))];
  const made = row(`${match.state === "present" ? "joined present" : match.state}${depth ? " below" : ""}`, left, match.state === "lead" ? "in the lead" : match.state, right);
  if (match.state === "unsure" && match.target_span) {
    const text = ({ bytes, code }, span) => element("pre", { lang: code, dir: "auto", tabIndex: 0 }, new TextDecoder().decode(bytes.subarray(...span)));
    made.append(element("details", {}, element("summary", {}, "Read both"), element("div", {}, text(ours, match.source_span), text(theirs, match.target_span))));
  }
  return made;
}

function cover(match, code) {
  return [
    match.in_lead ? "The lead" : title(match.target, code),
    ...(match.subsection ? [" › ", title(match.subsection, code)] : []),
    ...match.also_in.flatMap((text) => [", ", title(text, code)]),
    match.target_empty ? element("span", { className: "note to-write" }, "empty") : match.thin ? element("span", { className: "note to-write" }, "thin") : "",
    match.corrected && !match.suggestion ? correctedBadge() : "",
    small([count(match.target_size, "byte"), ...match.reasons].join("; ")),
    match.suggestion ? element("div", {}, "If not: ", ...offer(match, code)) : "",
  ];
}

function offer({ suggestion, probability, generated, corrected, guess, guessed_by: origin }, code) {
  if (guess) return ["Perhaps ", title(guess, code), note(`a guess: the ${origin}`)];
  if (!suggestion) return ["No suggestion"];
  return ["Suggested: ", element("strong", {}, title(suggestion, code)), generated ? generatedBadge() : corrected ? correctedBadge() : ` (${probability.toFixed(2)})`];
}
