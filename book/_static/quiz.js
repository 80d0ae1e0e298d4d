// Knowledge checks and the final assessment, kept in the browser. See book/_ext/questions.py.

const questions = [...document.querySelectorAll(".question")];
const completion = document.querySelector(".completion");
const PROGRESS = { assessment: "dependent-data:assessment:v1", checks: "dependent-data:checks:v1" };
const progressKey = completion ? PROGRESS.assessment : PROGRESS.checks;
const byId = (id) => document.getElementById(id);
const isSolved = (question) => question.dataset.state === "right";

// `answers` were checked and `picked` not yet. Each holds an option's index by question version.
let progress;

function mark(question) {
  const { version } = question.dataset;
  const choices = [...question.querySelectorAll(".choice")];
  const answer = choices[progress.answers[version]];
  const chosen = answer ?? choices[progress.picked[version]];
  const right = answer?.dataset.right === "true";
  question.dataset.state = right ? "right" : answer ? "wrong" : chosen ? "picked" : "";
  for (const choice of choices) {
    Object.assign(choice.querySelector("input"), { checked: choice === chosen, disabled: right });
    // Once it is solved, the reasons against the other options are worth reading too.
    choice.querySelector(".why").hidden = !right && choice !== answer;
  }
  question.querySelector("button").hidden = right;
  question.querySelector(".reread").hidden = question.dataset.state !== "wrong";
  const verdict = question.querySelector(".verdict");
  verdict.replaceChildren();
  if (answer) {
    const reason = document.createElement("span");
    reason.className = "visually-hidden";
    reason.append(...answer.querySelector(".why").cloneNode(true).childNodes, " ");
    for (const link of reason.querySelectorAll("a")) link.replaceWith(...link.childNodes);
    verdict.append(reason, right ? "Correct." : "Try again.");
  }
}

// Record the option that is selected, as one of the "answers" or only as "picked".
function choose(question, kind) {
  const { version } = question.dataset;
  delete progress.answers[version];
  delete progress.picked[version];
  const selected = question.querySelector("input:checked");
  if (selected && kind) progress[kind][version] = Number(selected.value);
  mark(question);
}

function restoreProgress() {
  const stored = readStored(progressKey);
  progress = { answers: { ...stored.answers }, picked: { ...stored.picked } };
  for (const field of completion ? ["completed", "reflection", "name"] : []) {
    progress[field] = typeof stored[field] === "string" ? stored[field] : "";
  }
  questions.forEach(mark);
  for (const box of document.querySelectorAll("[data-keeps]")) box.value = progress[box.dataset.keeps];
  report();
}

function saveProgress() {
  report();
  if (!store(progressKey, progress) && completion) {
    byId("storage-note").textContent =
      "This browser is not saving your progress. Finish and print before you leave the page.";
  }
}

function report() {
  if (completion) reportCompletion();
  else byId("clear-answers").hidden = !questions.some((question) => question.dataset.state);
}

function reportCompletion() {
  const open = questions.filter((question) => !isSolved(question));
  const score = `${questions.length - open.length} of ${questions.length} questions right`;
  const words = countWords(progress.reflection);
  const needed = Number(byId("reflection-text").dataset.words);
  const complete = !open.length && words >= needed;
  const today = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
  progress.completed = complete ? progress.completed || today : "";

  const tick = (id, done, text) => {
    byId(id).textContent = text;
    byId(id).classList.toggle("done", done);
  };
  tick("questions-progress", !open.length, score);
  tick("reflection-progress", words >= needed, `${counted(words, "word")} of reflection (at least ${needed})`);
  const verdict = complete ? "You have completed the lesson." : "The lesson is not complete yet.";
  if (byId("progress-verdict").textContent !== verdict) byId("progress-verdict").textContent = verdict;
  const links = open.map((question) =>
    Object.assign(document.createElement("a"), {
      href: `#${question.id}`,
      textContent: questions.indexOf(question) + 1,
    }),
  );
  byId("to-revisit").replaceChildren(...(open.length ? ["Questions still to get right:", ...links] : []));
  const unchecked = open.filter((question) => question.dataset.state === "picked").length;
  byId("unchecked").hidden = !unchecked;
  byId("unchecked-count").textContent = `You have ${counted(unchecked, "answer")} still to check.`;

  byId("record-sheet").hidden = byId("print-record").disabled = !complete;
  byId("record-summary").textContent = `Completed on ${progress.completed}, with ${score} and this reflection:`;
  byId("record-reflection").textContent = progress.reflection;
}

function countWords(text) {
  if (!Intl.Segmenter) return text.match(/[\p{L}\p{N}]\S*/gu)?.length ?? 0; // Firefox before 125
  // The segmenter also finds the words of languages that are written without spaces.
  const pieces = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
  return [...pieces].filter((piece) => piece.isWordLike).length;
}

function runQuestion(question) {
  const verdict = question.querySelector(".verdict");
  const check = () => {
    if (!question.querySelector("input:checked")) return verdict.replaceChildren("Choose an option first.");
    choose(question, "answers");
    saveProgress();
    if (isSolved(question)) verdict.focus({ preventScroll: true }); // the button has gone
  };
  question.addEventListener("change", () => (choose(question, "picked"), saveProgress()));
  question.querySelector("button").addEventListener("click", check);
  question.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.type === "radio") check();
  });
}

function runCompletion() {
  completion.addEventListener("input", ({ target }) => {
    progress[target.dataset.keeps] = target.value;
    saveProgress();
  });
  byId("check-all").addEventListener("click", () => {
    for (const question of questions) if (question.dataset.state === "picked") choose(question, "answers");
    saveProgress();
    byId("progress-verdict").focus();
  });
  byId("print-record").addEventListener("click", () => print());
  byId("clear-progress").addEventListener("click", () => {
    if (!confirm("Clear all your answers and your reflection from this browser?")) return;
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith("dependent-data:")) localStorage.removeItem(key);
    }
    restoreProgress();
  });
}

function offerFreshStart() {
  questions.at(-1).insertAdjacentHTML(
    "afterend",
    '<p><button id="clear-answers" class="quiet" type="button">Clear my answers on this page</button></p>',
  );
  byId("clear-answers").addEventListener("click", () => {
    for (const question of questions) choose(question, null);
    saveProgress();
    questions[0].querySelector("input").focus();
  });
}

if (questions.length) {
  // On a slow connection the reader may have begun before this script came.
  const picked = [...document.querySelectorAll(".question input:checked")];
  const typed = [...document.querySelectorAll("[data-keeps]")].map((box) => [box, box.value]);
  questions.forEach(runQuestion);
  if (completion) runCompletion();
  else offerFreshStart();
  restoreProgress();
  for (const option of picked) option.click();
  for (const [box, text] of typed.filter(([box, text]) => text && !box.value)) {
    box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  // Another tab, or a page visited since, may have answered too.
  addEventListener("storage", ({ key }) => (key === progressKey || key === null) && restoreProgress());
  addEventListener("pageshow", ({ persisted }) => persisted && restoreProgress());
}
