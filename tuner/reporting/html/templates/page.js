function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const words = new Intl.Collator("en", { numeric: true });
  // Numbers come before words, and blanks last, whichever way the column runs.
  const rank = (cell) => ("number" in cell.dataset ? 0 : cell.textContent ? 1 : 2);
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const order = rank(a)
      ? words.compare(a.textContent, b.textContent)
      : a.dataset.number - b.dataset.number;
    return rank(a) - rank(b) || sign * order;
  });
  body.append(...rows);
}

async function copy(button) {
  const text = button.closest(".code").querySelector("pre");
  getSelection().selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected"; // The browser refused; the reader can copy the selection.
  }
}

async function drawPlots() {
  const touch = matchMedia("(pointer: coarse)").matches;
  for (const plot of document.querySelectorAll(".plot")) {
    const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
    if (touch) layout.dragmode = false; // A finger on a plot should scroll the page.
    // A map keeps its proportions, so a narrow one needs less height.
    if (layout.yaxis.scaleanchor) plot.style.maxHeight = "110vw";
    await Plotly.newPlot(plot, data, layout, { responsive: true, displayModeBar: false });
    await new Promise((resume) => setTimeout(resume)); // Keeps the page usable meanwhile.
  }
  document.body.dataset.drawn = "";
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
for (const button of document.querySelectorAll(".copy")) button.onclick = () => copy(button);
drawPlots();
