// After a run: where the cycles went, in all, over time and by layer.

const DELAYS = [
  ['interlock', 'interlocks', (c) => c.interlock_cycles],
  ['unaligned', 'unaligned accesses', (c) => c.unaligned_cycles],
  ['slow', 'slow instructions', (c) => c.slow_instruction_cycles],
  ['reload', 'loads after stores', (c) => c.reload_cycles],
  ['l1', 'L1 misses', (c) => c.l1_miss_cycles],
  ['miss', 'L2 misses', (c) => c.cache_miss_cycles],
  ['scalar', 'slow scalar accesses', (c) => c.scalar_access_cycles],
  ['stall', 'DMA stalls', (c) => c.dma_stall_cycles],
  ['fork', 'forks', (c) => c.fork_cycles],
];
const CAUSES = [
  ['compute', 'compute', (c) => DELAYS.reduce((left, [, , of]) => left - of(c), c.cycles)],
  ...DELAYS,
];
// On a core without packets, these counters cover more.
const SCALAR_CORE_CAUSES = {
  scalar: 'loads and stores',
  slow: 'branches and slow instructions'
};
const EVENT_NAMES = {
  compute: 'Compute',
  stall: 'DMA stall',
  copy: 'DMA copy',
  fork: 'Starting and joining threads'
};
const TRACK_GAP = 8;

const causeBar = (counters, whole) =>
    bar(CAUSES.map(([kind, , of]) => [kind, of(counters)]), whole);

/** One path for any number of events: each pixel's column is as high as the share they cover. */
function coverage(view, {events, top, height}, kind) {
  const shares = new Float64Array(Math.ceil(view.right) + 1);
  for (const event of events) {
    if (event.kind !== kind || !view.shows(event)) continue;
    const [left, right] = [view.x(event.start), view.x(event.end)];
    for (let x = Math.floor(left); x < right; x++)
      shares[x] += Math.min(x + 1, right) - Math.max(x, left);
  }
  const base = top + height;
  const column = (share, x) => `V${(base - Math.min(share, 1) * height).toFixed(1)}H${x + 1}`;
  return svg('path', {class: kind, d: `M0 ${base}${Array.from(shares, column).join('')}V${base}Z`});
}

/** When the core worked for each layer. */
function layerSpans(events) {
  const spans = [];
  for (const {kind, layer, start, end} of events) {
    if (kind === 'copy' || layer < 0) continue;
    if (spans.at(-1)?.layer === layer)
      spans.at(-1).end = end;
    else
      spans.push({layer, start, end});
  }
  return spans;
}

/** From the top: each thread's core, and then its DMA engine if the run used any. */
function tracksOf(report) {
  const threads = Math.max(report.threads, 1);
  const height = threads > 1 ? 20 : 34;
  const units = report.run.dma_busy_cycles > 0 ? ['core', 'DMA'] : ['core'];
  return Array.from({length: threads * units.length}, (_, i) => {
    const thread = Math.floor(i / units.length);
    const unit = units[i % units.length];
    const isDma = unit === 'DMA';
    const events =
        report.run.timeline.filter((e) => e.thread === thread && (e.kind === 'copy') === isDma);
    const label = threads > 1 ? `${unit} ${thread}` : unit;
    const top = MARGIN.top + i * (height + TRACK_GAP);
    return {label, isDma, events, spans: layerSpans(events), top, height};
  });
}

function drawCore(view, report, track) {
  const {top, height} = track;
  const shared = report.threads > 1;
  const whole = {...view.extent({start: 0, end: report.run.cycles}), y: top, height};
  const seam = (x) => svg('line', {class: 'seam', x1: x, x2: x, y1: top, y2: top + height});
  return [
    svg('rect', {class: shared ? 'idle' : 'compute', ...whole}),
    shared && coverage(view, track, 'compute'),
    track.spans.filter((span) => view.shows(span) && view.extent(span).width > 3)
        .map((span) => seam(view.x(span.start))),
    report.run.dma_busy_cycles > 0 && coverage(view, track, 'stall'),
    shared && coverage(view, track, 'fork'),
  ];
}

function timelineLegend(report) {
  const {run} = report;
  const threads = Math.max(report.threads, 1);
  const busy = formatPercent(run.dma_busy_cycles, threads * run.cycles);
  const ofDma = [['stall', 'core waiting for DMA'], ['copy', `DMA busy (${busy} of the time)`]];
  const ofThreads = [['fork', 'starting and joining threads'], ['idle', 'core idle']];
  const entries = [...(run.dma_busy_cycles > 0 ? ofDma : []), ...(threads > 1 ? ofThreads : [])];
  return entries.length > 0 && legend([['compute', 'core running'], ...entries]);
}

function timeline(report) {
  const tracks = tracksOf(report);
  const last = tracks.at(-1);
  const draw = (view) => tracks.map(
      (track) =>
          [axisLabel(track.top + track.height / 2, track.label),
           track.isDma ? coverage(view, track, 'copy') : drawCore(view, report, track),
  ]);
  const describe = (pointer, time) => {
    const track = tracks.findLast(({top}) => pointer.offsetY >= top) ?? tracks[0];
    const event = track.events.find((e) => e.start <= time && time < e.end);
    return event && {
      title: EVENT_NAMES[event.kind],
      rows: [
        ['layer', layerTitle(report, event.layer)],
        ['starts at', formatCount(event.start)],
        ['cycles', formatCount(event.end - event.start)],
        ['bytes', event.bytes > 0 && formatCount(event.bytes)],
      ],
    };
  };
  return [
    chart({
      label: `The core${last.isDma ? ' and the DMA engine' : ''} over time`,
      start: 0,
      end: report.run.cycles,
      bottom: last.top + last.height + 4,
      unit: 'cycle',
      spans: tracks[0].spans,
      draw,
      describe,
    }),
    timelineLegend(report),
  ];
}

