"use strict";
const STEP = 5;
const pairs = [...document.querySelectorAll("#pairs article")];
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

if (pairs.length) {
  const [search, found, more] = ["search", "found", "more"].map((id) => document.getElementById(id));
  const contents = pairs.map((pair) => fold(pair.textContent));
  let room = STEP;
  const show = () => {
    const words = fold(search.value).split(/\s+/);
    let matches = 0;
    pairs.forEach((pair, index) => {
      pair.hidden = !(words.every((word) => contents[index].includes(word)) && ++matches <= room);
    });
    found.textContent = `${matches} of ${pairs.length} match` + (matches > room ? `; ${room} shown` : "");
    more.hidden = matches <= room;
  };
  search.addEventListener("input", () => { room = STEP; show(); });
  more.addEventListener("click", () => { room += 4 * STEP; show(); });
  search.parentElement.hidden = false;
  show();
}

// A table that is too wide for the window becomes a card per row, with each cell under its column's title.
const tables = [...document.querySelectorAll("figure.table table")];
for (const table of tables) {
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.title = table.tHead.rows[0].cells[cell.cellIndex].textContent.trim();
  }
}
const fit = () => {
  for (const table of tables) table.classList.remove("cards");
  const wide = tables.filter((table) => table.offsetWidth > table.parentElement.clientWidth + 1);
  for (const table of wide) table.classList.add("cards");
};
addEventListener("resize", fit);
addEventListener("toggle", fit, true);
fit();
