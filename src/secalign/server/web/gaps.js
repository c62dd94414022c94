import { api, correctedBadge, count, element, go, openOutsideFrame, remember, tickets, title } from "./shared.js";

export function setUpGaps(section, wikis) {
  const [form, status, results] = ["form", "[role=status]", ".results"].map((selector) => section.querySelector(selector));
  const ticket = tickets();
  form.onsubmit = form.onchange = (event) => {
    event.preventDefault();
    wikis.selectPair(form.elements, new URLSearchParams());
    go("gaps", new FormData(form));
  };

  function link(wiki, article, anchor, ...text) {
    const path = (name) => encodeURIComponent(name.replaceAll(" ", "_"));
    const href = `https://${wikis.subdomains[wiki]}.wikipedia.org/wiki/${path(article)}${anchor ? `#${path(anchor)}` : ""}`;
    return element("a", { href, target: "_blank", rel: "noopener", onclick: openOutsideFrame }, ...text);
  }

  function gapRow(gap, at, source, target) {
    const [from, into] = [wikis.codes[source], wikis.codes[target]];
    const offer = gap.suggestion ? [": add ", element("strong", {}, title(gap.suggestion, into)), gap.corrected ? correctedBadge() : ` (${gap.probability.toFixed(2)})`] : [": no title to suggest"];
    const why = `${count(gap.prose, "byte")} of prose; in ${gap.wikis} of ${count(gap.wikis_with_article, "other wiki")}; ${Math.round(100 * gap.confidence)}% sure that it is missing`;
    return element(
      "li",
      {},
      element("span", { className: "faint" }, `${at + 1}`),
      element("span", {}, link(source, gap.article, gap.section, title(gap.article, from), " › ", title(gap.section, from)), element("small", {}, why)),
      element("span", {}, link(target, gap.target_article, "", title(gap.target_article, into)), ...offer),
    );
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    status.textContent = "";
    const [first] = wikis.gapLists.filter((pair) => pair.every((wiki) => wiki in wikis.codes));
    wikis.selectPair(form.elements, first && !query.has("source") && !query.has("target") ? new URLSearchParams({ source: first[0], target: first[1] }) : query);
    const pair = Object.fromEntries(new FormData(form));
    remember("gaps", pair);
    const found = await api("gaps", pair).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) throw found;
    status.textContent = `${count(found.gaps.length, "section")} worth translating, best first, by the dumps of ${[...new Set(Object.values(found.snapshots))].join(" and ")}.`;
    results.append(...found.gaps.map((gap, at) => gapRow(gap, at, pair.source, pair.target)));
  };
}
