// Small aids that any page, and the book's other scripts, may need.

const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// The object that is stored under this key, or an empty one if there is none or it is damaged.
function readStored(key) {
  try {
    return { ...JSON.parse(localStorage.getItem(key)) };
  } catch {
    return {};
  }
}

// Store an object, and say whether it will outlast this page. See templates/layout.html.
function store(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return localStorage instanceof Storage;
  } catch {
    return false;
  }
}

// The words of a text, alike in British and American spelling. A number such as 5.3 is one word.
function plainWords(text) {
  const plain = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}|['’]s\b|['’]/gu, "")
    .replace(/\btype (i{1,2})\b/g, (_, numeral) => `type ${numeral.length}`)
    .replace(/\bar[ (-]?1\b/g, "ar1")
    .replace(/z/g, "s")
    .replace(/(\w{3})our/g, "$1or")
    .replace(/(cen|me|li)tr(?:e\b|e(?=s\b)|(?=ed\b|ing\b))/g, "$1ter")
    .replace(/[ao]e(?=\w\w)/g, "e")
    .replace(/([lm])\1/g, "$1")
    .replace(/grame/g, "gram")
    .replace(/(practi|licen)s/g, "$1c");
  return plain.match(/\b(?:[a-z]|\d+)\.\d+|[\p{L}\p{N}]+/gu) ?? [];
}

// What scrolls sideways must be within reach of the keyboard.
const sideways = new ResizeObserver((entries) => {
  for (const { target: box } of entries) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
addEventListener("load", async () => {
  await document.fonts.ready;
  for (const box of document.querySelectorAll(".table-box, div.math, .output.text_html, article pre")) {
    sideways.observe(box);
  }
});

// On Back, Safari keeps the page as it was but resets these controls. Make that change nothing.
addEventListener("pagehide", () => {
  for (const control of document.querySelectorAll("article [autocomplete=off]")) {
    if (control.type === "radio") control.defaultChecked = control.checked;
    else if (control.options) for (const each of control.options) each.defaultSelected = each.selected;
    else control.defaultValue = control.value;
  }
});

// The theme gives no name to the arrows that unfold a chapter in the contents.
for (const arrow of document.querySelectorAll(".bd-links summary")) {
  arrow.setAttribute("aria-label", `Pages of ${arrow.closest("li").querySelector("a").textContent}`);
}

const filter = document.getElementById("glossary-filter");
filter?.addEventListener("input", filterGlossary);
if (filter?.value) filterGlossary();

function filterGlossary() {
  const words = plainWords(filter.value).map((word) => word.replace(/(\w{3})s$/, "$1"));
  let found = 0;
  for (const list of document.querySelectorAll("dl.glossary")) {
    const before = found;
    let entry = []; // one or more terms, and then their meaning
    for (const part of list.children) {
      entry.push(part);
      if (part.tagName !== "DD") continue;
      // A hyphen may or may not be typed: drop-out is also dropout.
      const written = entry.map((each) => each.textContent).join(" ");
      const text = plainWords(`${written} ${written.replaceAll("-", "")}`).join(" ");
      const matches = words.every((word) => text.includes(word));
      for (const each of entry) each.hidden = !matches;
      found += matches;
      entry = [];
    }
    const section = list.closest("section");
    (section.contains(filter) ? list : section).hidden = found === before;
  }
  const count = found === 1 ? "1 entry matches." : `${found || "No"} entries match.`;
  filter.nextElementSibling.textContent = words.length ? count : "";
}
