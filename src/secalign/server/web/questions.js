import { api, count, note, probability, title } from "./shared.js";
import { asTitle, settles, subjectOf } from "./verdicts.js";

// Each way to review gives { questions, progress(settled) }, and none has keys of its own. A question has:
//   uses, heading, prompt, example: { source, title }, ids: those that `idsOf` gives the verdicts on it,
//   isSettled(verdicts), choices: [{ label, aside, verdict }], typed(text) and none, which give verdicts too.
export const MODES = { topics, titles, pair, sample };

const meaningOf = (wiki, text) => `${wiki} explains ${text.toLowerCase()}`;

export const idsOf = (one) => [...(one.scope === "meaning" ? [] : [subjectOf(one)]), ...(one.scope === "pair" ? [] : [meaningOf(one.target_language, one.target)])];

const percent = (part, whole) => `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;

const usesSettled = (found, whose) => (settled) => {
  const gained = settled.reduce((sum, question) => sum + question.uses, 0);
  const share = (uses) => percent(uses, found.uses);
  return `${share(found.settled_uses + gained)} of section uses${whose} are settled: ${share(found.settled_uses)} by the export, and ${share(gained)} by you.`;
};

const namesOf = (subject, wikis) => Object.entries(subject.names).flatMap(([wiki, name], at) => [at ? " · " : "", title(name, wikis.codes[wiki])]);

function onTopic(subject, target_language, scope) {
  const [[source_language, source]] = Object.entries(subject.names);
  return { source_language, target_language, source, scope, topic: subject.topic };
}

// A question whose answer is a title in the target wiki.
function forTitle(about, answers, wikis, rest) {
  const say = (target, verdict) => ({ ...about, target, verdict });
  return {
    ids: [subjectOf(about)],
    choices: answers.map(([text, aside]) => ({ label: [title(text, wikis.codes[about.target_language])], aside, verdict: say(text, "right") })),
    typed: async (text) => say(await asTitle(text, about.target_language), "right"),
    none: say("", "wrong"),
    isSettled: (verdicts) => verdicts.some(settles),
    example: { source: about.source_language, title: about.source },
    ...rest,
  };
}

async function topics({ target, languages, topic }, wikis) {
  const found = await api("review/topics", { target, languages, ...(topic && { topic }) });
  const questions = found.topics.map((subject) => {
    const answers = subject.titles.map((text, at) => [text, at ? "" : note("its name today")]);
    return forTitle(onTopic(subject, target, "topic"), answers, wikis, {
      uses: subject.uses,
      heading: namesOf(subject, wikis),
      prompt: `${count(subject.uses, "use")} in other wikis. What is it called in ${wikis.name(target)}?`,
    });
  });
  return { questions, progress: usesSettled(found, " in all other wikis") };
}

async function titles({ target, languages }, wikis) {
  const found = await api("review/titles", { target, languages });
  const questions = found.titles.map(({ title: text, uses, topic, choices }) => {
    const say = (subject, verdict) => ({ ...onTopic(subject, target, "meaning"), target: text, verdict });
    const today = choices.find((subject) => subject.topic === topic);
    return {
      ids: [meaningOf(target, text)],
      uses,
      heading: [title(text, wikis.codes[target])],
      prompt: `${count(uses, "use")} in ${wikis.name(target)}. What does it mean?`,
      example: { source: target, title: text },
      choices: choices.map((subject) => ({ label: namesOf(subject, wikis), aside: subject === today ? note("its topic today") : "", verdict: say(subject, "right") })),
      typedLabel: `What it means, in ${languages.split(",").map((wiki) => wikis.names[wikis.find(wiki)]).join(" or ")}`,
      async typed(meaning) {
        for (const source of languages.split(",").map((wiki) => wikis.find(wiki)).filter((wiki) => wiki !== target)) {
          const [known] = await api("topics", { title: await asTitle(meaning, source), source });
          if (known) return say({ topic: known.id, names: { [source]: known.names[source] ?? meaning } }, "right");
        }
        throw new Error(`Nothing was recorded: no topic is called “${meaning}”. Try a usual section title, or skip this one.`);
      },
      none: today && say(today, "wrong"),
      noneLabel: "None of these",
      isSettled: (verdicts) => verdicts.some((one) => one.verdict === "right" || one.scope === "meaning"),
    };
  });
  return { questions, progress: usesSettled(found, ` in ${wikis.names[target]}`) };
}

function onPair(source_language, target_language, source, uses, answers, wikis, verb) {
  return forTitle({ source_language, target_language, source, scope: "pair" }, answers, wikis, {
    uses,
    heading: [title(source, wikis.codes[source_language])],
    prompt: `${count(uses, "use")}. ${verb} in ${wikis.name(target_language)}?`,
  });
}

async function pair({ source, target, threshold, title: first }, wikis) {
  const found = await api("review", { source, target, threshold, ...(first && { title: first }) });
  const questions = found.titles.map(({ title: text, uses, answers, topic }) => {
    const question = onPair(source, target, text, uses, answers.map((answer) => [answer.target, probability(answer.probability)]), wikis, answers.length ? "Which is it" : "What is it");
    return { ...question, ids: [...question.ids, ...(topic ? [subjectOf({ target_language: target, scope: "topic", topic })] : [])] };
  });
  const progress = usesSettled(found, "");
  return { questions, progress: (settled) => progress(settled) + (found.through_hubs ? " This pair is answered through topics and the hubs." : "") };
}

// No probability is shown, and a wrong answer needs no better one: this is a measurement.
async function sample({ target }, wikis) {
  const found = await api("review/sample", { target });
  const isOpen = (row) => row.right === null;
  const open = [...new Map([...found.most_used, ...found.sample].filter(isOpen).map((row) => [row.source, row])).values()];
  const all = new Set([...found.most_used, ...found.sample].map((row) => row.source)).size;
  const questions = open.map((row) => ({
    ...onPair(found.hub, target, row.source, row.uses, [[row.target, ""]], wikis, "Would an editor accept this"),
    isSettled: (verdicts) => verdicts.length > 0,
  }));
  const progress = (settled) => `${all - open.length + settled.length} of ${count(all, "answer")} are judged. The most used come first. The report takes this wiki's precision from the random ones after them.`;
  return { questions, progress };
}
