// Knowledge checks, and the final assessment that remembers them. See book/_ext/questions.py.

const questions = [...document.querySelectorAll(".question")];
const isSolved = (question) => question.dataset.state === "right";

function mark(question, chosen) {
  const choices = [...question.querySelectorAll(".choice")];
  const right = choices[chosen]?.dataset.right === "true";
  question.dataset.state = right ? "right" : choices[chosen] ? "wrong" : "";
  choices.forEach((choice, index) => {
    Object.assign(choice.querySelector("input"), { checked: index === chosen, disabled: right });
    // Once it is solved, the reasons against the other options are worth reading too.
    choice.querySelector(".why").hidden = !right && index !== chosen;
  });
  question.querySelector("button").hidden = right;
  question.querySelector(".reread").hidden = question.dataset.state !== "wrong";
  const verdict = question.querySelector(".verdict");
  verdict.replaceChildren();
  if (choices[chosen]) {
    const reason = document.createElement("span");
    reason.className = "visually-hidden";
    reason.textContent = choices[chosen].querySelector(".why").innerText + " ";
    verdict.append(reason, right ? "Correct." : "Try again.");
  }
}

for (const question of questions) {
  const check = () => {
    const picked = question.querySelector("input:checked");
    const verdict = question.querySelector(".verdict");
    if (!picked) return verdict.replaceChildren("Choose an option first.");
    mark(question, Number(picked.value));
    if (isSolved(question)) verdict.focus({ preventScroll: true }); // the button has gone
    question.dispatchEvent(new CustomEvent("answer", { detail: Number(picked.value) }));
  };
  question.querySelector("button").addEventListener("click", check);
  question.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.type === "radio") check();
  });
}

function runAssessment() {
  const KEY = "dependent-data:assessment:v1";
  const byId = (id) => document.getElementById(id);
  const reflection = byId("reflection-text");
  const name = byId("reader-name");
  const wordsNeeded = Number(reflection.dataset.words);
  let saved;

  function restore() {
    let stored;
    try {
      stored = JSON.parse(localStorage.getItem(KEY));
    } catch {
      // Storage is switched off or damaged: start afresh.
    }
    const text = (value) => (typeof value === "string" ? value : "");
    saved = { answers: { ...stored?.answers }, completed: text(stored?.completed) };
    reflection.value = text(stored?.reflection);
    name.value = text(stored?.name);
    for (const question of questions) mark(question, saved.answers[question.dataset.version]);
    report();
  }

  function save() {
    report();
    try {
      const state = { ...saved, reflection: reflection.value, name: name.value };
      localStorage.setItem(KEY, JSON.stringify(state));
    } catch {
      byId("storage-note").textContent =
        "This browser is not saving your progress. Finish and print before you leave the page.";
    }
  }

  function report() {
    const open = questions.filter((question) => !isSolved(question));
    const score = `${questions.length - open.length} of ${questions.length} questions right`;
    // The segmenter also finds the words of languages that are written without spaces.
    const pieces = new Intl.Segmenter(undefined, { granularity: "word" }).segment(reflection.value);
    const words = [...pieces].filter((piece) => piece.isWordLike).length;
    const complete = !open.length && words >= wordsNeeded;
    const today = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
    saved.completed = complete ? saved.completed || today : "";

    const tick = (id, done, text) => {
      byId(id).textContent = text;
      byId(id).classList.toggle("done", done);
    };
    tick("questions-standing", !open.length, score);
    tick("reflection-standing", words >= wordsNeeded, `${words} words of reflection (at least ${wordsNeeded})`);
    const standing = complete ? "You have completed the lesson." : "The lesson is not complete yet.";
    if (byId("standing-verdict").textContent !== standing) byId("standing-verdict").textContent = standing;
    const links = open.map((question) =>
      Object.assign(document.createElement("a"), {
        href: `#${question.id}`,
        textContent: questions.indexOf(question) + 1,
      }),
    );
    byId("to-revisit").replaceChildren(...(open.length ? ["Questions still to get right:", ...links] : []));

    byId("record-sheet").hidden = byId("print-record").disabled = !complete;
    byId("record-summary").textContent = `Completed on ${saved.completed}, with ${score} and this reflection:`;
    byId("record-reflection").textContent = reflection.value;
  }

  for (const question of questions) {
    question.addEventListener("answer", ({ detail }) => {
      saved.answers[question.dataset.version] = detail;
      save();
    });
  }
  reflection.addEventListener("input", save);
  name.addEventListener("input", save);
  byId("print-record").addEventListener("click", () => print());
  byId("clear-progress").addEventListener("click", () => {
    if (!confirm("Clear your answers and your reflection from this browser?")) return;
    localStorage.removeItem(KEY);
    restore();
  });
  // Another tab may be working on the same assessment.
  addEventListener("storage", ({ key }) => (key === KEY || key === null) && restore());
  restore();
}

if (document.querySelector(".completion")) runAssessment();
