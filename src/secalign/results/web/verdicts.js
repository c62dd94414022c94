import { element, store, stored } from "./shared.js";

// Verdicts live in the browser only: { source, target, title, rows: [[answer, verdict]] }, oldest first.
export const allVerdicts = () => stored("verdicts", []);

export const saveVerdicts = (verdicts) => store("verdicts", verdicts);

// A title whose first answer is merely wrong still needs one.
export const settles = ({ rows }) => rows.some(([answer, verdict]) => verdict === "right" || !answer);

// As the reader of corrections expects: a leading apostrophe keeps a spreadsheet from running a formula.
function cell(text) {
  const safe = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /["\t]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export function downloadVerdicts() {
  const said = allVerdicts().flatMap(({ source, target, title, rows }) => rows.map((row) => [source, target, title, ...row]));
  const rows = new Map(said.map((row) => [row.slice(0, 4).join("\t"), row])).values(); // the last word on an answer counts
  const lines = [["source_language", "target_language", "source", "target", "verdict"], ...rows].map((row) => `${row.map(cell).join("\t")}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
  element("a", { href, download: "corrections.tsv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
