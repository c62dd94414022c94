import { api, element, fillWikis, generatedMark, title } from "./shared.js";

// Offers to translate a title for the wikis that have no confident answer. Each takes a moment.
export function generateForm(asked, wikis, codes) {
  const [select, answer] = [element("select", {}), element("output", {})];
  fillWikis(select, wikis, codes);
  const label = element("label", {}, "No confident answer in", select);
  const form = element("form", { className: "generate" }, label, element("button", {}, "Generate a title"), answer);
  form.onsubmit = async (event) => {
    event.preventDefault();
    answer.textContent = "Translating…";
    const shown = await api("fallback", { ...asked, target: select.value }).then(
      (found) => (found ? [element("strong", {}, title(found.target, codes[found.target_language])), generatedMark()] : ["The translator wrote nothing."]),
      (error) => [error.message],
    );
    answer.replaceChildren(...shown);
  };
  return form;
}
