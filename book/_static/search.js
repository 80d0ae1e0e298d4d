// Search the index that book/_ext/search.py wrote. The page that teaches a term comes first.

const stemmer = new Stemmer();
const FILLER = new Set(
  plainWords("a an and are can do does for how i in is it of on or the to what when which why with"),
);
// Each word is stemmed once. Common short forms are known from the start.
const known = new Map(Object.entries({ fig: "figur", eq: "equat", eqn: "equat" }));
const stem = (word) => known.get(word) ?? known.set(word, stemmer.stemWord(word)).get(word);
const stems = (text) => plainWords(text).filter((word) => !FILLER.has(word)).map(stem);
// A space at each end lets `includes` find whole words. Drop-out is also read as dropout,
// and a name from the code, such as clusters_needed, as one word.
const phrase = (text) => ` ${stems(text).join(" ")} `;
const phrases = (text) => (/[-_]/.test(text) ? [text, text.replace(/[-_]/g, "")] : [text]).map(phrase);

const passages = BOOK_INDEX.passages.map((passage) => {
  const [address, title, chapter] = BOOK_INDEX.pages[passage.page];
  const stemmed = Object.fromEntries(
    Object.entries({ ...passage, title })
      .filter(([field]) => field !== "page" && field !== "anchor")
      .map(([field, texts]) => [field, [texts].flat().flatMap(phrases)]),
  );
  return { ...passage, address, title, chapter, stemmed, all: Object.values(stemmed).flat().join("|") };
});

// Points for a field that is the query exactly, and for one that holds it among other words.
const WORTH = {
  names: [1000, 60],
  explains: [220, 60],
  teaches: [200, 70],
  defines: [110, 20],
  title: [120, 50],
  heading: [40, 25],
};

function score({ stemmed, all }, wanted, needed) {
  const words = wanted.trim().split(" ");
  const present = words.filter((word) => all.includes(` ${word} `));
  if (present.length < (needed ?? words.length)) return 0;
  let points = present.length * (needed ? 20 : 1);
  for (const [field, [exactly, among]] of Object.entries(WORTH)) {
    const texts = stemmed[field];
    const shared = words.filter((word) => texts.some((text) => text.includes(` ${word} `))).length;
    if (texts.includes(wanted)) points += exactly;
    else if (texts.some((text) => text.includes(wanted))) points += among;
    else points += (among / 2) * (shared / words.length);
  }
  return points + 8 * Math.log(stemmed.text[0].split(wanted).length);
}

// The best passage of each page, best first. Of two that tie, the earlier in the book wins.
function ranked(points) {
  const best = new Map();
  const scored = passages.map((passage) => [points(passage), passage]).filter(([got]) => got > 0);
  for (const [, passage] of scored.sort(([a], [b]) => b - a)) {
    if (!best.has(passage.page)) best.set(passage.page, passage);
  }
  return [...best.values()];
}

// Every word, if any passage has them all. If not, the start of the last word, or most words.
function find(query) {
  const spaced = query.replace(/([a-z]{3})[\s_.]*(\d|[a-z](?=\.\d))[._](\d)/i, "$1 $2.$3");
  const words = stems(spaced);
  if (!words.length) return [];
  const wanted = [...phrases(spaced), phrase(spaced.replace(/[\s-]/g, ""))];
  const begun = ` ${plainWords(spaced).at(-1)}`;
  const tries = [
    (passage) => /[a-z]_[a-z]/i.test(spaced) && score(passage, wanted[1]),
    (passage) => Math.max(...wanted.map((each) => score(passage, each))),
    (passage) => {
      const at = /\d/.test(begun) ? -1 : passage.all.indexOf(begun);
      const whole = passage.all.slice(at + 1, passage.all.indexOf(" ", at + 1));
      return at < 0 ? 0 : score(passage, ` ${[...words.slice(0, -1), whole].join(" ")} `);
    },
    (passage) => score(passage, wanted[0], Math.floor(words.length / 2) + 1),
  ];
  for (const points of tries) {
    const found = ranked(points);
    if (found.length) return found;
  }
  return [];
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Some thirty words from where the query's words lie closest together, with those marked.
function excerpt(text, query) {
  const wanted = new Set(stems(query));
  const words = text.split(" ");
  const hits = words.map((word) => stems(word).find((each) => wanted.has(each)));
  const variety = hits.map((hit, at) => (hit ? new Set(hits.slice(at, at + 5).filter(Boolean)).size : 0));
  const start = Math.max(0, variety.indexOf(Math.max(...variety)) - 10);
  const shown = words
    .slice(start, start + 30)
    .flatMap((word, at) => [hits[start + at] ? element("mark", {}, word) : word, " "]);
  return [start ? "… " : "", ...shown, start + 30 < words.length ? "…" : ""];
}

function showResults(query) {
  const found = find(query);
  document.querySelector("#search-results ul").replaceChildren(
    ...found.slice(0, 30).map(({ address, anchor, title, chapter, heading, text }) =>
      element(
        "li",
        {},
        element("a", { href: `${address}.html${anchor && "#"}${anchor}` }, title),
        element("p", { className: "where" }, [chapter, heading].filter(Boolean).join(" › ")),
        element("p", { className: "context" }, ...excerpt(text, query)),
      ),
    ),
  );
  const count = found.length
    ? `Found ${counted(found.length, "page")}.${found.length > 30 ? " Here are the best 30." : ""}`
    : "Nothing was found. Check the spelling, or try fewer words.";
  document.querySelector("#search-results [role=status]").textContent = query.trim() && count;
}

const searchBox = document.querySelector(".bd-search-container input");
searchBox.value ||= new URLSearchParams(location.search).get("q") ?? "";
searchBox.addEventListener("input", () => showResults(searchBox.value));
// Keep the query in the address, so that Back returns to these results.
searchBox.addEventListener("change", () => {
  history.replaceState(null, "", `?${new URLSearchParams({ q: searchBox.value })}`);
});
if (!searchBox.value) searchBox.focus();
showResults(searchBox.value);
