import { api, element, store, stored, tickets } from "./shared.js";

// The browser keeps a log, oldest first, whose entries are the rows of a corrections file.
// Only the server works out which of them stand.
const COLUMNS = ["source_language", "target_language", "source", "target", "verdict", "scope", "time"];

const asRow = (entry) => Object.fromEntries(COLUMNS.map((name) => [name, entry[name]]));

export const idOf = (entry) => COLUMNS.map((name) => entry[name]).join("\t");

export const hasText = (text) => /[^\s\p{Default_Ignorable_Code_Point}\p{Cc}]/u.test(text);

// An earlier page kept no times. Its verdicts are older than any that has one.
function fromEarlierPage({ scope = "pair", source, target, title, rows, explains }, at) {
  const usable = rows.filter(([answer, verdict]) => verdict !== "right" || hasText(answer));
  return usable.map(([answer, verdict], nth) => ({
    source_language: source,
    target_language: target,
    source: title,
    target: answer,
    verdict,
    scope: explains ? "meaning" : scope,
    time: new Date(1000 * at + nth).toISOString(),
  }));
}

export const log = () => stored("verdicts", []).flatMap((entry, at) => (entry.rows ? fromEarlierPage(entry, at) : [entry]));

export const forget = () => store("verdicts", []);

// A title whose first answer is merely wrong still needs one.
export const settles = ({ target, verdict }) => verdict === "right" || (!target && verdict === "wrong");

// The same for all verdicts about one title or topic, whichever language it was asked in.
export const subjectOf = (one) => [one.target_language, ...(one.scope !== "pair" && one.topic ? [one.topic] : [one.scope, one.source_language, one.source])].join("\t");

// As it would stand in a wiki's heading. Invisible characters come along with pasted text.
export async function asTitle(typed, wiki) {
  const text = typed.replace(/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g, "").trim().replace(/\s+/g, " ");
  if (!hasText(text)) throw new Error("Nothing was recorded: that title has no visible character.");
  return /[[<{'&=]/.test(text) ? api("review/plain", { title: text, source: wiki }) : text;
}

// What stands in the folder and this browser together, for all wikis or one. `changed` is called whenever that does.
export class Verdicts {
  standing = [];
  overruled = [];
  #ticket = tickets();
  #replaced = new Map();

  constructor(changed) {
    this.changed = changed;
  }

  async refresh(target = this.target) {
    const isLatest = this.#ticket();
    this.target = target;
    const outcome = await api("verdicts/outcome", target ? { target } : {}, log().map(asRow), true);
    if (isLatest()) Object.assign(this, outcome).changed();
  }

  // Each is newer than all that is known, whatever this computer's clock says.
  #append(entries) {
    const known = [...log(), ...this.standing, ...this.overruled];
    const first = known.reduce((latest, one) => Math.max(latest, Date.parse(one.time) + 1 || 0), Date.now());
    const timed = entries.map((entry, at) => ({ ...entry, is_kept: false, time: new Date(first + at).toISOString() }));
    store("verdicts", [...log(), ...timed.map((one) => ({ ...asRow(one), topic: one.topic }))]);
    this.standing.unshift(...timed.filter((one) => one.verdict !== "withdrawn").toReversed());
    return timed;
  }

  // The page shows a change at once, and the server's word on it when that comes.
  #changing(change) {
    const result = change();
    this.changed();
    this.refresh().catch(() => {});
    return result;
  }

  isUnsent = (entry) => log().some((one) => idOf(one) === idOf(entry) && !one.downloaded);

  #withdraw(entry) {
    const others = this.standing.filter((one) => idOf(one) !== idOf(entry));
    // Without a target it withdraws all of its subject, so the others are said again.
    const again = entry.target ? [] : others.filter((one) => subjectOf(one) === subjectOf(entry) && one.scope === entry.scope);
    this.standing = others;
    this.#append([{ ...entry, verdict: "withdrawn" }, ...again.toReversed()]);
  }

  // An entry that never left this browser can simply go. Any other may be in the folder by now.
  #takeBack(entry, before) {
    let restored = before;
    if (this.isUnsent(entry)) {
      // What it merely overruled stands again by itself, with its own time.
      restored = before.filter((old) => this.#replaced.get(idOf(entry)).includes(idOf(old)));
      this.standing.push(...before.filter((old) => !restored.includes(old) && !this.standing.some((one) => idOf(one) === idOf(old))));
      store("verdicts", log().filter((one) => idOf(one) !== idOf(entry)));
      this.standing = this.standing.filter((one) => idOf(one) !== idOf(entry));
    } else this.#withdraw(entry);
    this.#append(restored.filter((old) => !this.standing.some((one) => idOf(one) === idOf(old))).toReversed());
  }

  record = (entry, replaced = []) =>
    this.#changing(() => {
      for (const old of replaced) this.#takeBack(old, []);
      const [timed] = this.#append([entry]);
      this.#replaced.set(idOf(timed), replaced.map(idOf));
      return timed;
    });

  // `before` is what stood on its subject when it was recorded.
  undo = (entry, before) => this.#changing(() => this.#takeBack(entry, before));

  withdraw = (entry) => this.#changing(() => this.#withdraw(entry));

  // Rows without a time are as old as their file.
  async load(file) {
    const rows = await api("verdicts", {}, file);
    const known = new Set(log().map(idOf));
    const timed = rows.map((row, at) => ({ ...row, time: row.time || new Date(file.lastModified - rows.length + at).toISOString(), downloaded: true }));
    store("verdicts", [...log(), ...timed.filter((row) => !known.has(idOf(row)))].sort((a, b) => (a.time < b.time ? -1 : +(a.time > b.time))));
    await this.refresh();
    return rows.length;
  }

  download() {
    const lines = [COLUMNS, ...log().map((entry) => COLUMNS.map((name) => entry[name]))].map((row) => `${row.map(cell).join("\t")}\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
    element("a", { href, download: "corrections.tsv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    store("verdicts", log().map((entry) => ({ ...entry, downloaded: true })));
    this.changed();
  }
}

// As the reader of corrections expects: a leading apostrophe keeps a spreadsheet from running a formula.
function cell(text) {
  const safe = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /["\t]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
