import { api, element, generatedBadge, title } from "./shared.js";

// Offers to translate a title for the wikis that have no confident answer. Each takes a moment.
export function generateForm(asked, lacking, wikis) {
  const [select, answer] = [element("select", {}), element("output", {})];
  wikis.fill(select, lacking, [wikis.carried("target"), ...wikis.chosen]);
  select.onchange = () => answer.replaceChildren();
  const label = element("label", {}, "No confident answer in", select);
  const form = element("form", { className: "generate" }, label, element("button", {}, "Generate a title"), answer);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const target = select.value;
    answer.textContent = "Translating…";
    const shown = await api("fallback", { ...asked, target }).then(
      (found) => (found ? [element("strong", {}, title(found.target, wikis.codes[found.target_language])), generatedBadge()] : ["The translator wrote nothing."]),
      (error) => [error.message],
    );
    if (target === select.value) answer.replaceChildren(...shown);
  };
  return form;
}
