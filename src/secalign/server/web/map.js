import { count, element, remember } from "./shared.js";

// Cells never shrink below a label's height: with many wikis the map scrolls under fixed labels.
const SMALLEST_CELL = 13;
const LARGEST_CELL = 34;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const shade = (value) => `hsl(${60 + 150 * value} ${70 - 20 * value}% ${92 - 70 * value}%)`;

const FEW_TITLES = 100;
const AT_ONCE = 1000;
const MEASURES = {
  coverage: {
    basis: "confident_sources",
    meaning: "Of all headings in the source wiki, each counted as often as it is used, the share whose first answer is above 0.6.",
  },
  mean_probability: {
    basis: "confident_sources",
    meaning: "The mean probability of the first answers above 0.6, each title counted once. It is the model's own estimate, not a measurement.",
  },
  measured_precision: {
    basis: "measured_sources",
    meaning: "Of the labelled titles that have a right answer in the target wiki, the share whose first answer is one, in cross-validation. Only labelled pairs have it.",
  },
};

const restsOnFew = (pair, measure) => pair[MEASURES[measure].basis] != null && pair[MEASURES[measure].basis] < FEW_TITLES;

export function setUpMap(section, wikis) {
  const { pairs, codes } = wikis;
  const [form, status, grid, canvas, cursor] = ["form", "[role=status]", ".grid", "canvas", ".cursor"].map((s) => section.querySelector(s));
  const byDirection = new Map(pairs.map((pair) => [`${pair.source_language} ${pair.target_language}`, pair]));
  const [allSources, allTargets] = ["source_language", "target_language"].map((side) => bestCoveredFirst(pairs, side));
  let sources, targets, cell, position;

  // Names may have several words, so the longest run of words that names a wiki is taken.
  function filtered() {
    const [wanted, unknown] = [[], []];
    for (const words of form.elements.filter.value.split(/[,;]/).map((part) => part.split(/\s+/).filter(Boolean))) {
      while (words.length) {
        const length = words.map((_, at) => words.length - at).find((some) => wikis.find(words.slice(0, some).join(" ")));
        const name = words.splice(0, length ?? 1).join(" ");
        if (length) wanted.push(wikis.find(name));
        else unknown.push(name);
      }
    }
    return [wanted, unknown];
  }

  function draw() {
    const measure = form.elements.measure.value;
    const [wanted, unknown] = filtered();
    const isShown = (wiki) => wanted.length < 2 || wanted.includes(wiki);
    const isListed = ({ source_language: from, target_language: into }) => isShown(from) && isShown(into) && (wanted.length !== 1 || [from, into].includes(wanted[0]));
    const listed = pairs.filter((pair) => pair[measure] != null && isListed(pair));
    const [low, high] = [Math.min, Math.max].map((extreme) => listed.reduce((most, pair) => extreme(most, pair[measure]), listed[0]?.[measure] ?? 0));
    section.querySelectorAll(".legend b").forEach((end, at) => (end.textContent = [low, high][at].toFixed(2)));
    [sources, targets, position] = [allSources.filter(isShown), allTargets.filter(isShown), [0, 0]];
    const room = Math.min((section.clientWidth - 90) / targets.length, (0.7 * innerHeight - 40) / sources.length);
    cell = Math.max(SMALLEST_CELL, Math.min(LARGEST_CELL, Math.floor(room)));
    grid.style.setProperty("--cell", `${cell}px`);
    for (const [selector, side] of [[".rows", sources], [".columns", targets]]) {
      grid.querySelector(selector).replaceChildren(...side.map((wiki) => element("div", { title: wikis.name(wiki) }, codes[wiki])));
    }
    [canvas.width, canvas.height] = [cell * targets.length, cell * sources.length];
    const paint = canvas.getContext("2d");
    sources.forEach((source, row) =>
      targets.forEach((target, column) => {
        const pair = byDirection.get(`${source} ${target}`);
        const value = pair && isListed(pair) ? pair[measure] : null;
        paint.fillStyle = value == null ? "#8882" : shade((value - low) / (high - low || 1));
        paint.fillRect(column * cell, row * cell, cell - 1, cell - 1);
        paint.fillStyle = "#e8590c";
        if (value != null && restsOnFew(pair, measure)) paint.fillRect((column + 0.5) * cell - 3, (row + 0.5) * cell - 3, 5, 5);
      }),
    );
    cursor.hidden = true;
    section.querySelector(".meaning").textContent = MEASURES[measure].meaning;
    rank(listed, measure, AT_ONCE);
    const strange = unknown.length ? `No wiki here is called ${unknown.map((name) => `“${name}”`).join(" or ")}. ` : "";
    status.textContent = `${strange}${sources.length} sources and ${targets.length} targets. Grey cells have no figure. Point at a cell, or use the arrow keys.`;
  }

  function rank(shown, measure, limit) {
    const order = form.elements.order.value;
    shown.sort((a, b) => (b[measure] - a[measure]) * (order === "best" ? 1 : -1));
    section.querySelector("h2").textContent = `${count(shown.length, "pair")}, ${order} first`;
    Object.assign(section.querySelector(".more"), { hidden: shown.length <= limit, onclick: () => rank(shown, measure, 4 * limit) });
    const rows = shown.slice(0, limit).map((pair, at) => {
      const basis = pair[MEASURES[measure].basis];
      const few = restsOnFew(pair, measure);
      return element(
        "li",
        { className: few ? "few" : "" },
        element("span", { className: "faint" }, `${at + 1}`),
        element("span", {}, `${wikis.name(pair.source_language)} → ${wikis.name(pair.target_language)}`),
        element("span", {}, pair[measure].toFixed(2), element("span", { className: few ? "few-titles" : "faint" }, basis == null ? "" : ` on ${few ? "only " : ""}${count(basis, measure === "measured_precision" ? "title" : "confident title")}`)),
      );
    });
    section.querySelector(".results").replaceChildren(...rows);
  }

  function select(row, column) {
    if (!sources[row] || !targets[column]) return;
    position = [row, column];
    Object.assign(cursor.style, { top: `${row * cell}px`, left: `${column * cell}px` });
    cursor.hidden = false;
    const names = [sources[row], targets[column]].map((wiki) => wikis.name(wiki)).join(" → ");
    status.textContent = `${names}: ${describe(byDirection.get(`${sources[row]} ${targets[column]}`))}`;
  }

  canvas.onpointermove = canvas.onpointerdown = (event) => select(Math.floor(event.offsetY / cell), Math.floor(event.offsetX / cell));
  canvas.onkeydown = (event) => {
    if (!MOVES[event.key]) return;
    event.preventDefault();
    select(position[0] + MOVES[event.key][0], position[1] + MOVES[event.key][1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  form.oninput = () => {
    remember("map", new FormData(form));
    draw();
  };
  form.onsubmit = (event) => event.preventDefault();
  return (query) => {
    form.elements.measure.value = Object.hasOwn(MEASURES, query.get("measure")) ? query.get("measure") : "coverage";
    form.elements.order.value = query.get("order") === "weakest" ? "weakest" : "best";
    form.elements.filter.value = query.get("filter") ?? "";
    draw();
  };
}

function bestCoveredFirst(pairs, side) {
  const mean = (group) => group.reduce((sum, pair) => sum + pair.coverage, 0) / (group.filter((pair) => pair.coverage != null).length || 1);
  const groups = [...Map.groupBy(pairs, (pair) => pair[side])].map(([wiki, group]) => [wiki, mean(group)]);
  return groups.sort((a, b) => b[1] - a[1]).map(([wiki]) => wiki);
}

function describe(pair) {
  if (!pair) return "not aligned";
  if (pair.through_hubs) return "answered through topics and the hubs";
  const facts = [
    pair.coverage != null && `coverage ${pair.coverage.toFixed(2)}`,
    pair.mean_probability != null && `expected precision ${pair.mean_probability.toFixed(2)}`,
    pair.measured_precision != null && `measured precision ${pair.measured_precision.toFixed(2)} on ${pair.measured_sources} sources`,
  ];
  return facts.filter(Boolean).join(", ") || "aligned, without figures";
}
