// For each loop, its stages over its iterations, or why it has only one.

/** The iteration that stage 0 starts at each step shown; null stands for steps left out. */
function shownSteps(loop) {
  const range = (from, to) => Array.from({length: to - from}, (_, i) => from + i);
  const known = loop.trips >= 0;
  const head = loop.stages + 1;
  if (known && loop.trips <= head + 2) return range(0, loop.trips + loop.stages - 1);
  const trips = known ? loop.trips : Infinity;
  const tail = range(-1, loop.stages - 1).map((after) => ({trips, after}));
  return [...range(0, head), null, ...tail];
}

function stageCell(loop, stage, kind, step) {
  if (step === null) return html('span', {class: 'faint'}, '…');
  let label;
  let steady;
  if (typeof step === 'number') {
    if (step < stage || (loop.trips >= 0 && step - stage >= loop.trips)) return html('span');
    label = step - stage;
    steady = step >= loop.stages - 1 && (loop.trips < 0 || step < loop.trips);
  } else {
    const fromEnd = step.after - stage;
    if (fromEnd >= 0) return html('span');
    label = loop.trips >= 0 ? loop.trips + fromEnd : `n${fromEnd}`;
    steady = step.after < 0;
  }
  return html('span', {class: `step ${kind} ${steady ? '' : 'edge'}`}, label);
}

/** A row for the copies of each stage, and one for its other ops. */
function stageDiagram(loop) {
  const steps = shownSteps(loop);
  const work = loop.ops.filter((op) => !['let', 'constant'].includes(op.kind));
  const cells = [];
  for (let stage = 0; stage < loop.stages; stage++) {
    for (const kind of ['compute', 'copy']) {
      const ops = work.filter(
          (op) => op.stage === stage && op.kind.startsWith('copy') === (kind === 'copy'));
      if (ops.length === 0) continue;
      const label = `stage ${stage}: ${kind}${ops.length > 1 ? ` ×${ops.length}` : ''}`;
      cells.push(
          html('span', {class: 'label', title: ops.map((op) => op.text).join('\n')}, label),
          steps.map((step) => stageCell(loop, stage, kind, step)));
    }
  }
  const style = `grid-template-columns: 128px repeat(${steps.length}, minmax(min-content, 40px))`;
  return html('div', {class: 'stages', style}, cells);
}

function opList(loop) {
  const line = (op) =>
      html('div', {}, html('code', {}, `stage ${op.stage}, cluster ${op.cluster}: ${op.text}`));
  return html(
      'details', {}, html('summary', {}, formatMany(loop.ops.length, 'op')), loop.ops.map(line));
}

function loopView(report, loop) {
  const pipelined = loop.stages > 0;
  const title = layerTitle(report, loop.layer) || loop.location;
  const trips = loop.trips < 0 ? 'n iterations' : formatMany(loop.trips, 'iteration');
  const depth = pipelined ? formatMany(loop.stages, 'stage') : 'not pipelined';
  return html(
      'div', {class: 'loop'},
      html(
          'div', {}, html('h4', {}, title, html('small', {}, `${trips}, ${depth}`)),
          html('p', {class: 'faint'}, loop.remark), pipelined && opList(loop)),
      pipelined && stageDiagram(loop));
}

function loopsSection(report) {
  const pipelined = report.loops.filter((loop) => loop.stages > 0).length;
  const lead = `${formatCount(pipelined)} of ${formatMany(report.loops.length, 'loop')} pipelined.`;
  return section(
      'loops', 'Loops',
      [
        lead,
        pipelined > 0 &&
            ' Time runs to the right, and a cell holds the iteration that its stage works on: ' +
                'a copy runs on, beside later cells, until one needs it. Pale cells fill and drain the pipeline.'
      ],
      html('div', {}, report.loops.map((loop) => loopView(report, loop))));
}

function parallelSection(report) {
  const work = (loop) =>
      loop.layers.map((layer) => layerTitle(report, layer)).join(', ') || loop.location;
  const trips = (loop) => loop.trips < 0 ? 'n' : formatCount(loop.trips);
  const columns = [
    nameColumn('Work', work),
    {title: 'Iterations', value: (loop) => loop.trips, show: trips},
    {title: 'Tasks', value: (loop) => loop.tasks},
  ];
  return section(
      'parallel', 'Parallel loops',
      'Each time one starts, its tasks are handed to the threads. All other work is on thread 0.',
      sortableTable(columns, report.parallel_loops));
}

function remarksSection(report) {
  const columns = [
    {...nameColumn('Pass', (remark) => remark.pass), kind: 'word'},
    {...nameColumn('Place', (remark) => remark.location), kind: 'word'},
    {...nameColumn('Remark', (remark) => remark.text), kind: 'prose'},
  ];
  return section(
      'remarks', 'Remarks', 'What each pass chose, or why it declined.',
      sortableTable(columns, report.remarks));
}
