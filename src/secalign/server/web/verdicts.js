import { element, store, stored } from "./shared.js";

// Verdicts live in the browser only: { source, target, title, rows: [[answer, verdict]] }, oldest first.
export const allVerdicts = () => stored("verdicts", []).filter(({ rows }) => rows.every(([answer, verdict]) => verdict !== "right" || hasText(answer)));

export const hasText = (text) => /[^\s\p{Default_Ignorable_Code_Point}\p{Cc}]/u.test(text);

export const saveVerdicts = (verdicts) => store("verdicts", verdicts);

// A title whose first answer is merely wrong still needs one.
export const settles = ({ rows }) => rows.some(([answer, verdict]) => verdict === "right" || !answer);

// As the reader of corrections expects: a leading apostrophe keeps a spreadsheet from running a formula.
function cell(text) {
  const safe = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /["\t]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

// "No counterpart" contradicts any right answer, and a title can't be both right and wrong.
function overrules([answer, verdict], [earlierAnswer, earlierVerdict]) {
  if (answer.toLowerCase() === earlierAnswer.toLowerCase()) return true;
  return (!answer || !earlierAnswer) && verdict !== earlierVerdict;
}

// The last word counts, so that an export never refuses the file.
function standingRows() {
  const byTitle = new Map();
  for (const { source, target, title, rows } of allVerdicts()) {
    const key = [source, target, title].join("\t");
    const kept = (byTitle.get(key) ?? []).filter((earlier) => !rows.some((row) => overrules(row, earlier.slice(3))));
    byTitle.set(key, [...kept, ...rows.map((row) => [source, target, title, ...row])]);
  }
  return [...byTitle.values()].flat();
}

export function downloadVerdicts() {
  const lines = [["source_language", "target_language", "source", "target", "verdict"], ...standingRows()].map((row) => `${row.map(cell).join("\t")}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
  element("a", { href, download: "corrections.tsv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
