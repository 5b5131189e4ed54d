// For each pool, its buffers by time and offset.

const MAP_HEIGHT = 280;
const BUFFER_KINDS = [
  ['buffer', 'tensor or scratch'],
  ['versioned', 'tile, with its versions'],
  ['frames', 'buffers of a parallel loop, for each task'],
  ['constant', 'copy of a constant'],
  ['io', 'input or output'],
  ['dma', 'DMA state'],
];

function bufferKind(buffer) {
  if (buffer.kind === 'input' || buffer.kind === 'output') return 'io';
  if (buffer.kind === 'constant' || buffer.kind === 'staged') return 'constant';
  if (buffer.kind === 'dma' || buffer.kind === 'frames') return buffer.kind;
  return buffer.slots > 1 ? 'versioned' : 'buffer';
}

/** The bytes that buffers cover. Tied buffers and equal constants overlap, and count once. */
function coveredBytes(buffers) {
  let covered = 0;
  let top = 0;
  for (const {offset, size} of [...buffers].sort((a, b) => a.offset - b.offset)) {
    covered += Math.max(offset + size - Math.max(offset, top), 0);
    top = Math.max(top, offset + size);
  }
  return covered;
}

/** The span of time in which the most bytes are live. */
function findPeak(buffers) {
  const changes = new Map();
  for (const {start, end, size} of buffers) {
    changes.set(start, (changes.get(start) ?? 0) + size);
    changes.set(end, (changes.get(end) ?? 0) - size);
  }
  const times = [...changes.keys()].sort((a, b) => a - b);
  let total = 0;
  const spans = times.slice(0, -1).map(
      (start, i) => ({start, end: times[i + 1], total: total += changes.get(start)}));

  // The sum of sizes is an upper bound, so few spans need an exact count.
  let peak = {start: 0, end: 0, bytes: 0, live: []};
  for (const span of spans.sort((a, b) => b.total - a.total)) {
    if (span.total <= peak.bytes) break;
    const live = buffers.filter((buffer) => buffer.start <= span.start && span.start < buffer.end);
    const bytes = coveredBytes(live);
    if (bytes > peak.bytes) peak = {...span, bytes, live};
  }
  return peak;
}

/** What fits of a name. Converters write "model/layer/op;model/other/op": keep the layer. */
function shortName(name, room) {
  if (name.length <= room) return name;
  const core = name.split(';')[0].replace(/^[^/]*\/(?=.*\/)/, '');
  if (core.length <= room) return core;
  return room >= 8 ? `${core.slice(0, room - 1)}…` : '';
}

function bufferMarks(view, y, buffer, index) {
  const {x, width} = view.extent(buffer);
  const top = y(buffer.offset + buffer.size);
  const height = y(buffer.offset) - top;
  const kind = bufferKind(buffer);
  const marks = [svg('rect', {
    'class': width > 3 && height > 2 ? `${kind} outlined` : kind,
    'data-buffer': index,
    x,
    width,
    y: top,
    height: Math.max(height, 0.5),
  })];
  for (let slot = 1; slot < buffer.slots && width > 4 && height > 4 * buffer.slots; slot++) {
    const level = top + height * slot / buffer.slots;
    marks.push(svg('line', {class: 'slot', x1: x, x2: x + width, y1: level, y2: level}));
  }
  const label = height > 14 && shortName(buffer.name, Math.floor((width - 6) / 6.4));
  if (label) marks.push(svg('text', {class: `inside ${kind}`, x: x + 4, y: top + 12}, label));
  return marks;
}

function limitMarks(view, y, pool, peak) {
  const peakX = view.x((peak.start + peak.end) / 2);
  const peakOnRight = peakX > (view.left + view.right) / 2;
  const bound = y(pool.lower_bound);
  const note = (kind, x, level, atEnd, text) =>
      svg('text', {class: `note ${kind} ${atEnd ? 'end' : ''}`, x, y: level - 5}, text);
  return [
    pool.lower_bound > 0 &&
        [
          svg('line', {class: 'bound', x1: view.left, x2: view.right, y1: bound, y2: bound}),
          note(
              'bound', peakOnRight ? view.left + 4 : view.right - 4, bound, !peakOnRight,
              `lower bound ${formatBytes(pool.lower_bound)}`),
        ],
    view.shows(peak) &&
        [
          svg('line', {class: 'peak', x1: peakX, x2: peakX, y1: MARGIN.top, y2: y(0)}),
          note(
              'peak', peakX + (peakOnRight ? -5 : 5), MARGIN.top + 16, peakOnRight,
              `peak: ${formatBytes(peak.bytes)} live`),
        ],
  ];
}