function cyclesSection(report) {
  const {run} = report;
  const causes = CAUSES.filter(([, , of]) => of(run) > 0);
  const names = run.has_packets ? {} : SCALAR_CORE_CAUSES;
  return section(
      'cycles', 'Cycles',
      [
        'From the timing model, not from a chip. Drag to zoom; where events share a pixel, height is their share of it.',
        run.fork_cycles > 0 && ' The causes count the slowest thread of each parallel loop.'
      ],
      causeBar(run, run.cycles),
      legend(causes.map(
          ([kind, name,
            of]) => [kind, `${names[kind] ?? name} ${formatPercent(of(run), run.cycles)}`])),
      run.timeline.length > 0 && timeline(report));
}

/** The least cycles that a layer's multiplies or its bytes need, as a share of those it took. */
function limitColumn(run) {
  const needed = (amount, rate) => rate > 0 ? amount / rate : 0;
  const multiplier = (layer) => needed(layer.macs, run.peak_macs_per_cycle);
  const engine = (layer) => needed(layer.dma_bytes, run.dma_bytes_per_cycle);
  const share = (layer) =>
      layer.cycles ? Math.min(Math.max(multiplier(layer), engine(layer)) / layer.cycles, 1) : 0;
  const show = (layer) => {
    const [kind, name] = multiplier(layer) >= engine(layer) ? ['compute', 'MAC'] : ['copy', 'DMA'];
    return (layer.macs > 0 || share(layer) >= 0.1) &&
        html('div', {class: 'gauge'}, bar([[kind, share(layer)]], 1),
             `${Math.round(100 * share(layer))}% ${name}`);
  };
  return {title: 'Of its limit', value: share, kind: 'chart', show};
}

/** Those that the target states and the run came up against. */
function limitsOf(run) {
  return [
    run.peak_macs_per_cycle > 0 && `${formatMany(run.peak_macs_per_cycle, 'MAC')} a cycle`,
    run.dma_bytes > 0 && `${formatMany(run.dma_bytes_per_cycle, 'byte')} a cycle by DMA`,
  ].filter(Boolean);
}

function measuredColumns(report) {
  const ratio = (layer) => layer.cycles ? layer.measured_cycles / layer.cycles : 0;
  const show = (layer) => layer.cycles > 0 && ratio(layer).toFixed(2);
  return [
    {title: 'Measured', value: (layer) => layer.measured_cycles},
    report.timed && {title: 'Ratio', value: ratio, show},
  ];
}

function clockColumns() {
  const time = (layer) => layer.nanoseconds;
  const rate = (layer) => layer.nanoseconds ? layer.macs / layer.nanoseconds : 0;
  return [
    {title: 'Microseconds', value: time, show: (layer) => formatRate(time(layer) / 1000)},
    {title: 'MACs/ns', value: rate, show: (layer) => layer.macs > 0 && formatRate(rate(layer))},
  ];
}

function timingColumns(report) {
  const slowest = maxOf(report.layers, (layer) => layer.cycles);
  const cycles = (layer) => layer.cycles;
  const rate = (layer) => layer.cycles ? layer.macs / layer.cycles : 0;
  const {run} = report;
  const counter = (title, field) => run[field] > 0 && {title, value: (layer) => layer[field]};
  return [
    {title: report.measured ? 'Modelled' : 'Cycles', value: cycles},
    ...(report.measured ? measuredColumns(report) : []),
    {title: 'By cause', value: cycles, kind: 'chart', show: (layer) => causeBar(layer, slowest)},
    !run.has_packets && counter('Instructions', 'packets'),
    counter('DMA stalls', 'dma_stall_cycles'),
    counter('L1 misses', 'l1_miss_cycles'),
    counter('L2 misses', 'cache_miss_cycles'),
    counter('DMA bytes', 'dma_bytes'),
    {title: 'MACs/cycle', value: rate, show: (layer) => layer.macs > 0 && formatRate(rate(layer))},
    limitsOf(run).length > 0 && limitColumn(run),
  ];
}

function layersSection(report) {
  const columns = [
    {title: '#', value: (layer) => layer.index, rising: true},
    nameColumn('Layer', (layer) => (layer.fallback ? '(portable) ' : '') + layer.name),
    {title: 'MACs', value: (layer) => layer.macs},
    report.clocked && clockColumns(),
    report.timed ? timingColumns(report) : report.measured && measuredColumns(report),
    report.layers.some((layer) => layer.model_name) &&
        nameColumn('In the model', (layer) => layer.model_name),
  ].flat().filter(Boolean);
  const limits = report.timed ? limitsOf(report.run) : [];
  const limit = limits.length > 0 &&
      ` A layer's limit is ${limits.length > 1 ? 'the tighter of ' : ''}${limits.join(' and ')}.`;
  const layers = report.layers.filter(
      (layer) => layer.end > layer.start || layer.macs > 0 || layer.cycles > 0 ||
          layer.measured_cycles > 0);
  const fused = report.layers.length - layers.length;
  const left = fused > 0 && ` Left out: ${formatMany(fused, 'layer')} with no kernel call.`;
  return section(
      'layers', 'Layers', ['Click a heading to sort.', limit, left],
      sortableTable(columns, layers));
}
