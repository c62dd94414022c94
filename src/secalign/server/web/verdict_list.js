import { count, element, note, remember, title } from "./shared.js";
import { Verdicts, asTitle, forget, log, subjectOf } from "./verdicts.js";

const SHOWN = 300;

export function inWords({ source_language, target_language, source, target, verdict, scope }, wikis) {
  const [ours, theirs] = [title(source, wikis.codes[source_language]), title(target, wikis.codes[target_language])];
  if (scope === "meaning") return ["“", theirs, verdict === "wrong" ? "” doesn't mean “" : "” means “", ours, "”."];
  return target ? ["“", ours, verdict === "wrong" ? "” is not “" : "” is “", theirs, "”."] : ["“", ours, "” has no counterpart."];
}

// The buttons that download, load and forget verdicts. Returns what brings their tally up to date.
export function setUpSaving(place, told, verdicts) {
  place.append(document.getElementById("saving").content.cloneNode(true));
  const [download, load, askToForget, reallyForget, keepThem] = place.querySelectorAll("button");
  const [file, tally, question] = ["input", ".faint", ".forgetting"].map((selector) => place.querySelector(selector));
  const complain = (error) => (told.textContent = error.message);
  download.onclick = () => verdicts.download();
  load.onclick = () => file.click();
  file.onchange = async () => {
    await verdicts.load(file.files[0]).then((rows) => (told.textContent = `Loaded ${count(rows, "verdict")}.`), complain);
    file.value = "";
  };
  // Asked on the page, since a frame such as Airflow's allows no dialog.
  askToForget.onclick = () => {
    question.hidden = false;
    keepThem.focus();
  };
  keepThem.onclick = () => (question.hidden = true);
  reallyForget.onclick = (event) => {
    if (event.detail > 1) return;
    forget();
    verdicts.refresh().then(() => (told.textContent = "This browser's verdicts were forgotten."), complain);
  };
  return () => {
    const entries = log();
    const titles = new Set(entries.map((one) => (one.scope === "meaning" ? `${one.target_language} ${one.target}` : subjectOf(one))));
    const unsent = entries.filter((one) => !one.downloaded).length;
    const next = unsent ? `${count(unsent, "change")} still to be downloaded and sent.` : "Whoever keeps the results applies the file with secalign correct.";
    tally.textContent = `${count(titles.size, "title")} reviewed, kept in this browser. ${next}`;
    download.disabled = askToForget.disabled = !titles.size;
    question.hidden = true;
  };
}

export function setUpVerdicts(section, wikis) {
  const [form, status, results, recorded] = ["form", "[role=status]", ".results", ".recorded"].map((selector) => section.querySelector(selector));
  const verdicts = new Verdicts(show);
  const showTally = setUpSaving(section.querySelector(".saving"), recorded, verdicts);
  const refresh = () => section.hidden || verdicts.refresh().catch((error) => (status.textContent = error.message));

  function tell(what, verdict) {
    recorded.replaceChildren(what, ...inWords(verdict, wikis));
    recorded.focus();
  }

  function editor(verdict) {
    const input = element("input", { value: verdict.target, dir: "auto", maxLength: 500, required: true });
    const save = (target) => {
      input.blur();
      tell("Recorded: ", verdicts.record({ ...verdict, target, verdict: "right" }, [verdict]));
    };
    const onsubmit = (event) => {
      event.preventDefault();
      asTitle(input.value, verdict.target_language).then(save, (error) => (recorded.textContent = error.message));
    };
    return element("form", { onsubmit, className: "editor" }, element("label", { className: "wide" }, "The right title", input), element("button", {}, "Save"));
  }

  function row(verdict, stands) {
    const button = (text, onclick) => element("button", { type: "button", className: "quiet", onclick }, text);
    const edit = () => {
      buttons.replaceWith(editor(verdict));
      made.querySelector("input").select();
    };
    const withdraw = () => {
      verdicts.withdraw(verdict);
      tell("Withdrawn: ", verdict);
    };
    const keep = () => tell("Recorded: ", verdicts.record(verdict));
    const buttons = element("span", { className: "buttons" }, ...(stands ? [button("Change", edit), button("Withdraw", withdraw)] : [button("Keep it", keep)]));
    const words = element(stands ? "span" : "s", {}, ...inWords(verdict, wikis));
    const state = !stands ? "withdrawal to be sent" : verdict.is_kept ? "exported" : verdicts.isUnsent(verdict) ? "to be sent" : "downloaded, not yet applied";
    const where = `${verdict.scope === "pair" ? wikis.name(verdict.source_language) : "The topic, from any language"} → ${wikis.name(verdict.target_language)}`;
    const made = element("li", {}, element("span", {}, words, note(state), element("small", {}, where)), buttons);
    return made;
  }

  function show() {
    showTally();
    if (results.querySelector(".editor:focus-within")) return; // someone is typing
    const wanted = form.elements.filter.value.trim().toLowerCase();
    const fits = ([one]) => [one.source, one.target, wikis.name(one.source_language), wikis.name(one.target_language)].some((text) => text.toLowerCase().includes(wanted));
    const found = [...verdicts.overruled.map((one) => [one, false]), ...verdicts.standing.map((one) => [one, true])].filter(fits);
    status.textContent = `${count(found.length, "verdict")}, the newest first.${found.length > SHOWN ? ` The first ${SHOWN} are shown; type a title to find others.` : ""} Changes reach the results through the downloaded file.`;
    results.replaceChildren(...found.slice(0, SHOWN).map((entry) => row(...entry)));
  }

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    remember("verdicts", new FormData(form));
    show();
  };
  addEventListener("storage", refresh);
  addEventListener("focus", refresh);
  return async (query) => {
    form.elements.filter.value = query.get("filter") ?? "";
    recorded.replaceChildren();
    await verdicts.refresh();
  };
}
