// Small aids that any page may need.

// What scrolls sideways must be within reach of the keyboard.
const sideways = new ResizeObserver((entries) => {
  for (const { target: box } of entries) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
addEventListener("load", async () => {
  await document.fonts.ready;
  for (const box of document.querySelectorAll(".table-box, div.math, .output.text_html")) {
    sideways.observe(box);
  }
});

// The theme gives no name to the arrows that unfold a chapter in the contents.
for (const arrow of document.querySelectorAll(".bd-links summary")) {
  arrow.setAttribute("aria-label", `Pages of ${arrow.closest("li").querySelector("a").textContent}`);
}

const filter = document.getElementById("glossary-filter");
filter?.addEventListener("input", () => {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain(filter.value).split(/\s+/).filter(Boolean);
  let found = 0;
  for (const list of document.querySelectorAll("dl.glossary")) {
    const before = found;
    let entry = []; // one or more terms, and then their meaning
    for (const part of list.children) {
      entry.push(part);
      if (part.tagName !== "DD") continue;
      const text = plain(entry.map((each) => each.textContent).join(" "));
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
});
