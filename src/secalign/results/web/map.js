import { element, languageName } from "./shared.js";

// Cells never shrink below a label's height: with many wikis the map scrolls under fixed labels.
const SMALLEST_CELL = 13;
const LARGEST_CELL = 34;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const shade = (value) => `hsl(${60 + 150 * value} ${70 - 20 * value}% ${92 - 70 * value}%)`;

export function setUpMap(section, { pairs, language_codes: codes }) {
  const [form, status, grid, canvas, cursor] = ["form", "[role=status]", ".grid", "canvas", ".cursor"].map((s) => section.querySelector(s));
  const byDirection = new Map(pairs.map((pair) => [`${pair.source_language} ${pair.target_language}`, pair]));
  const [allSources, allTargets] = ["source_language", "target_language"].map((side) => bestCoveredFirst(pairs, side));
  let sources, targets, cell, position;

  function draw() {
    const wanted = form.elements.filter.value.toLowerCase().split(/[\s,]+/).filter(Boolean);
    const isShown = (wiki) => !wanted.length || wanted.includes(wiki) || wanted.includes(codes[wiki]);
    [sources, targets, position] = [allSources.filter(isShown), allTargets.filter(isShown), [0, 0]];
    const room = Math.min((section.clientWidth - 90) / targets.length, (0.7 * innerHeight - 40) / sources.length);
    cell = Math.max(SMALLEST_CELL, Math.min(LARGEST_CELL, Math.floor(room)));
    grid.style.setProperty("--cell", `${cell}px`);
    for (const [selector, wikis] of [[".rows", sources], [".columns", targets]]) {
      grid.querySelector(selector).replaceChildren(...wikis.map((wiki) => element("div", {}, codes[wiki])));
    }
    [canvas.width, canvas.height] = [cell * targets.length, cell * sources.length];
    const paint = canvas.getContext("2d");
    sources.forEach((source, row) =>
      targets.forEach((target, column) => {
        const value = byDirection.get(`${source} ${target}`)?.[form.elements.measure.value];
        paint.fillStyle = value == null ? "#8882" : shade(value);
        paint.fillRect(column * cell, row * cell, cell - 1, cell - 1);
      }),
    );
    cursor.hidden = true;
    status.textContent = `${sources.length} sources and ${targets.length} targets. Grey cells have no figure. Point at a cell, or use the arrow keys.`;
  }

  function select(row, column) {
    if (!sources[row] || !targets[column]) return;
    position = [row, column];
    Object.assign(cursor.style, { top: `${row * cell}px`, left: `${column * cell}px` });
    cursor.hidden = false;
    const names = [sources[row], targets[column]].map((wiki) => languageName(codes[wiki])).join(" → ");
    status.textContent = `${names}: ${describe(byDirection.get(`${sources[row]} ${targets[column]}`))}`;
  }

  canvas.onpointermove = canvas.onpointerdown = (event) => select(Math.floor(event.offsetY / cell), Math.floor(event.offsetX / cell));
  canvas.onkeydown = (event) => {
    if (!MOVES[event.key]) return;
    event.preventDefault();
    select(position[0] + MOVES[event.key][0], position[1] + MOVES[event.key][1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  form.oninput = draw;
  form.onsubmit = (event) => event.preventDefault();
  return draw;
}

function bestCoveredFirst(pairs, side) {
  const mean = (group) => group.reduce((sum, pair) => sum + pair.coverage, 0) / group.length;
  const groups = [...Map.groupBy(pairs, (pair) => pair[side])].map(([wiki, group]) => [wiki, mean(group)]);
  return groups.sort((a, b) => b[1] - a[1]).map(([wiki]) => wiki);
}

function describe(pair) {
  if (!pair) return "not aligned";
  const facts = [
    pair.coverage != null && `coverage ${pair.coverage.toFixed(2)}`,
    pair.mean_probability != null && `expected precision ${pair.mean_probability.toFixed(2)}`,
    pair.measured_precision != null && `measured precision ${pair.measured_precision.toFixed(2)} on ${pair.measured_sources} sources`,
  ];
  return facts.filter(Boolean).join(", ") || "aligned, without figures";
}
