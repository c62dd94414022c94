import { setUpCompare } from "./compare.js";
import { setUpGaps } from "./gaps.js";
import { setUpMap } from "./map.js";
import { setUpOutline } from "./outline.js";
import { setUpReview } from "./review.js";
import { setUpSearch } from "./search.js";
import { api, element, warning } from "./shared.js";
import { setUpTopics } from "./topics.js";
import { setUpVerdicts } from "./verdict_list.js";
import { Wikis } from "./wikis.js";

const SET_UP = { search: setUpSearch, compare: setUpCompare, topics: setUpTopics, outline: setUpOutline, gaps: setUpGaps, review: setUpReview, verdicts: setUpVerdicts, map: setUpMap };
const problems = document.getElementById("problems");
const views = {};
let loading;

async function load() {
  const overview = await api("pairs");
  const wikis = new Wikis(overview);
  problems.replaceChildren(...overview.problems.map((text) => warning(wikis.worded(text))));
  document.querySelector("nav [href=report]").hidden = !overview.has_report;
  return wikis;
}

// The address holds the view and its query, so that links and the back button work.
async function route() {
  const wikis = await (loading ??= load()).catch((error) => {
    loading = undefined;
    problems.replaceChildren(warning(error.message), element("button", { onclick: route }, "Try again"));
  });
  if (!wikis) return;
  const [, wanted, asked] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const [name, query] = [Object.hasOwn(SET_UP, wanted) ? wanted : "search", new URLSearchParams(asked)];
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const section = document.getElementById(name);
  wikis.offerChoice(document.getElementById("languages"), query);
  try {
    await (views[name] ??= SET_UP[name](section, wikis))(query);
  } catch (error) {
    section.querySelector("[role=status]").textContent = wikis.worded(error.message);
  }
}

addEventListener("hashchange", route);
route();
