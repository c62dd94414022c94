import { element, store, stored } from "./shared.js";

// The wikis that the server has, their names, and those that the user has chosen.
export class Wikis {
  constructor(overview) {
    ({ pairs: this.pairs, language_codes: this.codes, subdomains: this.subdomains, gap_lists: this.gapLists, has_translator: this.hasTranslator } = overview);
    this.names = overview.language_names;
    this.sources = [...new Set(this.pairs.map((pair) => pair.source_language))];
    this.chosen = stored("languages", []).filter((wiki) => wiki in this.codes);
  }

  name(wiki) {
    return `${this.names[wiki]} (${this.codes[wiki]})`;
  }

  find(typed) {
    const text = typed.trim().toLowerCase();
    return Object.keys(this.codes).find((wiki) => [wiki, this.codes[wiki], this.subdomains[wiki], this.names[wiki].toLowerCase()].includes(text));
  }

  targetsOf(source) {
    return this.pairs.filter((pair) => pair.source_language === source).map((pair) => pair.target_language);
  }

  chosenAmong(wikis) {
    const chosen = wikis.filter((wiki) => this.chosen.includes(wiki));
    return chosen.length ? chosen : wikis;
  }

  chosenQuery() {
    return this.chosen.length ? { languages: this.chosen.map((wiki) => this.codes[wiki]).join(",") } : {};
  }

  fill(select, wikis, preferred = ["enwiki"]) {
    const before = select.value;
    const options = wikis.map((wiki) => new Option(this.name(wiki), wiki)).sort((a, b) => a.text.localeCompare(b.text));
    select.replaceChildren(...options);
    select.value = [before, ...preferred, options[0]?.value].find((wiki) => wikis.includes(wiki)) ?? "";
  }

  // As an address names it. A wiki that the list lacks is an error, never another wiki's results.
  select(select, typed) {
    if (!typed) return;
    const wiki = this.find(typed);
    if (![...select.options].some((option) => option.value === wiki)) throw new Error(`There is nothing for “${typed}” here. Choose a wiki from the list.`);
    select.value = wiki;
  }

  // Sets a form's source and target from an address.
  selectPair({ source, target }, query) {
    this.fill(source, this.sources);
    try {
      this.select(source, query.get("source"));
    } finally {
      this.fill(target, this.targetsOf(source.value), [...this.chosen, "enwiki"]);
    }
    this.select(target, query.get("target"));
  }

  // Shows the choice of languages: the address's, else the one that the browser has kept.
  offerChoice(panel, query) {
    if (query.has("languages")) this.chosen = query.get("languages").split(",").map((name) => this.find(name)).filter(Boolean);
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
      dispatchEvent(new Event("languages"));
      store("languages", wikis);
    };
    list.onchange = () => choose(boxes.filter((one) => one.checked).map((one) => one.value));
    panel.querySelector("button").onclick = () => choose([]);
    show();
  }
}
