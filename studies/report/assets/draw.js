// Draws a figure in the colours of the page around it. The page and the report both use this.

const drawn = new WeakMap();

export function draw(plot, figure) {
  drawn.set(plot, figure);
  const { showlegend, yaxis2 } = figure.layout;
  plot.classList.toggle("crowded", Boolean(yaxis2) || (showlegend && figure.data.length > 8));
  const { color, fontFamily } = getComputedStyle(plot);
  const touch = matchMedia("(pointer: coarse)").matches;
  const layout = {
    ...structuredClone(figure.layout),
    font: { color, family: fontFamily, size: 12 },
    modebar: { color, activecolor: color, bgcolor: "rgba(0,0,0,0)" },
    // Dragging on a touch screen must scroll the page.
    dragmode: touch ? false : "zoom",
    // Keeps a reader's zoom while a live figure is redrawn.
    uirevision: figure.name,
  };
  return Plotly.react(plot, figure.data, layout, {
    responsive: true,
    displaylogo: false,
    displayModeBar: touch ? false : "hover",
    modeBarButtons: [["resetScale2d", "toImage"]],
    toImageButtonOptions: { filename: figure.name, scale: 2 },
    doubleClick: "reset",
  });
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const plot of document.querySelectorAll(".plot")) {
    if (drawn.has(plot)) draw(plot, drawn.get(plot));
  }
});
