import { api, count, element, go, probability, remember, tickets, title } from "./shared.js";
import { allVerdicts, downloadVerdicts, hasText, saveVerdicts, settles } from "./verdicts.js";

// They come along with pasted text, and an export would read a title of nothing else as empty.
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g;

export function setUpReview(section, wikis) {
  const [form, other, status, card, recorded] = ["form", "form.other", "[role=status]", ".card", ".recorded"].map((selector) => section.querySelector(selector));
  const [download, forget, tally] = section.querySelector(".saved").children;
  const [reallyForget, keepThem] = section.querySelectorAll(".forgetting button");
  const ticket = tickets();
  const skipped = new Map(); // each title, with how many verdicts there were by then
  let pair, review, current;
  let actions = {};
  let wantsCard = true; // false while someone is choosing from a list, where letters are no verdicts

  const isOfPair = (verdict) => verdict.source === pair?.source && verdict.target === pair?.target;

  function save(verdicts, ...told) {
    try {
      saveVerdicts(verdicts);
    } catch {
      status.textContent = "This browser refuses to keep your verdicts. Allow it to store this site's data.";
      return;
    }
    recorded.replaceChildren(...told);
    show();
    card.focus();
  }

  function inWords({ title: text, rows: [[answer, verdict]] }) {
    const [source, target] = [title(text, wikis.codes[pair.source]), title(answer, wikis.codes[pair.target])];
    return answer ? ["“", source, verdict === "right" ? "” is “" : "” is not “", target, "”."] : ["“", source, "” has no counterpart."];
  }

  function judge(row) {
    const verdict = { source: pair.source, target: pair.target, title: current.title, rows: [row] };
    save([...allVerdicts(), verdict], "Recorded: ", ...inWords(verdict));
    if (settles(verdict)) return;
    recorded.append(" Type the better title, or press Escape to choose on the card.");
    other.elements.title.focus();
  }

  function skip(text) {
    skipped.set(text, allVerdicts().length);
    recorded.replaceChildren("Skipped “", title(text), "”.");
    show();
    card.focus();
  }

  function undo() {
    const verdicts = allVerdicts();
    const [text, before] = [...skipped].at(-1) ?? [];
    if (before === verdicts.length) return skipped.delete(text) && save(verdicts);
    const last = verdicts.findLastIndex(isOfPair);
    if (last >= 0) save(verdicts.toSpliced(last, 1), "Taken back: ", ...inWords(verdicts[last]));
  }

  function show() {
    const verdicts = allVerdicts();
    const titles = new Set(verdicts.map((verdict) => [verdict.source, verdict.target, verdict.title].join("\t")));
    tally.textContent = `${count(titles.size, "title")} reviewed, kept in this browser. Give the file to an export as its corrections.`;
    download.disabled = forget.disabled = !verdicts.length;
    card.hidden = !review;
    other.reset();
    [other.hidden, reallyForget.parentElement.hidden, actions, current] = [true, true, {}, undefined];
    if (!review) return;
    const judged = Map.groupBy(verdicts.filter(isOfPair), (verdict) => verdict.title);
    const isSettled = (one) => judged.get(one.title)?.some(settles);
    const gained = review.titles.reduce((sum, one) => sum + (isSettled(one) ? one.uses : 0), 0);
    const share = (uses) => `${((100 * uses) / Math.max(review.uses, 1)).toFixed(1)}%`;
    status.textContent = `${share(review.settled_uses + gained)} of section uses are settled: ${share(review.settled_uses)} by the export, and ${share(gained)} by you.`;
    current = review.titles.find((one) => !isSettled(one) && !skipped.has(one.title));
    other.hidden = !current;
    const wrong = (judged.get(current?.title) ?? []).map((verdict) => verdict.rows[0][0]);
    card.replaceChildren(...(current ? question(current, wrong) : [element("p", {}, "Nothing is left in this list. Download the corrections; after the next export it goes on.")]), button("u", "Undo", undo));
  }

  // The second click of a double click would land on the next title's button.
  function button(key, label, action) {
    actions[key] = action;
    const onclick = (event) => event.detail > 1 || action();
    return element("button", { type: "button", className: "quiet", onclick }, element("kbd", {}, key.toUpperCase()), " ", label);
  }

  function question({ title: text, uses, answers: offered }, wrong) {
    const answers = offered.filter((answer) => !wrong.includes(answer.target));
    const accept = (answer) => () => judge([answer.target, "right"]);
    const choices = answers.slice(0, 9).map((answer, at) => element("li", {}, button(`${at + 1}`, title(answer.target, wikis.codes[pair.target]), accept(answer)), probability(answer.probability)));
    return [
      element("h2", {}, title(text, wikis.codes[pair.source])),
      element("div", { className: "faint" }, `${count(uses, "use")}. ${answers.length ? "Which is it" : "What is it"} in ${wikis.name(pair.target)}?`),
      element("ol", {}, ...wrong.map((answer) => element("li", { className: "faint" }, element("s", {}, title(answer)), "wrong")), ...choices),
      ...(answers.length ? [button("r", "The first is right", accept(answers[0])), button("w", "The first is wrong", () => judge([answers[0].target, "wrong"]))] : []),
      button("t", "Another title", () => other.elements.title.focus()),
      button("n", "No counterpart", () => judge(["", "wrong"])),
      button("s", "Skip", () => skip(text)),
    ];
  }

  addEventListener("keydown", (event) => {
    if (section.hidden || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.key === "Escape") return card.focus();
    // By its place where the layout isn't Latin, as a reviewer's often isn't.
    const key = /^[\x20-\x7e]$/.test(event.key) ? event.key.toLowerCase() : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
    if (!card.contains(event.target) || !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key]();
  });
  other.onsubmit = (event) => {
    event.preventDefault();
    const typed = other.elements.title.value.replace(INVISIBLE, "").trim().replace(/\s+/g, " ");
    if (hasText(typed)) judge([typed, "right"]);
    else recorded.replaceChildren("Nothing was recorded: that title has no visible character.");
  };
  form.onsubmit = form.onchange = (event) => {
    event.preventDefault();
    wantsCard = event.type === "submit";
    wikis.selectPair(form.elements, new URLSearchParams());
    go("review", new FormData(form));
  };
  download.onclick = downloadVerdicts;
  // Asked on the page, since a frame such as Airflow's allows no dialog.
  forget.onclick = () => {
    reallyForget.parentElement.hidden = false;
    keepThem.focus();
  };
  keepThem.onclick = () => (reallyForget.parentElement.hidden = true);
  reallyForget.onclick = (event) => event.detail > 1 || save([], "Every verdict was forgotten.");

  return async (query) => {
    const isLatest = ticket();
    [review, status.textContent] = [undefined, ""];
    skipped.clear();
    recorded.replaceChildren();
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
    if (wantsCard && !document.activeElement.matches("#review select")) card.focus();
    wantsCard = true;
  };
}
