// Puts the page together.

function headline(report) {
  const figure = (value, label) =>
      html('div', {}, html('b', {}, value), html('span', {class: 'faint'}, label));
  const {run} = report;
  const poolFigure = (pool) => pool.used > 0 &&
      figure(formatBytes(pool.used),
             pool.size > 0 ? `${pool.name}, of ${formatBytes(pool.size)}` : pool.name);
  const constants = sumOf(report.pools, (pool) => pool.constant_bytes);
  return html(
      'div', {class: 'figures'}, report.timed && figure(formatCount(run.cycles), 'modelled cycles'),
      report.measured && figure(formatCount(run.measured_cycles), 'measured cycles'),
      report.clocked && figure(formatRate(run.nanoseconds / 1000), 'measured microseconds'),
      report.threads > 1 && figure(formatCount(report.threads), 'threads'),
      report.macs > 0 &&
          (report.timed ? figure(formatRate(report.macs / run.cycles), 'MACs a cycle') :
                          figure(formatCount(report.macs), 'MACs')),
      report.flash &&
          [
            figure(formatBytes(report.flash.bytes), 'flash in all'),
            figure(formatBytes(report.ram.bytes), 'RAM in all')
          ],
      report.pools.map(poolFigure),
      report.state_bytes > 0 && figure(formatBytes(report.state_bytes), 'state'),
      constants > 0 && figure(formatBytes(constants), 'constants'), report.code_bytes > 0 && [
        figure(formatBytes(report.code_bytes), 'code'),
        figure(formatBytes(report.stack_bytes), 'stack'),
      ]);
}

function tensorsSection({inputs, outputs}) {
  const tensors = [
    ...inputs.map((tensor) => ({...tensor, field: `inputs.${tensor.field}`})),
    ...outputs.map((tensor) => ({...tensor, field: `outputs.${tensor.field}`})),
  ];
  const columns = [
    nameColumn('Tensor', (tensor) => tensor.name),
    tensors.some((tensor) => tensor.signature_name) &&
        nameColumn('In the signature', (tensor) => tensor.signature_name),
    nameColumn('Field', (tensor) => tensor.field),
    nameColumn('Type', (tensor) => tensor.type),
  ].filter(Boolean);
  return section(
      'tensors', 'Tensors', 'What the application passes.', sortableTable(columns, tensors));
}

function showReport(report) {
  const sections = [
    report.timed && cyclesSection(report),
    report.flash && footprintSection(report),
    memorySection(report),
    report.layers.length > 0 && layersSection(report),
    report.inputs.length + report.outputs.length > 0 && tensorsSection(report),
    report.groups.length > 0 && groupsSection(report),
    report.parallel_loops.length > 0 && parallelSection(report),
    report.loops.length > 0 && loopsSection(report),
    report.remarks.length > 0 && remarksSection(report),
  ].filter(Boolean);
  const link = (part) => html('a', {href: `#${part.id}`}, part.querySelector('h2').textContent);
  document.title = `${report.source} - Sluice report`;
  document.body.append(
      html(
          'header', {}, html('h1', {}, report.source, html('small', {}, report.target)),
          sections.length > 1 && html('nav', {}, sections.map(link))),
      headline(report), ...sections, tooltip);

  // Also runs at once, and when a scroll bar appears.
  let width = 0;
  new ResizeObserver(() => {
    if (width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    drawCharts();
  }).observe(document.body);
}

showReport(readReport(document.getElementById('report').textContent));
