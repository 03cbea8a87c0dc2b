const title = { standoff: 10, font: { size: 13 } };
const axis = { gridcolor: "#E6EAEE", zerolinecolor: "#D5DBE1", title };
const font = { family: "system-ui, sans-serif", color: "#1B2733" };
const template = { layout: { font, xaxis: axis, yaxis: { ...axis, ticklabelstandoff: 6 } } };

for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const config = { displayModeBar: false, typesetMath: false };
  const height = Math.min(layout.height, 200 + 0.4 * layout.height, 880); // tall ones fit a page
  Plotly.newPlot(chart, data, { ...layout, template, height, width: 680 }, config);
}

document.getElementById("print").addEventListener("click", () => print());

// The copy holds what was typed, and draws its charts afresh.
document.getElementById("save").addEventListener("click", () => {
  const copy = document.documentElement.cloneNode(true);
  copy.querySelectorAll(".chart").forEach((chart) => chart.replaceChildren());
  copy.querySelectorAll("[id^='plotly.js-style'], #js-plotly-tester").forEach((n) => n.remove());
  const file = new Blob(["<!doctype html>\n", copy.outerHTML], { type: "text/html" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: "report-completed.html" });
  link.click();
});
