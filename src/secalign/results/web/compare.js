import { api, element, fillWikis, generatedMark, title } from "./shared.js";

export function setUpCompare(section, { pairs, language_codes: codes }) {
  const form = section.querySelector("form");
  const { source, target } = form.elements;
  const status = section.querySelector("[role=status]");
  const results = section.querySelector(".results");
  fillWikis(source, pairs.map((pair) => pair.source_language), codes);
  source.onchange = () => {
    const from = pairs.filter((pair) => pair.source_language === source.value);
    fillWikis(target, from.map((pair) => pair.target_language), codes);
  };
  source.onchange();

  const row = (className, left, joint, right) =>
    element("li", { className }, element("span", {}, left), element("span", { className: "joint" }, joint), element("span", {}, ...right));

  function sectionRow({ source: from, target: to, suggestion, probability, generated }) {
    const left = title(from, codes[source.value]);
    const chance = probability?.toFixed(2);
    if (to) return row("joined", left, chance ?? "same title", [title(to, codes[target.value])]);
    const offer = suggestion ? ["Suggested: ", element("strong", {}, title(suggestion, codes[target.value])), generated ? generatedMark() : ` (${chance})`] : ["No suggestion"];
    return row("missing", left, "missing", offer);
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      const { sections, only_in_target: extra } = await api("compare", {}, Object.fromEntries(new FormData(form)));
      const missing = sections.filter((match) => !match.target).length;
      status.textContent = sections.length
        ? `${missing} of ${sections.length} sections are missing from the target.`
        : "The source has no level-2 headings. Paste wikitext, with lines like == History ==.";
      const extraRows = extra.map((text) => row("extra", "", "only in target", [title(text, codes[target.value])]));
      results.replaceChildren(...sections.map(sectionRow), ...extraRows);
    } catch (error) {
      status.textContent = error.message;
      results.replaceChildren();
    }
  };
}
