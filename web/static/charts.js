// Draws the figures that the server has put into the page.
const CONFIG = { displayModeBar: false, responsive: true, showSendToCloud: false };
const STEP_MILLISECONDS = 150;

// Plotly reads some HTML in its titles.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

async function saveImage(figure, plot) {
  const read = (selector) => plain(figure.querySelector(selector)?.textContent ?? "");
  const subtitle = [read("output") || read(".note"), read(".source")].filter(Boolean).join("<br>");
  const layout = structuredClone(plot.layout);
  layout.title = { text: read("h2"), subtitle: { text: subtitle }, x: 0.02, y: 1, yanchor: "top", pad: { t: 20 } };
  layout.margin = { l: 30, r: 30, t: 140, b: 30 };
  const size = { width: 1100, height: plot.layout.height + 200, scale: 2 };
  await Plotly.downloadImage({ data: plot.data, layout }, { format: "png", filename: figure.dataset.name, ...size });
}

function addSlider(figure, plot, steps) {
  const [slider, output, button] = ["input", "output", ".play"].map((selector) => figure.querySelector(selector));
  const names = plot.data[0].meta;
  let timer = null;

  const show = () => {
    const { week, provisional, x, y, countries } = steps[slider.value];
    output.textContent = `Week of ${week}${provisional ? " (provisional)" : ""}`;
    slider.setAttribute("aria-valuetext", output.textContent);
    Plotly.restyle(plot, {
      x: [x],
      y: [y],
      text: [countries.map((code) => `<span style="font-size:18px">${names[code][0]}</span><br>${code}`)],
      hovertext: [countries.map((code) => names[code][1])],
      customdata: [countries.map((code) => `/country/${code}`)],
    });
  };
  const stop = () => {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
    const url = new URL(location);
    url.searchParams.set("at", steps[slider.value].week);
    history.replaceState(null, "", url);
  };
  const advance = () => {
    slider.stepUp();
    show();
    if (slider.value === slider.max) stop();
  };

  slider.max = steps.length - 1;
  const saved = steps.findIndex((step) => step.week === new URL(location).searchParams.get("at"));
  slider.value = saved < 0 ? slider.max : saved;
  slider.addEventListener("input", show);
  slider.addEventListener("change", stop);
  button.addEventListener("click", () => {
    if (timer) return stop();
    if (slider.value === slider.max) slider.value = 0;
    [timer, button.textContent] = [setInterval(advance, STEP_MILLISECONDS), "Pause"];
  });
  show();
}

async function draw(figure) {
  const plot = figure.querySelector(".plot");
  const { data, layout, steps } = JSON.parse(figure.querySelector("script").textContent);
  await Plotly.newPlot(plot, data, layout, CONFIG);
  plot.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
  figure.querySelector(".image").addEventListener("click", () => saveImage(figure, plot));
  if (steps) addSlider(figure, plot, steps);
}

Promise.all([...document.querySelectorAll("figure:has(.plot)")].map(draw)).then(() => (document.body.dataset.drawn = ""));
