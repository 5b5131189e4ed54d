// Reads the JSON report; tools/report/report.proto defines its fields.

function readPool(pool) {
  const isConstant = (buffer) => buffer.kind === 'constant';
  const buffers = pool.buffers.filter((buffer) => !isConstant(buffer));
  // A read-only pool counts its constants as used; here `used` is always the workspace.
  const used = buffers.length === 0 && pool.constant_bytes > 0 ? 0 : pool.used;
  return {...pool, used, buffers, constants: pool.buffers.filter(isConstant)};
}

const byStart = (a, b) => a.start - b.start;

/** Each layer's steps, with those that lead up to its first call. A fused layer has none. */
function layerSteps(layers) {
  const calls = layers.filter(({start, end}) => end > start).sort(byStart);
  return calls.map(
      ({index, start, end}, i) =>
          ({layer: index, start: Math.min(start, calls[i - 1]?.end ?? 0), end}));
}

function readReport(json) {
  const report = JSON.parse(json);
  // The page numbers layers itself.
  const layers = report.layers.map(
      (layer, index) =>
          ({...layer, index, name: layer.name.replace(new RegExp(`^${index} `), '')}));
  report.run?.timeline.sort(byStart);
  return {
    ...report,
    layers,
    layerSteps: layerSteps(layers),
    pools: report.pools.map(readPool),
    timed: report.run?.cycles > 0,
    clocked: report.run?.nanoseconds > 0,
    measured: report.run?.measured_cycles > 0,
  };
}

/** Empty for what belongs to no layer. */
function layerTitle(report, index) {
  return index in report.layers ? `#${index} ${report.layers[index].name}` : '';
}
