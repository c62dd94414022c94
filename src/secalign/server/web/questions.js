import { api, count, element, note, probability, title } from "./shared.js";
import { questionOf, settles } from "./verdicts.js";

// Each way to review gives { questions, progress(settled) }. A question has:
//   id, uses, heading, prompt, example: { source, title },
//   choices: [{ label, aside, verdict }], typed(text) and none, which give verdicts too.
export const MODES = { topics, titles, pair, sample };

const percent = (part, whole) => `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;

const usesSettled = (found, whose) => (settled) => {
  const gained = settled.reduce((sum, question) => sum + question.uses, 0);
  const share = (uses) => percent(uses, found.uses);
  return `${share(found.settled_uses + gained)} of section uses${whose} are settled: ${share(found.settled_uses)} by the export, and ${share(gained)} by you.`;
};

const namesOf = (subject, wikis) => Object.entries(subject.names).flatMap(([wiki, name], at) => [at ? " · " : "", title(name, wikis.codes[wiki])]);

function onTopic(subject, target, row, more = {}) {
  const [[source, name]] = Object.entries(subject.names);
  return { scope: "topic", source, target, title: name, rows: [row], topic: subject.topic, ...more };
}

// A question whose answer is a title in the target wiki.
function forTitle(say, answers, code, rest) {
  return {
    id: questionOf(say(["", "wrong"])),
    choices: answers.map(([text, aside]) => ({ label: [title(text, code)], aside, verdict: say([text, "right"]) })),
    typed: (text) => say([text, "right"]),
    none: say(["", "wrong"]),
    isSettled: (verdicts) => verdicts.some(settles),
    ...rest,
  };
}

async function topics({ target, languages, topic }, wikis) {
  const found = await api("review/topics", { target, languages, ...(topic && { topic }) });
  const questions = found.topics.map((subject) => {
    const [[source, name]] = Object.entries(subject.names);
    const answers = subject.titles.map((text, at) => [text, at ? "" : note("its name today")]);
    return forTitle((row) => onTopic(subject, target, row), answers, wikis.codes[target], {
      uses: subject.uses,
      heading: namesOf(subject, wikis),
      prompt: `${count(subject.uses, "use")} in other wikis. What is it called in ${wikis.name(target)}?`,
      example: { source, title: name },
    });
  });
  return { questions, progress: usesSettled(found, " in all other wikis") };
}

async function titles({ target, languages }, wikis) {
  const found = await api("review/titles", { target, languages });
  const questions = found.titles.map(({ title: text, uses, topic, choices }) => {
    const say = (subject, verdict) => onTopic(subject, target, [text, verdict], { explains: true });
    const today = choices.find((subject) => subject.topic === topic);
    return {
      id: questionOf({ explains: true, target, rows: [[text]] }),
      uses,
      heading: [title(text, wikis.codes[target])],
      prompt: `${count(uses, "use")} in ${wikis.name(target)}. What does it mean?`,
      example: { source: target, title: text },
      choices: choices.map((subject) => ({ label: namesOf(subject, wikis), aside: subject === today ? note("its topic today") : "", verdict: say(subject, "right") })),
      typedLabel: `What it means, in ${languages.split(",").map((wiki) => wikis.names[wikis.find(wiki)]).join(" or ")}`,
      async typed(meaning) {
        for (const source of languages.split(",").map((wiki) => wikis.find(wiki)).filter((wiki) => wiki !== target)) {
          const [known] = await api("topics", { title: meaning, source });
          if (known) return say({ topic: known.id, names: { [source]: known.names[source] ?? meaning } }, "right");
        }
        throw new Error(`Nothing was recorded: no topic is called “${meaning}”. Try a usual section title, or skip this one.`);
      },
      none: today && { ...say(today, "wrong"), final: true },
      noneLabel: "None of these",
      isSettled: (verdicts) => verdicts.some((verdict) => settles(verdict) || verdict.final),
    };
  });
  return { questions, progress: usesSettled(found, ` in ${wikis.names[target]}`) };
}

function onPair(source, target, text, uses, answers, wikis, verb) {
  const say = (row) => ({ scope: "pair", source, target, title: text, rows: [row] });
  return forTitle(say, answers, wikis.codes[target], {
    uses,
    heading: [title(text, wikis.codes[source])],
    prompt: `${count(uses, "use")}. ${verb} in ${wikis.name(target)}?`,
    example: { source, title: text },
  });
}

async function pair({ source, target, threshold, title: first }, wikis) {
  const found = await api("review", { source, target, threshold, ...(first && { title: first }) });
  const questions = found.titles.map(({ title: text, uses, answers }) =>
    onPair(source, target, text, uses, answers.map((answer) => [answer.target, probability(answer.probability)]), wikis, answers.length ? "Which is it" : "What is it"),
  );
  const progress = usesSettled(found, "");
  return { questions, progress: (settled) => progress(settled) + (found.through_hubs ? " This pair is answered through topics and the hubs." : "") };
}

// No probability is shown, and a wrong answer needs no better one: this is a measurement.
async function sample({ target }, wikis) {
  const found = await api("review/sample", { target });
  const open = found.sample.filter((row) => row.right === null);
  const questions = open.map((row) => ({
    ...onPair(found.hub, target, row.source, row.uses, [[row.target, ""]], wikis, "Would an editor accept this"),
    isSettled: (verdicts) => verdicts.length > 0,
  }));
  const progress = (settled) => `${found.sample.length - open.length + settled.length} of ${count(found.sample.length, "random answer")} are judged. The next report takes this wiki's precision from them.`;
  return { questions, progress };
}
