import { api, correctedBadge, count, element, go, note, remember, tickets, title } from "./shared.js";

export function setUpTopics(section, wikis) {
  const [form, status, results] = ["form", "[role=status]", ".results"].map((selector) => section.querySelector(selector));
  const { title: typed, article, source } = form.elements;
  const ticket = tickets();
  const address = (more) => `#topics?${new URLSearchParams({ source: source.value, ...more })}`;
  const table = (head, rows, className = "") =>
    element("div", { className: `table ${className}`, tabIndex: 0 }, element("table", {}, element("thead", {}, element("tr", {}, ...head.map((cell) => element("th", { scope: "col" }, cell)))), element("tbody", {}, ...rows)));
  const row = (first, ...cells) => element("tr", {}, element("th", { scope: "row" }, ...first), ...cells.map((cell) => element("td", {}, ...cell)));
  const nameOf = (topic) => title(topic.names[source.value] ?? Object.values(topic.names)[0]);

  form.onsubmit = (event) => {
    event.preventDefault();
    const field = event.submitter?.value === "article" || document.activeElement === article ? article : typed;
    go("topics", { source: source.value, ...(field.value && { [field.name]: field.value }) });
  };
  source.onchange = () => go("topics", { source: source.value });

  function largest(topics) {
    const rows = topics.map((topic) => row([element("a", { href: address({ id: topic.id }) }, nameOf(topic)), topic.appendix ? note("appendix") : ""], [topic.uses.toLocaleString("en")], [`${Object.keys(topic.names).length}`]));
    return [[`The most used topics of ${wikis.name(source.value)}. A topic is one subject of sections, with its titles in every wiki.`], table(["Topic", "Uses", "Wikis"], rows)];
  }

  function one(topic) {
    const rows = Object.keys(wikis.codes)
      .sort((a, b) => (b in topic.names) - (a in topic.names) || wikis.name(a).localeCompare(wikis.name(b)))
      .map((wiki) => {
        const own = topic.titles.filter((member) => member.wiki === wiki);
        const others = own.filter((member) => member.title !== topic.names[wiki]).flatMap((member, at) => [at ? " · " : "", title(member.title, wikis.codes[wiki])]);
        const review = element("a", { href: `#review?${new URLSearchParams({ mode: "topics", target: wiki, topic: topic.id })}` }, "Name it");
        const name = wiki in topic.names ? [element("strong", {}, title(topic.names[wiki], wikis.codes[wiki])), own.some((member) => member.corrected) ? correctedBadge() : ""] : [review];
        return row([wikis.name(wiki)], name, [own.reduce((sum, member) => sum + member.uses, 0).toLocaleString("en")], [element("span", { className: "faint" }, ...others)]);
      });
    return [[element("strong", {}, nameOf(topic)), `: ${count(topic.uses, "use")} in ${count(Object.keys(topic.names).length, "wiki")}${topic.appendix ? "; an appendix" : ""}.`], table(["Wiki", "Name", "Uses", "Other titles"], rows)];
  }

  function covered(found) {
    const having = Object.keys(found.articles);
    const mark = (topic, wiki) => {
      if (!topic.headings[wiki]) return [element("span", { className: "faint", ariaLabel: "not covered" }, "·")];
      return [Object.assign(wikis.link(wiki, found.articles[wiki], topic.headings[wiki], "●"), { title: topic.headings[wiki], ariaLabel: topic.headings[wiki] })];
    };
    const rows = found.topics.map((topic) => row([element("a", { href: address({ id: topic.id }) }, title(topic.name)), topic.appendix ? note("appendix") : ""], ...having.map((wiki) => mark(topic, wiki))));
    rows.push(row(["Headings without a topic"], ...having.map((wiki) => [`${found.without_topic[wiki]?.length ?? 0}`])));
    const head = having.map((wiki) => element("span", {}, wikis.names[wiki] ?? wiki));
    return [[element("strong", {}, title(found.articles[source.value])), ` is in ${count(having.length, "wiki")}. A dot links to that wiki's section on the topic.`], table(["Topic", ...head], rows, "coverage")];
  }

  async function view(asked) {
    if (asked.article) return covered(await api("coverage", asked));
    const found = await api("topics", { ...asked, limit: 100 });
    if (!asked.title && !asked.id) return largest(found);
    const lookUp = element("a", { href: `#search?${new URLSearchParams(asked)}` }, "Look it up");
    return found.length ? one(found[0]) : [asked.id ? ["No topic has this id now."] : ["“", title(asked.title), `” has no topic in ${wikis.name(source.value)}. `, lookUp, " instead."], ""];
  }

  return async (query) => {
    const isLatest = ticket();
    results.replaceChildren();
    status.textContent = "Loading…";
    [typed.value, article.value] = [query.get("title") ?? "", query.get("article") ?? ""];
    wikis.selectOne(source, "source", wikis.sources, query);
    const asked = { source: source.value, ...Object.fromEntries([...query].filter(([name]) => ["title", "article", "id"].includes(name))) };
    remember("topics", asked);
    const found = await view(asked).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) throw found;
    status.replaceChildren(...found[0]);
    results.append(found[1]);
  };
}
