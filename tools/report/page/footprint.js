// Flash and RAM in all, and their parts.

// Classes that have a colour, for the parts in turn.
const PART_COLOURS = ['buffer', 'constant', 'versioned', 'io', 'scalar', 'dma', 'unaligned'];

function footprintView(title, {bytes, parts, excludes}) {
  const colour = (index) => PART_COLOURS[index % PART_COLOURS.length];
  return [
    html(
        'h3', {}, title,
        html('small', {}, formatMany(bytes, 'byte'), excludes && `, besides ${excludes}`)),
    bar(parts.map((part, i) => [colour(i), part.bytes]), bytes),
    legend(parts.map((part, i) => [colour(i), `${part.name} ${formatCount(part.bytes)}`])),
  ];
}

function footprintSection(report) {
  return section(
      'footprint', 'Flash and RAM',
      'What the library adds to the firmware, and what one run needs.',
      footprintView('Flash', report.flash), footprintView('RAM', report.ram));
}
