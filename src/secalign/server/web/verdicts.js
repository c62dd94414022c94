import { element, store, stored } from "./shared.js";

// Verdicts live in the browser only, oldest first:
// { scope, source, target, title, rows: [[answer, verdict]], topic, explains }.
// `topic` is the id of the title's topic. `explains` marks one that says what a wiki's own title means.
export const allVerdicts = () =>
  stored("verdicts", [])
    .filter(({ rows }) => rows.every(([answer, verdict]) => verdict !== "right" || hasText(answer)))
    .map((verdict) => ({ scope: "pair", ...verdict }));

export const hasText = (text) => /[^\s\p{Default_Ignorable_Code_Point}\p{Cc}]/u.test(text);

export const saveVerdicts = (verdicts) => store("verdicts", verdicts);

// They come along with pasted text, and an export would read a title of nothing else as empty.
export const cleaned = (text) => text.replace(/[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g, "").trim().replace(/\s+/g, " ");

// A title whose first answer is merely wrong still needs one.
export const settles = ({ rows }) => rows.some(([answer, verdict]) => verdict === "right" || (!answer && verdict === "wrong"));

// The same for all verdicts that answer one question, whichever language it was asked in.
export function questionOf({ scope, source, target, title, rows, topic, explains }) {
  if (explains) return ["meaning", target, rows[0][0]].join("\t");
  return (scope === "topic" && topic ? [scope, target, topic] : [scope, source, target, title]).join("\t");
}

// A question has one answer: a new one takes the place of any that another tab has saved.
export function withVerdict(verdicts, verdict) {
  const isRival = (other) => questionOf(other) === questionOf(verdict) && (settles(other) || isWithdrawal(other));
  return [...verdicts.filter((other) => !(settles(verdict) && isRival(other))), verdict];
}

export const isWithdrawal = ({ rows }) => rows[0][1] === "withdrawn";

// A row of a corrections file, as the server reads it.
export const fromRow = (row) => ({ scope: row.scope, source: row.source_language, target: row.target_language, title: row.source, rows: [[row.target, row.verdict]], topic: row.topic });

const same = (a, b) => a.toLowerCase() === b.toLowerCase();

// "No counterpart" contradicts any right answer, and a title can't be both right and wrong.
function overrules([answer, verdict], [earlierAnswer, earlierVerdict]) {
  if (same(answer, earlierAnswer)) return true;
  return (!answer || !earlierAnswer) && verdict !== earlierVerdict && ![verdict, earlierVerdict].includes("withdrawn");
}

// Whether a verdict of this browser stands in place of an exported one.
export function replaces(verdict, exported) {
  if (questionOf({ ...verdict, explains: false }) !== questionOf(exported)) return verdict.explains && settles(verdict) && exported.scope === "topic" && exported.target === verdict.target && exported.rows[0][1] === "right" && same(exported.rows[0][0], verdict.rows[0][0]);
  return overrules(verdict.rows[0], exported.rows[0]) || (!verdict.explains && settles(verdict) && settles(exported));
}

// The last word counts, so that an export never refuses the file.
function standingRows(exported) {
  const own = allVerdicts();
  const kept = exported.filter((old) => !own.some((verdict) => replaces(verdict, old)));
  const withdrawn = exported.filter((old) => !kept.includes(old)).map((old) => ({ ...old, rows: [[old.rows[0][0], "withdrawn"]] }));
  // A topic is named by its first right row, so a name comes before titles that only belong to it.
  const explaining = own.filter((verdict) => verdict.explains);
  const names = kept.filter((old) => old.rows[0][1] === "right" && explaining.some((verdict) => questionOf({ ...verdict, explains: false }) === questionOf(old)));
  const byTitle = new Map();
  for (const { scope, source, target, title, rows } of [...withdrawn, ...names, ...own.filter((verdict) => !verdict.explains), ...explaining]) {
    const key = [scope, source, target, title].join("\t");
    const standing = byTitle.get(key) ?? [];
    for (const row of rows) {
      const at = standing.findIndex((earlier) => same(earlier[3], row[0]) && earlier[4] === row[1]);
      if (at < 0) standing.splice(0, Infinity, ...standing.filter((earlier) => !overrules(row, earlier.slice(3))), [source, target, title, ...row, scope]);
    }
    byTitle.set(key, standing);
  }
  return [...byTitle.values()].flat();
}

// As the reader of corrections expects: a leading apostrophe keeps a spreadsheet from running a formula.
function cell(text) {
  const safe = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /["\t]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export function downloadVerdicts(exported) {
  const header = ["source_language", "target_language", "source", "target", "verdict", "scope"];
  const lines = [header, ...standingRows(exported)].map((row) => `${row.map(cell).join("\t")}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
  element("a", { href, download: "corrections.tsv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
