import { setUpCompare } from "./compare.js";
import { setUpMap } from "./map.js";
import { setUpSearch } from "./search.js";
import { api } from "./shared.js";

const SET_UP = { search: setUpSearch, compare: setUpCompare, map: setUpMap };
const overview = api("pairs");
const views = {};

// The address holds the view and its query, so that links and the back button work.
async function route() {
  await overview.catch(() => {}); // a form shown earlier would lose what is typed into it
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(SET_UP, wanted) ? wanted : "search";
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const section = document.getElementById(name);
  try {
    const loaded = await overview;
    views[name] ??= SET_UP[name](section, loaded) ?? (() => {});
    views[name](new URLSearchParams(query));
  } catch (error) {
    section.querySelector("[role=status]").textContent = error.message;
  }
}

addEventListener("hashchange", route);
route();
