import { api, count, element, note, remember, title } from "./shared.js";
import { allVerdicts, cleaned, downloadVerdicts, fromRow, hasText, isWithdrawal, questionOf, replaces, saveVerdicts, withVerdict } from "./verdicts.js";

const SHOWN = 300;

const exportedVerdicts = async () => (await api("verdicts")).map(fromRow);

export function inWords({ source, target, title: text, rows: [[answer, verdict]] }, wikis) {
  const [ours, theirs] = [title(text, wikis.codes[source]), title(answer, wikis.codes[target])];
  return answer ? ["“", ours, verdict === "wrong" ? "” is not “" : "” is “", theirs, "”."] : ["“", ours, "” has no counterpart."];
}

// The buttons that download, load and forget verdicts. Returns what brings their tally up to date.
export function setUpSaving(place, told, changed) {
  place.append(document.getElementById("saving").content.cloneNode(true));
  const [download, load, forget, reallyForget, keepThem] = place.querySelectorAll("button");
  const [file, tally, question] = ["input", ".faint", ".forgetting"].map((selector) => place.querySelector(selector));
  const complain = (error) => (told.textContent = error.message);
  download.onclick = () => exportedVerdicts().then(downloadVerdicts, complain);
  load.onclick = () => file.click();
  file.onchange = async () => {
    const rows = await api("verdicts", {}, file.files[0]).catch((error) => void complain(error));
    file.value = "";
    if (!rows) return;
    const loaded = rows.map(fromRow);
    const answered = new Set();
    for (const verdict of loaded.filter(({ rows }) => rows[0][1] === "right")) {
      // A topic's later titles belong to it, and are not its name.
      verdict.explains = verdict.scope === "topic" && answered.has(questionOf(verdict));
      answered.add(questionOf(verdict));
    }
    const questions = new Set(loaded.map(questionOf));
    saveVerdicts([...allVerdicts().filter((verdict) => !questions.has(questionOf(verdict))), ...loaded]);
    changed();
    told.textContent = `Loaded ${count(loaded.length, "verdict")}.`;
  };
  // Asked on the page, since a frame such as Airflow's allows no dialog.
  forget.onclick = () => {
    question.hidden = false;
    keepThem.focus();
  };
  keepThem.onclick = () => (question.hidden = true);
  reallyForget.onclick = (event) => {
    if (event.detail > 1) return;
    saveVerdicts([]);
    changed();
    told.textContent = "Every verdict was forgotten.";
  };
  return () => {
    const questions = new Set(allVerdicts().map(questionOf));
    tally.textContent = `${count(questions.size, "title")} reviewed, kept in this browser. Give the file to an export as its corrections.`;
    download.disabled = forget.disabled = !questions.size;
    question.hidden = true;
  };
}

export function setUpVerdicts(section, wikis) {
  const [form, status, results, recorded] = ["form", "[role=status]", ".results", ".recorded"].map((selector) => section.querySelector(selector));
  const showTally = setUpSaving(section.querySelector(".saving"), recorded, () => show());
  let exported = [];
  const equal = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  function change(verdicts, ...told) {
    saveVerdicts(verdicts);
    show();
    recorded.replaceChildren(...told);
    recorded.focus();
  }

  function withdraw(verdict, isExported) {
    const rest = allVerdicts().filter((other) => !equal(other, verdict));
    // The export's copy would otherwise stand.
    const copy = isExported ? verdict : exported.find((old) => replaces(verdict, old) && equal(old.rows, verdict.rows));
    const withdrawal = copy ? [{ ...copy, rows: [[copy.rows[0][0], "withdrawn"]] }] : [];
    change([...rest, ...withdrawal], "Withdrawn: ", ...inWords(verdict, wikis));
  }

  function editor(verdict) {
    const input = element("input", { value: verdict.rows[0][0], dir: "auto", maxLength: 500, required: true });
    const onsubmit = (event) => {
      event.preventDefault();
      const better = { ...verdict, rows: [[cleaned(input.value), "right"]] };
      if (hasText(input.value)) change(withVerdict(allVerdicts().filter((other) => !equal(other, verdict)), better), "Recorded: ", ...inWords(better, wikis));
    };
    return element("form", { onsubmit }, element("label", { className: "wide" }, "The right title", input), element("button", {}, "Save"));
  }

  function row(verdict, isExported) {
    const button = (text, onclick) => element("button", { type: "button", className: "quiet", onclick }, text);
    const edit = () => {
      buttons.replaceWith(editor(verdict));
      made.querySelector("input").select();
    };
    const keep = () => change(allVerdicts().filter((other) => !equal(other, verdict)), "The exported verdict stands.");
    const buttons = element("span", { className: "buttons" }, ...(isWithdrawal(verdict) ? [button("Keep it", keep)] : [button("Change", edit), button("Withdraw", () => withdraw(verdict, isExported))]));
    const words = element(isWithdrawal(verdict) ? "s" : "span", {}, ...inWords(verdict, wikis));
    const where = `${verdict.scope === "topic" ? "The topic, from any language" : wikis.name(verdict.source)} → ${wikis.name(verdict.target)}`;
    const made = element("li", {}, element("span", {}, words, isExported ? note("exported") : isWithdrawal(verdict) ? note("withdrawn") : "", element("small", {}, where)), buttons);
    return made;
  }

  function show() {
    showTally();
    const [own, wanted] = [allVerdicts(), form.elements.filter.value.trim().toLowerCase()];
    const standing = exported.filter((old) => !own.some((verdict) => replaces(verdict, old)));
    const fits = ([one]) => [one.title, one.rows[0][0], wikis.name(one.source), wikis.name(one.target)].some((text) => text.toLowerCase().includes(wanted));
    const found = [...own.toReversed().map((one) => [one, false]), ...standing.map((one) => [one, true])].filter(fits);
    status.textContent = `${count(found.length, "verdict")}, the newest first.${found.length > SHOWN ? ` The first ${SHOWN} are shown; type a title to find others.` : ""} Changes reach an export through the downloaded file.`;
    results.replaceChildren(...found.slice(0, SHOWN).map((entry) => row(...entry)));
  }

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    remember("verdicts", new FormData(form));
    show();
  };
  addEventListener("storage", () => section.hidden || show());
  return async (query) => {
    form.elements.filter.value = query.get("filter") ?? "";
    recorded.replaceChildren();
    exported = await exportedVerdicts();
    show();
  };
}
