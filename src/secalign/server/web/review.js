import { MODES, idsOf } from "./questions.js";
import { api, element, go, remember, tickets, title } from "./shared.js";
import { inWords, setUpSaving } from "./verdict_list.js";
import { Verdicts, log, settles, subjectOf } from "./verdicts.js";

export function setUpReview(section, wikis) {
  const [form, other, status, card, recorded] = ["form", "form.other", "[role=status]", ".card", ".recorded"].map((selector) => section.querySelector(selector));
  const ticket = tickets();
  const skipped = new Set();
  const steps = []; // what Undo can take back: only what was done since this list was opened
  const verdicts = new Verdicts(show);
  const showTally = setUpSaving(section.querySelector(".saving"), recorded, verdicts);
  let review, current, drawn;
  let staying; // a question that is shown until it is answered, whatever stands on it
  let saidOn = () => [];
  let actions = {};
  let wantsCard = true; // false while someone is choosing from a list, where letters are no verdicts

  function change(action, ...told) {
    other.reset();
    try {
      action();
    } catch {
      status.textContent = "This browser refuses to keep your verdicts. Allow it to store this site's data.";
      return;
    }
    recorded.replaceChildren(...told);
    card.focus();
  }

  function judge(verdict, stays = false) {
    const [question, before] = [current, saidOn(current).filter((one) => one.scope === verdict.scope)];
    // A question has one answer: a new one takes the place of any that another tab has just saved.
    const isRival = (one) => !one.downloaded && one.scope === verdict.scope && settles(one) && idsOf(one).some((id) => question.ids.includes(id));
    const rivals = settles(verdict) ? log().filter(isRival) : [];
    staying = stays ? question : undefined;
    change(() => steps.push({ question, before, verdict: verdicts.record(verdict, rivals) }), "Recorded: ", ...inWords(verdict, wikis));
    if (!stays) return;
    recorded.append(" Type the better title, press Enter to go on without one, or Escape to choose on the card.");
    other.elements.title.focus();
  }

  function skip() {
    skipped.add(current);
    steps.push({ question: current });
    staying = undefined;
    change(show, "Skipped “", ...current.heading.map((node) => node.cloneNode?.(true) ?? node), "”.");
  }

  function undo() {
    const step = steps.pop();
    if (!step) return recorded.replaceChildren("There is nothing to undo here. Older verdicts are in the ", element("a", { href: "#verdicts" }, "list of verdicts"), ".");
    skipped.delete(step.question);
    staying = step.question;
    if (step.verdict) change(() => verdicts.undo(step.verdict, step.before), "Taken back: ", ...inWords(step.verdict, wikis));
    else change(show);
  }

  function show() {
    showTally();
    card.hidden = !review;
    if (!review) return ([other.hidden, actions, current, drawn] = [true, {}, undefined, undefined]);
    const byId = Map.groupBy(verdicts.standing.flatMap((one) => idsOf(one).map((id) => [id, one])), ([id]) => id);
    saidOn = (question) => question.ids.flatMap((id) => byId.get(id) ?? []).map(([, one]) => one);
    const isSettled = (question) => question.isSettled(saidOn(question));
    status.textContent = review.progress(review.questions.filter(isSettled));
    // Someone who is typing keeps the question that they see.
    if (!other.elements.title.value) current = staying ?? review.questions.find((one) => !isSettled(one) && !skipped.has(one));
    const wrong = current?.choices.filter((choice) => saidOn(current).some((one) => rejects(one, choice.verdict))) ?? [];
    if (drawn && drawn.question === current && drawn.wrong === wrong.length) return;
    [drawn, actions, other.hidden] = [{ question: current, wrong: wrong.length }, {}, !current];
    other.querySelector("span").textContent = current?.typedLabel ?? "Another title";
    const nothing = element("p", {}, "Nothing is left in this list. Download the corrections; once they are applied, it goes on.");
    card.replaceChildren(...(current ? asked(current, wrong) : [nothing]), button("u", ["Undo"], undo));
  }

  const rejects = (one, choice) => one.verdict === "wrong" && one.target === choice.target && (choice.scope !== "meaning" || subjectOf(one) === subjectOf(choice));

  // The second click of a double click would land on the next title's button.
  function button(key, label, action) {
    actions[key] = action;
    const onclick = (event) => event.detail > 1 || action();
    return element("button", { type: "button", className: "quiet", onclick }, element("kbd", {}, key.toUpperCase()), " ", ...label);
  }

  function asked(question, wrong) {
    const open = question.choices.filter((choice) => !wrong.includes(choice)).slice(0, 9);
    const reject = ({ verdict }) => judge({ ...verdict, verdict: "wrong" }, true);
    const examples = element("div", { className: "faint examples" });
    (question.examples ??= api("examples", question.example, undefined, true)).then(
      (articles) => examples.append(...articles.flatMap((article, at) => [at ? " · " : "As in ", wikis.link(question.example.source, article, question.example.title, title(article))])),
      (error) => examples.append(`Examples could not be loaded. ${wikis.worded(error.message)}`),
    );
    return [
      element("h2", {}, ...question.heading),
      element("div", { className: "faint" }, question.prompt),
      examples,
      element(
        "ol",
        {},
        ...wrong.map((choice) => element("li", { className: "faint" }, element("s", {}, ...choice.label), "wrong")),
        ...open.map((choice, at) => element("li", {}, button(`${at + 1}`, choice.label, () => judge(choice.verdict)), choice.aside)),
      ),
      ...(open.length ? [button("r", ["The first is right"], () => judge(open[0].verdict)), button("w", ["The first is wrong"], () => reject(open[0]))] : []),
      button("t", [question.typedLabel ? "Type its meaning" : "Another title"], () => other.elements.title.focus()),
      question.none ? button("n", [question.noneLabel ?? "No counterpart"], () => judge(question.none)) : "",
      button("s", ["Skip"], skip),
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
  // Another tab has saved a verdict.
  addEventListener("storage", (event) => event.key === "secalign.verdicts" && review && verdicts.refresh().catch(() => {}));
  addEventListener("languages", () => section.hidden || form.requestSubmit());
  other.onsubmit = async (event) => {
    event.preventDefault();
    const [typed, question] = [other.elements.title.value, current];
    if (!typed) return question === staying && skip();
    try {
      const verdict = await question.typed(typed);
      if (question === current) judge(verdict);
    } catch (error) {
      recorded.textContent = wikis.worded(error.message);
    }
  };

  function chosen() {
    const { mode, source, target, threshold } = Object.fromEntries(new FormData(form));
    if (mode === "pair") return { mode, source, target, threshold };
    return { mode, target, ...(mode === "sample" ? {} : { languages: wikis.readLanguages(target) }) };
  }

  function arrange(query) {
    const { mode, source, target, threshold } = form.elements;
    const usual = query.has("source") || query.has("threshold") || !wikis.hasTopics ? "pair" : "topics";
    mode.value = Object.hasOwn(MODES, query.get("mode")) ? query.get("mode") : usual;
    for (const field of [source, threshold]) field.closest("label").hidden = mode.value !== "pair";
    form.querySelector(".reading").hidden = ["pair", "sample"].includes(mode.value);
    threshold.value = wikis.carried("threshold", [...threshold.options].find((option) => option.value === query.get("threshold"))?.value, "0.6");
    if (mode.value === "pair") wikis.selectPair(form.elements, query);
    else wikis.selectOne(target, "target", Object.keys(wikis.codes), query);
    form.querySelector(".reading span").textContent = wikis.readLanguages(target.value).split(",").map((code) => wikis.names[wikis.find(code)]).join(", ");
  }

  form.onsubmit = form.onchange = (event) => {
    event.preventDefault();
    wantsCard = event.type === "submit";
    if (form.elements.mode.value === "pair") wikis.matchTarget(form.elements);
    go("review", chosen());
  };

  return async (query) => {
    const isLatest = ticket();
    [review, steps.length, status.textContent] = [undefined, 0, "Loading…"];
    skipped.clear();
    other.reset();
    recorded.replaceChildren();
    show();
    arrange(query);
    const first = Object.fromEntries([...query].filter(([name]) => ["topic", "title"].includes(name)));
    const asking = { ...chosen(), ...first };
    remember("review", asking);
    const found = await Promise.all([MODES[asking.mode](asking, wikis), verdicts.refresh(asking.target)]).then(([list]) => list, (error) => error);
    if (!isLatest()) return;
    if (found instanceof Error) throw found;
    [review, staying] = [found, Object.keys(first).length ? found.questions[0] : undefined];
    show();
    if (wantsCard && !document.activeElement.matches("#review select") && !document.activeElement.closest("#languages")) card.focus();
    wantsCard = true;
  };
}