function describeBuffer(report, buffer) {
  return {
    title: buffer.name,
    rows: [
      ['type', buffer.type],
      [
        'size',
        `${formatMany(buffer.size, 'byte')}${
            buffer.slots > 1 ?
                `, in ${buffer.slots} ${buffer.kind === 'frames' ? 'frames' : 'versions'}` :
                ''}`
      ],
      ['offset', formatCount(buffer.offset)],
      ['live', `from ${formatCount(buffer.start)} until ${formatCount(buffer.end)}`],
      ['layer', layerTitle(report, buffer.layer)],
    ],
  };
}

function memoryMap(report, pool, peak) {
  const bottom = MARGIN.top + MAP_HEIGHT;
  const top = Math.max(pool.lower_bound, maxOf(pool.buffers, (b) => b.offset + b.size), 1);
  const y = (offset) => bottom - (MAP_HEIGHT - 18) * offset / top;
  const everything = [...report.pools.flatMap((p) => p.buffers), ...report.layerSteps];
  const start = minOf(everything, (span) => span.start);
  const draw = (view) =>
      [ticks(0, top, 8, true).map((offset) => axisLabel(y(offset), formatBytes(offset))),
       pool.buffers.map(
           (buffer, index) => view.shows(buffer) && bufferMarks(view, y, buffer, index)),
       limitMarks(view, y, pool, peak),
  ];
  const describe = (event, time) => {
    const buffer = pool.buffers[event.target.dataset.buffer];
    if (buffer) return describeBuffer(report, buffer);
    const span = report.layerSteps.find((s) => s.start <= time && time < s.end);
    return span && {title: layerTitle(report, span.layer), rows: []};
  };
  return chart({
    label: `Buffers in ${pool.name}, by time and offset`,
    start,
    end: Math.max(maxOf(everything, (span) => span.end), start + 1),
    bottom,
    unit: 'step',
    spans: report.layerSteps,
    draw,
    describe,
  });
}

/** A list that is built when it is opened: it may have thousands of rows. */
function bufferList(report, title, buffers) {
  const largest = maxOf(buffers, (buffer) => buffer.size);
  const size = (buffer) => buffer.size;
  const columns = [
    nameColumn('Buffer', (buffer) => buffer.name),
    buffers.some((buffer) => buffer.type) && nameColumn('Type', (buffer) => buffer.type),
    report.layers.length > 0 && {
      ...nameColumn('Layer', (buffer) => layerTitle(report, buffer.layer)),
      value: (buffer) => buffer.layer,
    },
    {title: 'Offset', value: (buffer) => buffer.offset, rising: true},
    {title: 'Bytes', value: size},
    {
      title: 'Size',
      value: size,
      kind: 'chart',
      show: (b) => bar([[bufferKind(b), b.size]], largest)
    },
  ].filter(Boolean);
  const list = html('details', {}, html('summary', {}, title));
  const build = () =>
      list.append(sortableTable(columns, [...buffers].sort((a, b) => b.size - a.size)));
  list.addEventListener('toggle', build, {once: true});
  return list;
}

function poolHeading(pool) {
  const excess = pool.used - pool.lower_bound;
  const facts = [
    `${formatMany(pool.used, 'byte')}${pool.size > 0 ? ` of ${formatBytes(pool.size)}` : ''}`,
    pool.lower_bound > 0 &&
        (excess > 0 ? `${formatMany(excess, 'byte')} (${
                          formatPercent(excess, pool.lower_bound)}) above the lower bound` :
                      'at the lower bound'),
    pool.constant_bytes > 0 && `and ${formatMany(pool.constant_bytes, 'byte')} of constants`,
  ];
  return html('h3', {}, pool.name, html('small', {}, facts.filter(Boolean).join(', ')));
}

function poolView(report, pool) {
  const peak = findPeak(pool.buffers);
  return html(
      'div', {'data-pool': pool.name}, poolHeading(pool),
      pool.buffers.length > 0 &&
          [
            memoryMap(report, pool, peak),
            bufferList(
                report, `${formatMany(peak.live.length, 'buffer')} live at the peak`, peak.live),
          ],
      pool.constants.length > 0 &&
          bufferList(report, formatMany(pool.constants.length, 'constant'), pool.constants));
}

function memorySection(report) {
  const kinds = new Set(report.pools.flatMap((pool) => pool.buffers.map(bufferKind)));
  return section(
      'memory', 'Memory',
      'Each box is a buffer: as wide as its life, as high as its size, drawn at its offset. ' +
          'No placement can go under the lower bound. Hover for details; drag to zoom.',
      kinds.size > 1 && legend(BUFFER_KINDS.filter(([kind]) => kinds.has(kind))),
      report.pools.map((pool) => poolView(report, pool)));
}
