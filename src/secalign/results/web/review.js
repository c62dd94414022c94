import { api, count, element, go, probability, remember, tickets, title } from "./shared.js";
import { allVerdicts, downloadVerdicts, saveVerdicts, settles } from "./verdicts.js";

export function setUpReview(section, wikis) {
  const [form, other, status, card] = ["form", "form.other", "[role=status]", ".card"].map((selector) => section.querySelector(selector));
  const [download, forget, tally] = section.querySelector(".saved").children;
  const ticket = tickets();
  const skipped = new Map(); // each title, with how many verdicts there were by then
  let pair, review, current;
  let actions = {};

  const isOfPair = (verdict) => verdict.source === pair?.source && verdict.target === pair?.target;

  function save(verdicts) {
    try {
      saveVerdicts(verdicts);
      show();
    } catch {
      status.textContent = "This browser refuses to keep your verdicts. Allow it to store this site's data.";
    }
  }

  const judge = (...rows) => save([...allVerdicts(), { source: pair.source, target: pair.target, title: current.title, rows }]);

  function undo() {
    const verdicts = allVerdicts();
    const [text, before] = [...skipped].at(-1) ?? [];
    if (before === verdicts.length) return skipped.delete(text) && show();
    const last = verdicts.findLastIndex(isOfPair);
    if (last >= 0) save(verdicts.toSpliced(last, 1));
  }

  function show() {
    const verdicts = allVerdicts();
    tally.textContent = `${count(verdicts.length, "title")} reviewed, kept in this browser. Give the file to an export as its corrections.`;
    download.disabled = forget.disabled = !verdicts.length;
    card.hidden = !review;
    other.reset();
    [other.hidden, actions, current] = [true, {}, undefined];
    if (!review) return;
    const judged = new Map(verdicts.filter(isOfPair).map((verdict) => [verdict.title, verdict]));
    const gained = review.titles.reduce((sum, one) => sum + (judged.has(one.title) && settles(judged.get(one.title)) ? one.uses : 0), 0);
    const share = (uses) => `${((100 * uses) / Math.max(review.uses, 1)).toFixed(1)}%`;
    status.textContent = `${share(review.settled_uses + gained)} of section uses are settled: ${share(review.settled_uses)} by the export, and ${share(gained)} by you.`;
    // A title comes back once an export has removed the answer that was wrong.
    const isDone = ({ title: text, answers }) => judged.has(text) && (settles(judged.get(text)) || judged.get(text).rows[0][0] === answers[0]?.target);
    current = review.titles.find((one) => !isDone(one) && !skipped.has(one.title));
    other.hidden = !current;
    card.replaceChildren(...(current ? question(current) : [element("p", {}, "Nothing is left in this list. Download the corrections; after the next export it goes on.")]), button("u", "Undo", undo));
    card.focus();
  }

  function button(key, label, action) {
    actions[key] = action;
    return element("button", { type: "button", className: "quiet", onclick: action }, element("kbd", {}, key.toUpperCase()), " ", label);
  }

  function question({ title: text, uses, answers }) {
    const accept = (answer) => () => judge([answer.target, "right"]);
    const offers = answers.slice(0, 9).map((answer, at) => element("li", {}, button(`${at + 1}`, title(answer.target, wikis.codes[pair.target]), accept(answer)), probability(answer.probability)));
    return [
      element("h2", {}, title(text, wikis.codes[pair.source])),
      element("div", { className: "faint" }, `${count(uses, "use")}. ${answers.length ? "Which is it" : "What is it"} in ${wikis.name(pair.target)}?`),
      element("ol", {}, ...offers),
      ...(answers.length ? [button("r", "The first is right", accept(answers[0])), button("w", "The first is wrong", () => judge([answers[0].target, "wrong"]))] : []),
      button("t", "Another title", () => other.elements.title.focus()),
      button("n", "No counterpart", () => judge(["", "wrong"])),
      button("s", "Skip", () => skipped.set(text, allVerdicts().length) && show()),
    ];
  }

  addEventListener("keydown", (event) => {
    if (section.hidden || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.key === "Escape") return card.focus();
    // By its place where the layout isn't Latin, as a reviewer's often isn't.
    const key = /^[\x20-\x7e]$/.test(event.key) ? event.key.toLowerCase() : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
    if (event.target.matches("input, select") || !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key]();
  });
  other.onsubmit = (event) => {
    event.preventDefault();
    const typed = other.elements.title.value.trim().replace(/\s+/g, " ");
    if (typed) judge([typed, "right"]);
  };
  form.onsubmit = form.onchange = (event) => {
    event.preventDefault();
    wikis.selectPair(form.elements, new URLSearchParams());
    go("review", new FormData(form));
  };
  download.onclick = downloadVerdicts;
  forget.onclick = () => confirm("Forget every verdict in this browser? Download them first if you need them.") && save([]);

  return async (query) => {
    const isLatest = ticket();
    [review, status.textContent] = [undefined, ""];
    skipped.clear();
    show();
    wikis.selectPair(form.elements, query);
    const { threshold } = form.elements;
    threshold.value = [...threshold.options].find((option) => option.value === query.get("threshold"))?.value ?? "0.6";
    pair = Object.fromEntries(new FormData(form));
    remember("review", pair);
    const found = await api("review", pair).catch((error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) throw found;
    review = found;
    show();
  };
}
