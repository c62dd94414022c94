import { element, outside, store, stored } from "./shared.js";

const USUAL = ["enwiki", "frwiki", "eswiki", "dewiki"];

// The wikis that the server has, their names, and those that the user has chosen.
export class Wikis {
  constructor(overview) {
    ({ pairs: this.pairs, language_codes: this.codes, subdomains: this.subdomains, gap_lists: this.gapLists, has_translator: this.hasTranslator, has_topics: this.hasTopics } = overview);
    this.names = overview.language_names;
    this.sources = [...new Set(this.pairs.map((pair) => pair.source_language))];
    this.chosen = [];
    this.ofBrowser = navigator.languages.map((tag) => this.find(tag.split("-")[0])).filter(Boolean);
  }

  name(wiki) {
    return wiki in this.codes ? `${this.names[wiki]} (${this.codes[wiki]})` : wiki;
  }

  // The server's messages have database names.
  worded(message) {
    return message.replace(/(?<![/\w-])\w+wiki\b(?!\.sqlite)/g, (wiki) => this.name(wiki));
  }

  find(typed) {
    const text = typed.trim().toLowerCase();
    return Object.keys(this.codes).find((wiki) => [wiki, this.codes[wiki], this.subdomains[wiki], this.names[wiki].toLowerCase()].includes(text));
  }

  link(wiki, article, anchor, ...text) {
    const path = (name) => encodeURIComponent(name.replaceAll(" ", "_"));
    return outside(`https://${this.subdomains[wiki]}.wikipedia.org/wiki/${path(article)}${anchor ? `#${path(anchor)}` : ""}`, ...text);
  }

  targetsOf(source) {
    return this.pairs.filter((pair) => pair.source_language === source).map((pair) => pair.target_language);
  }

  chosenAmong(wikis) {
    const chosen = wikis.filter((wiki) => this.chosen.includes(wiki));
    return chosen.length ? chosen : wikis;
  }

  chosenQuery() {
    return { languages: this.chosen.map((wiki) => this.codes[wiki]).join(",") || "all" };
  }

  // The codes of the languages that a speaker of this wiki's reads.
  readLanguages(wiki) {
    const [others, fallback] = [this.chosen, [...this.ofBrowser, ...USUAL, ...this.sources]].map((wikis) => wikis.filter((one) => one !== wiki && one in this.codes));
    return (others.length ? others : fallback.slice(0, 1)).map((one) => this.codes[one]).join(",");
  }

  // A choice carries over to other views and visits. Without a new value, the one that was kept.
  carried(name, value, fallback) {
    try {
      if (value) store(name, value);
    } catch {
      // A browser that stores nothing still has the address.
    }
    return value ?? stored(name, fallback);
  }

  fill(select, wikis, preferred = []) {
    const options = wikis.map((wiki) => new Option(this.name(wiki), wiki)).sort((a, b) => a.text.localeCompare(b.text));
    select.replaceChildren(...options);
    select.value = [...preferred, options[0]?.value].find((wiki) => wikis.includes(wiki)) ?? "";
  }

  // As an address names it. A wiki that the list lacks is an error, never another wiki's results.
  selectOne(select, side, wikis, query) {
    const typed = query.get(side);
    const wanted = typed && this.find(typed);
    const own = side === "source" ? USUAL : [...this.chosen, ...this.ofBrowser, ...USUAL].filter((wiki) => wiki !== this.carried("source", undefined, USUAL[0]));
    this.fill(select, wikis, [wanted, this.carried(side), ...own, ...USUAL]);
    if (typed && select.value !== wanted) throw new Error(`There is nothing for “${typed}” here. Choose a wiki from the list.`);
    if (typed) this.carried(side, wanted);
  }

  selectPair({ source, target }, query) {
    try {
      this.selectOne(source, "source", this.sources, query);
    } finally {
      this.selectOne(target, "target", this.targetsOf(source.value), query);
    }
  }

  // After one of a form's two wikis was changed.
  matchTarget({ source, target }) {
    const kept = this.targetsOf(source.value).includes(target.value) && { target: target.value };
    this.selectPair({ source, target }, new URLSearchParams({ source: source.value, ...kept }));
  }

  // Shows the choice of languages: the address's, else the one that the browser has kept.
  offerChoice(panel, query) {
    const named = query.has("languages") ? query.get("languages").split(",").map((name) => this.find(name)) : stored("languages", []);
    this.chosen = named.filter((wiki) => wiki in this.codes);
    const box = (wiki) => element("label", {}, element("input", { type: "checkbox", value: wiki }), this.name(wiki));
    const list = panel.querySelector("div");
    if (!list.children.length) list.append(...Object.keys(this.codes).sort((a, b) => this.name(a).localeCompare(this.name(b))).map(box));
    const boxes = [...list.querySelectorAll("input")];
    const show = () => {
      for (const one of boxes) one.checked = this.chosen.includes(one.value);
      document.getElementById("chosen").textContent = this.chosen.length > 3 ? `${this.chosen.length}` : this.chosen.map((wiki) => this.names[wiki]).join(", ") || "all";
    };
    const choose = (wikis) => {
      this.chosen = wikis;
      show();
      store("languages", wikis);
      dispatchEvent(new Event("languages"));
    };
    list.onchange = () => choose(boxes.filter((one) => one.checked).map((one) => one.value));
    panel.querySelector("button").onclick = () => choose([]);
    show();
  }
}
