// A chart over time, which a drag zooms. It is redrawn in pixels, so any magnitude is exact.

const MARGIN = {
  left: 62,
  right: 12,
  top: 22,
  bottom: 22
};

/** About `count` round values from `low` to `high`: multiples of 1, 2 or 5, or of a power of 2. */
function ticks(low, high, count, binary = false) {
  const least = Math.max((high - low) / count, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = binary ? 2 ** Math.ceil(Math.log2(least)) :
                        [1, 2, 5, 10].map((n) => n * decade).find((n) => n >= least);
  const first = Math.ceil(low / step);
  const length = Math.max(Math.floor(high / step) - first + 1, 0);
  return Array.from({length}, (_, i) => (first + i) * step + 0);
}

/** The part of a chart's time that is on show, and where it lies in pixels. */
class Viewport {
  constructor(from, to, width) {
    Object.assign(this, {from, to, left: MARGIN.left, right: width - MARGIN.right});
    this.pixelsPerUnit = (this.right - this.left) / (to - from);
  }

  x(time) {
    return this.left +
        (Math.min(Math.max(time, this.from), this.to) - this.from) * this.pixelsPerUnit;
  }

  time(x) {
    return this.from +
        (Math.min(Math.max(x, this.left), this.right) - this.left) / this.pixelsPerUnit;
  }

  shows(span) {
    return span.end > this.from && span.start < this.to;
  }

  /** The horizontal attributes of a span's rectangle. */
  extent(span) {
    return {x: this.x(span.start), width: Math.max(this.x(span.end) - this.x(span.start), 0.5)};
  }
}

function axisLabel(y, text) {
  return svg('text', {class: 'axis end', x: MARGIN.left - 6, y: y + 4}, text);
}

function timeAxis(view, y, unit) {
  const tick = (time) =>
      [svg('line', {class: 'rule', x1: view.x(time), x2: view.x(time), y1: y, y2: y + 4}),
       view.x(time) < view.right - 24 &&
           svg('text', {class: 'axis middle', x: view.x(time), y: y + 16}, formatCount(time)),
  ];
  return [
    svg('line', {class: 'rule', x1: view.left, x2: view.right, y1: y, y2: y}),
    ticks(view.from, view.to, (view.right - view.left) / 90).map(tick),
    svg('text', {class: 'axis end', x: MARGIN.left - 12, y: y + 16}, unit),
  ];
}

/** Shades every other layer, and numbers those that have room. Spans have a `layer`. */
function layerBands(view, spans, bottom) {
  const band = (span, index) => {
    const {x, width} = view.extent(span);
    const label = String(span.layer);
    return [
      index % 2 === 0 && svg('rect', {class: 'band', x, width, y: 2, height: bottom - 2}),
      width > 7 * label.length + 4 &&
          svg('text', {class: 'axis middle', x: x + width / 2, y: 15}, label),
    ];
  };
  const bands = spans.map((span, index) => view.shows(span) && band(span, index));
  return spans.length > 0 && [axisLabel(11, 'layer'), bands];
}

/**
 * `draw(view)` gives the marks above the axis, which lies at `bottom`. `describe(event, time,
 * view)` is as for showOnHover.
 */
function chart({label, start, end, bottom, unit, spans, draw, describe}) {
  const image = svg('svg', {height: bottom + MARGIN.bottom, role: 'img', 'aria-label': label});
  const selection = svg('rect', {class: 'selection', y: 0, height: bottom, width: 0});
  const reset = html('button', {class: 'reset', hidden: ''}, 'Show all');
  const figure = html('figure', {}, image, reset);
  let view = new Viewport(start, end, 0);
  let anchor = null;

  const show = (from, to) => {
    view = new Viewport(from, to, figure.clientWidth);
    reset.hidden = from === start && to === end;
    const marks = [layerBands(view, spans, bottom), draw(view), timeAxis(view, bottom, unit)];
    image.replaceChildren(svg('g', {}, marks), selection);
  };
  const pointerX = (event) => event.clientX - image.getBoundingClientRect().left;
  const selected = (event) => [anchor, pointerX(event)].sort((a, b) => a - b);
  const endDrag = () => {
    anchor = null;
    selection.setAttribute('width', 0);
  };

  image.addEventListener('pointerdown', (event) => anchor = event.button ? null : pointerX(event));
  image.addEventListener('pointermove', (event) => {
    if (anchor === null) return;
    const [left, right] = selected(event);
    fill(selection, {x: left, width: right - left}, []);
  });
  addEventListener('pointercancel', endDrag);
  addEventListener('pointerup', (event) => {
    if (anchor === null) return;
    const [left, right] = selected(event);
    const [from, to] = [Math.floor(view.time(left)), Math.ceil(view.time(right))];
    endDrag();
    if (right - left > 4 && to > from) show(from, to);
  });
  reset.addEventListener('click', () => show(start, end));
  showOnHover(
      image, (event) => anchor === null && describe(event, view.time(pointerX(event)), view));
  figure.redraw = () => show(view.from, view.to);
  return figure;
}

/** Fits every chart to the page's width. */
function drawCharts() {
  for (const figure of document.querySelectorAll('figure')) figure.redraw();
}
