import { api, correctedBadge, count, element, go, note, remember, tickets, title } from "./shared.js";

export function setUpTopics(section, wikis) {
  const [form, status, results] = ["form", "[role=status]", ".results"].map((selector) => section.querySelector(selector));
  const { title: typed, article, source } = form.elements;
  const ticket = tickets();
  const address = (more) => `#topics?${new URLSearchParams({ source: source.value, ...wikis.chosenQuery(), ...more })}`;
  const table = (head, rows, className = "") =>
    element("div", { className: `table ${className}`, tabIndex: 0 }, element("table", {}, element("thead", {}, element("tr", {}, ...head.map((cell) => element("th", { scope: "col" }, cell)))), element("tbody", {}, ...rows)));
  const row = (first, ...cells) => element("tr", {}, element("th", { scope: "row" }, ...first), ...cells.map((cell) => element("td", {}, ...cell)));
  const nameOf = (topic) => title([...wikis.chosen, source.value, "enwiki"].map((wiki) => topic.names[wiki]).find(Boolean) ?? Object.values(topic.names)[0] ?? topic.titles[0].title);
  const typedSoFar = () => ({ source: source.value, ...wikis.chosenQuery(), ...(typed.value && { title: typed.value }), ...(article.value && { article: article.value }) });

  form.onsubmit = (event) => {
    event.preventDefault();
    const field = event.submitter?.value === "article" || document.activeElement === article ? article : typed;
    go("topics", { ...typedSoFar(), ...(typed.value && article.value && { show: field.name }) });
  };
  source.onchange = () => go("topics", typedSoFar());
  addEventListener("languages", () => section.hidden || go("topics", { ...Object.fromEntries(new URLSearchParams(location.hash.split("?")[1])), ...wikis.chosenQuery() }));

  function largest(topics) {
    const rows = topics.map((topic) => row([element("a", { href: address({ id: topic.id }) }, nameOf(topic)), topic.appendix ? note("appendix") : ""], [topic.uses.toLocaleString("en")], [`${Object.keys(topic.names).length}`]));
    return [[`The most used topics of ${wikis.name(source.value)}. A topic is one subject of sections, with its titles in every wiki.`], table(["Topic", "Uses", "Wikis"], rows)];
  }

  function one(topic, asked) {
    const rows = Object.keys(wikis.codes)
      .sort((a, b) => (b in topic.names) - (a in topic.names) || wikis.name(a).localeCompare(wikis.name(b)))
      .map((wiki) => {
        const own = topic.titles.filter((member) => member.wiki === wiki);
        const others = own.filter((member) => member.title !== topic.names[wiki]).flatMap((member, at) => [at ? " · " : "", title(member.title, wikis.codes[wiki])]);
        const review = element("a", { href: `#review?${new URLSearchParams({ mode: "topics", target: wiki, topic: topic.id })}` }, "Name it");
        const name = wiki in topic.names ? [element("strong", {}, title(topic.names[wiki], wikis.codes[wiki])), own.some((member) => member.corrected) ? correctedBadge() : ""] : [review];
        return row([wikis.name(wiki)], name, [own.reduce((sum, member) => sum + member.uses, 0).toLocaleString("en")], [element("span", { className: "faint" }, ...others)]);
      });
    const isOther = asked && !topic.titles.some((member) => member.wiki === source.value && member.title.toLowerCase() === asked.trim().toLowerCase());
    const nearest = isOther ? ["“", title(asked), "” is no title of a topic. The nearest is "] : [];
    return [[...nearest, element("strong", {}, nameOf(topic)), `: ${count(topic.uses, "use")} in ${count(Object.keys(topic.names).length, "wiki")}${topic.appendix ? "; an appendix" : ""}.`], table(["Wiki", "Name", "Uses", "Other titles"], rows)];
  }

  function covered(found) {
    const having = Object.keys(found.articles).sort((a, b) => (b === source.value) - (a === source.value) || wikis.chosen.includes(b) - wikis.chosen.includes(a));
    const shown = new Set(found.topics.map((topic) => topic.id));
    const below = Map.groupBy(found.topics, (topic) => (shown.has(topic.parent) ? topic.parent : null));
    const withAllBelow = (topic) => [topic, ...(below.get(topic.id) ?? []).flatMap(withAllBelow)];
    const mark = (topic, wiki) => {
      const heading = withAllBelow(topic).find((one) => one.headings[wiki])?.headings[wiki];
      if (heading) return [Object.assign(wikis.link(wiki, found.articles[wiki], heading, topic.headings[wiki] ? "●" : "○"), { title: heading, ariaLabel: heading })];
      const [sign, words] = topic.unknown.includes(wiki) ? ["?", "can't be told"] : ["·", "not covered"];
      return [element("span", { className: "faint", ariaLabel: words, title: words }, sign)];
    };
    const rowOf = (topic) => row([element("a", { href: address({ id: topic.id }) }, title(topic.name)), topic.appendix ? note("appendix") : ""], ...having.map((wiki) => mark(topic, wiki)));
    const rows = (below.get(null) ?? []).flatMap((topic) => {
      const [own, ...folded] = withAllBelow(topic).map(rowOf);
      for (const one of folded) Object.assign(one, { hidden: true, className: "subtopic" });
      const toggle = element("button", { className: "fold", ariaExpanded: "false" }, count(folded.length, "subtopic"));
      toggle.onclick = () => {
        toggle.ariaExpanded = `${toggle.ariaExpanded !== "true"}`;
        for (const one of folded) one.hidden = toggle.ariaExpanded !== "true";
      };
      if (folded.length) own.firstChild.append(" ", toggle);
      return [own, ...folded];
    });
    const head = having.map((wiki) => element("span", {}, wikis.names[wiki] ?? wiki));
    const others = having
      .filter((wiki) => found.without_topic[wiki])
      .map((wiki) => element("p", {}, element("span", { className: "faint" }, `${wikis.name(wiki)}: `), ...found.without_topic[wiki].flatMap((heading, at) => [at ? " · " : "", wikis.link(wiki, found.articles[wiki], heading, title(heading, wikis.codes[wiki]))])));
    const legend = " ● links to its section on the topic, and ○ to one on a subtopic. · is not covered, and ? can't be told.";
    return [
      [element("strong", {}, title(found.articles[source.value])), ` is in ${count(having.length, "wiki")}.${legend}`],
      table(["Topic", ...head], rows, "coverage"),
      others.length ? element("div", { className: "without-topic" }, element("h2", {}, "Headings without a topic"), ...others) : "",
    ];
  }

  async function view(asked) {
    if (asked.article && asked.show !== "title") return covered(await api("coverage", { article: asked.article, source: asked.source, languages: wikis.chosen.join(",") }));
    const { article: _, show: __, ...about } = asked;
    const found = await api("topics", { ...about, limit: 100 });
    if (!asked.title && !asked.id) return largest(found);
    const lookUp = element("a", { href: `#search?${new URLSearchParams(asked)}` }, "Look it up");
    return found.length ? one(found[0], asked.title) : [asked.id ? ["No topic has this id now."] : ["“", title(asked.title), `” has no topic in ${wikis.name(source.value)}. `, lookUp, " instead."], ""];
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    status.textContent = "Loading…";
    [typed.value, article.value] = [query.get("title") ?? "", query.get("article") ?? ""];
    wikis.selectOne(source, "source", wikis.sources, query);
    const asked = { source: source.value, ...Object.fromEntries([...query].filter(([name]) => ["title", "article", "id", "show"].includes(name))) };
    remember("topics", { ...asked, ...wikis.chosenQuery() });
    const found = await view(asked).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) throw found;
    status.replaceChildren(...found[0]);
    results.append(...found.slice(1));
  };
}
