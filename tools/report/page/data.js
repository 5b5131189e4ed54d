// Reads the JSON report; tools/report/report.proto defines its fields.

function readPool(pool) {
  const isConstant = (buffer) => buffer.kind === 'constant';
  const buffers = pool.buffers.filter((buffer) => !isConstant(buffer));
  // A read-only pool counts its constants as used; here `used` is always the workspace.
  const used = buffers.length === 0 && pool.constant_bytes > 0 ? 0 : pool.used;
  return {...pool, used, buffers, constants: pool.buffers.filter(isConstant)};
}

function readReport(json) {
  const report = JSON.parse(json);
  const layers = report.layers.map((layer, index) => ({...layer, index}));
  const byStart = (a, b) => a.start - b.start;
  report.run?.timeline.sort(byStart);
  return {
    ...report,
    layers,
    pools: report.pools.map(readPool),
    timed: report.run?.cycles > 0,
    // A layer that was fused into another has no steps of its own.
    layerSteps: layers.filter(({start, end}) => end > start)
        .map(({index, start, end}) => ({layer: index, start, end})).sort(byStart),
  };
}

/** Empty for what belongs to no layer. */
function layerTitle(report, index) {
  return index in report.layers ? `#${index} ${report.layers[index].name}` : '';
}
