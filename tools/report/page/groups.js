// For each group, the ticks in which each of its calls computes a band.

function timetable(group, call) {
  const marks = call.ticks.map(
      (tick) => svg('rect', {class: 'compute', x: tick + 0.1, y: 0, width: 0.8, height: 1}));
  const seams = Array.from({length: group.tasks - 1}, (_, task) => (task + 1) * group.ticks)
                    .map((x) => svg('line', {class: 'between', x1: x, x2: x, y1: 0, y2: 1}));
  const viewBox = `0 0 ${group.tasks * group.ticks} 1`;
  return svg('svg', {class: 'ticks', viewBox, preserveAspectRatio: 'none'}, marks, seams);
}

function groupView(report, group) {
  const title = (call) => layerTitle(report, call.layer) || `@${call.kernel}`;
  const row = (call) =>
      [html('span', {class: 'label', title: formatMany(call.ticks.length, 'band')}, title(call)),
       timetable(group, call)];
  return html(
      'div', {class: 'loop'},
      html(
          'div', {},
          html(
              'h4', {}, `${title(group.calls[0])} to ${title(group.calls.at(-1))}`,
              html(
                  'small', {}, formatMany(group.ticks, 'tick'),
                  group.tasks > 1 && ` in each of ${group.tasks} tasks, shown side by side`)),
          html('p', {class: 'faint'}, group.remark)),
      html('div', {class: 'timetable'}, group.calls.map(row)));
}

function groupsSection(report) {
  return section(
      'groups', 'Groups',
      'Calls that advance together, so that the tensors between them live in rings of a few ' +
          'rows. Time runs to the right, and a mark is one band of a call.',
      html('div', {}, report.groups.map((group) => groupView(report, group))));
}
