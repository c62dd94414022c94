import { api, correctedBadge, count, element, go, note, outside, remember, tickets, title } from "./shared.js";

const ORIGINS = { topic: "by its topic", hubs: "through hubs", "page title": "page title", guess: "a guess" };

export function setUpGaps(section, wikis) {
  const [form, status, results] = ["form", "[role=status]", ".results"].map((selector) => section.querySelector(selector));
  const { target, list, words, topic, source } = form.elements;
  const ticket = tickets();
  const lists = wikis.gapLists.filter(([, into]) => into in wikis.codes);
  const listName = (sources) => (sources === "all" ? "All wikis" : sources.split("+").map((wiki) => wikis.name(wiki)).join(", "));
  const topicOf = (gap) => `${gap.topic ?? gap.section}`;
  const wordsOf = (gap) => gap.words ?? Math.round(gap.prose / 10);
  const topicName = (gap) => {
    const read = wikis.readLanguages(target.value).split(",").map((code) => wikis.find(code));
    return [...read, target.value, "enwiki"].map((wiki) => found.topic_names[gap.topic]?.[wiki]).find(Boolean) ?? gap.section;
  };
  let found;

  const chosen = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = (event) => {
    if (event.target === target) return go("gaps", { target: target.value });
    if (event.target === list) return go("gaps", { target: target.value, list: list.value });
    remember("gaps", chosen());
    draw();
  };

  addEventListener("languages", () => section.hidden || go("gaps", chosen()));

  // Without a campaign, Section Translation drops the article at the login. Without a heading, it lists the article's.
  function editors(gap) {
    const site = `https://${wikis.subdomains[target.value]}.wikipedia.org`;
    const code = (wiki) => (wiki === "simplewiki" ? "en-simple" : wikis.codes[wiki]);
    const heading = gap.rendered_section ? { section: gap.rendered_section } : {};
    const asked = new URLSearchParams({ from: code(gap.source_language), to: code(target.value), page: gap.article, ...heading, campaign: "specialcx" });
    const edit = outside(`${site}/w/index.php?${new URLSearchParams({ title: gap.target_article, action: "edit" })}`, "Edit");
    return [outside(`${site}/wiki/Special:ContentTranslation?${asked}`, "Translate"), " · ", edit];
  }

  function offer(gap) {
    if (gap.suggestion) {
      const origin = gap.corrected ? correctedBadge() : ORIGINS[gap.suggested_by] ? note(ORIGINS[gap.suggested_by]) : "";
      return [": add ", element("strong", {}, title(gap.suggestion, wikis.codes[target.value])), origin];
    }
    const asked = gap.topic ? { mode: "topics", topic: gap.topic } : { mode: "pair", source: gap.source_language, title: gap.section };
    return [": ", element("a", { href: `#review?${new URLSearchParams({ ...asked, target: target.value })}` }, "give it a title")];
  }

  function gapRow(gap, at) {
    const [from, into] = [wikis.codes[gap.source_language], wikis.codes[target.value]];
    const size = gap.minutes ? `${count(gap.words, "word")}, about ${count(gap.minutes, "minute")}` : `about ${count(wordsOf(gap), "word")}`;
    const cited = gap.references === null ? "" : `; ${gap.references ? count(gap.references, "reference") : "no references"}`;
    const why = `${wikis.names[gap.source_language] ?? gap.source_language}, ${size}${cited}; in ${count(gap.wikis, "more wiki")}; ${Math.min(Math.round(100 * gap.confidence), 99)}% sure that it is missing`;
    return element(
      "li",
      {},
      element("span", { className: "faint" }, `${at + 1}`),
      element("span", {}, wikis.link(gap.source_language, gap.article, gap.section, title(gap.article, from), ...[gap.parent, gap.section].filter(Boolean).flatMap((text) => [" › ", title(text, from)])), element("small", {}, why)),
      element("span", {}, title(gap.target_article, into), ...offer(gap), element("div", { className: "editors" }, ...editors(gap))),
    );
  }

  function draw() {
    if (!found) return;
    const fits = (gap) => (!words.value || wordsOf(gap) <= words.value) && (!topic.value || topicOf(gap) === topic.value) && (!source.value || gap.source_language === source.value);
    const shown = found.gaps.filter(fits);
    const among = shown.length < found.gaps.length ? `${shown.length} of ` : "";
    status.textContent = `${among}${count(found.gaps.length, "section")} worth translating, easy ones first, by the dumps of ${[...new Set(Object.values(found.snapshots))].join(" and ")}.${found.stale ? ` This list is stale: ${found.stale}.` : ""}`;
    results.replaceChildren(...shown.map(gapRow));
  }

  function offerFilter(select, any, named, wanted) {
    const options = [...new Map(named)].map(([value, text]) => new Option(text, value)).sort((a, b) => a.text.localeCompare(b.text));
    select.replaceChildren(new Option(any, ""), ...options);
    select.value = options.some((option) => option.value === wanted) ? wanted : "";
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    [found, form.hidden, status.textContent] = [undefined, !lists.length, "Loading…"];
    if (!lists.length) throw new Error("This folder has no list of gaps yet. Whoever runs the export can add them with “Gaps from”, or --gaps-from all.");
    wikis.selectOne(target, "target", [...new Set(lists.map(([, into]) => into))], query);
    const own = lists.filter(([, into]) => into === target.value).map(([sources]) => sources);
    list.replaceChildren(...own.map((sources) => new Option(listName(sources), sources)));
    list.value = [query.get("list"), wikis.find(query.get("source") ?? ""), "all", wikis.carried("source"), own[0]].find((name) => own.includes(name));
    const reply = await api("gaps", { source: list.value, target: target.value }).catch((error) => error);
    if (!isLatest()) return;
    if (reply instanceof Error) throw reply;
    found = reply;
    words.value = query.get("words") ?? "";
    offerFilter(topic, "Any topic", found.gaps.toReversed().map((gap) => [topicOf(gap), topicName(gap)]), query.get("topic"));
    offerFilter(source, "Any language", found.gaps.map((gap) => gap.source_language).map((wiki) => [wiki, wikis.name(wiki)]), wikis.find(query.get("source") ?? ""));
    remember("gaps", chosen());
    draw();
  };
}
