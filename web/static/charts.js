// Draws the figures that the server has put into the page.
const CONFIG = { displayModeBar: false, responsive: true, showSendToCloud: false };
const STEP_MILLISECONDS = 200;
const IMAGE = { width: 1100, lettersInLine: 150, lineHeight: 17 };
const IS_EMBEDDED = document.body.classList.contains("embedded");

// Plotly reads some HTML in its labels.
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

// The site's own pages refuse to be framed, so an embed opens them in a new tab.
function follow(point) {
  const link = point.customdata ?? point.data.meta?.link;
  if (typeof link !== "string") return;
  if (IS_EMBEDDED) open(link, "_blank", "noopener");
  else location.assign(link);
}

async function saveImage(figure, plot, hasLegend) {
  const texts = [...figure.querySelectorAll("output, .note, .source")].map((element) => element.textContent);
  const wrap = new RegExp(`\\S.{0,${IMAGE.lettersInLine}}(?= |$)`, "g");
  const lines = texts.flatMap((text) => text.replace(/\s+/g, " ").match(wrap) ?? []);
  const top = 70 + IMAGE.lineHeight * lines.length + (hasLegend ? 50 : 0);
  const layout = structuredClone(plot.layout);
  layout.showlegend = hasLegend;
  layout.margin = { l: 30, r: 30, t: top, b: 30 };
  layout.title = { text: escaped(figure.querySelector("h2").textContent), x: 0.02, y: 1, yanchor: "top", pad: { t: 20 } };
  layout.title.subtitle = { text: lines.map(escaped).join("<br>"), font: { size: 12 } };
  const size = { width: IMAGE.width, height: plot.layout.height + top + 30, scale: 2 };
  await Plotly.downloadImage({ data: plot.data, layout }, { format: "png", filename: figure.dataset.name, ...size });
}

function showEmbedCode(figure, week) {
  const box = figure.querySelector("textarea");
  if (!box) return;
  const url = new URL(box.dataset.address);
  if (week) url.searchParams.set("at", week);
  const title = escaped(figure.querySelector("h2").textContent).replaceAll('"', "&quot;");
  box.value = `<iframe src="${url}" title="${title}" width="100%" height="${box.dataset.height}" style="border: 0"></iframe>`;
}

const SYMBOLS = { diamond: "◆", star: "★", "triangle-down": "▼", "line-ns-open": "❙" };

function keySign(trace) {
  const sign = document.createElement("span");
  sign.ariaHidden = true;
  const colours = [trace.meta?.colour, trace.fillcolor, trace.line?.color, trace.marker?.color];
  sign.style.color = colours.find((colour) => typeof colour === "string") ?? "";
  if (trace.type === "bar" || trace.fill) sign.className = "area";
  else if (trace.mode?.includes("lines")) sign.className = `line ${trace.line?.dash ?? ""}`;
  else sign.textContent = SYMBOLS[trace.marker?.symbol] ?? "●";
  if (trace.marker?.color === "white") Object.assign(sign, { textContent: "○", style: "" });
  return sign;
}

// Plotly's own legend would take half of a phone's chart. A click hides a line, with its dots and its band.
function addKey(plot, named) {
  const key = Object.assign(document.createElement("div"), { className: "key" });
  for (const trace of named) {
    const button = Object.assign(document.createElement("button"), { type: "button", ariaPressed: true });
    button.append(keySign(trace), unescaped(trace.name));
    button.addEventListener("click", () => {
      const visible = button.ariaPressed !== "true";
      button.ariaPressed = visible;
      const belongs = (other) => other === trace || (trace.legendgroup && other.legendgroup === trace.legendgroup);
      Plotly.restyle(plot, { visible }, [...plot.data.keys()].filter((index) => belongs(plot.data[index])));
    });
    key.append(button);
  }
  plot.before(key);
}

function addSlider(figure, plot, steps) {
  const slider = figure.querySelector("input");
  const output = figure.querySelector("output");
  const button = figure.querySelector(".play");
  const { links } = plot.data[0].meta;
  let timer = null;

  const show = () => {
    const { label, grounds, x, y, countries, tooltips } = steps[slider.value];
    output.textContent = label;
    figure.querySelector(".grounds").textContent = grounds;
    slider.setAttribute("aria-valuetext", label);
    Plotly.restyle(plot, {
      x: [x],
      y: [y],
      text: [countries],
      hovertext: [tooltips],
      customdata: [countries.map((code) => links[code])],
    });
  };
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
    const url = new URL(location);
    url.searchParams.set("at", steps[slider.value].week);
    history.replaceState(null, "", url);
    showEmbedCode(figure, steps[slider.value].week);
  };
  const advance = () => {
    slider.stepUp();
    show();
    if (slider.value === slider.max) stop();
  };

  slider.max = steps.length - 1;
  const saved = new URL(location).searchParams.get("at") ?? steps.at(-1).week;
  slider.value = Math.max(0, steps.findLastIndex((step) => step.week <= saved));
  slider.addEventListener("input", show);
  slider.addEventListener("change", stop);
  button.addEventListener("click", () => {
    if (timer) return stop();
    if (slider.value === slider.max) slider.value = 0;
    timer = setInterval(advance, STEP_MILLISECONDS);
    button.textContent = "Pause";
  });
  show();
}

async function draw(figure) {
  const plot = figure.querySelector(".plot");
  const { data, layout, steps } = JSON.parse(figure.querySelector("script").textContent);
  const named = data.filter((trace) => trace.name && trace.showlegend !== false);
  const hasLegend = layout.showlegend ?? named.length > 1;
  if (hasLegend) addKey(plot, named);
  await Plotly.newPlot(plot, data, { ...layout, showlegend: false }, CONFIG);
  plot.on("plotly_click", ({ points }) => follow(points[0]));
  figure.querySelector(".image").addEventListener("click", () => saveImage(figure, plot, hasLegend));
  showEmbedCode(figure);
  if (steps) addSlider(figure, plot, steps);
}

// One at a time, so that the first shows while the others are being drawn.
(async () => {
  for (const figure of document.querySelectorAll("figure:has(.plot)")) {
    await draw(figure);
    await new Promise((resolve) => setTimeout(resolve));
  }
  document.body.dataset.drawn = "";
})();
