// A table that sorts by the column whose heading is clicked.

const NAME_ORDER = new Intl.Collator('en-US', {numeric: true});

/**
 * Each column has a `title`, a `value(row)` to sort by, and optionally a `show(row)` for its cell
 * and a `kind`, its class. Numbers sort largest first, unless the column is `rising`.
 */
function sortableTable(columns, rows) {
  const classOf = (column) => ({class: column.kind ?? 'number'});
  const cell = (column, row) =>
      html('td', classOf(column), column.show ? column.show(row) : formatCount(column.value(row)));
  const lines =
      rows.map((row) => ({row, element: html('tr', {}, columns.map((c) => cell(c, row)))}));
  const body = html('tbody', {}, lines.map((line) => line.element));
  const headings = columns.map((c) => html('th', classOf(c), html('button', {}, c.title)));

  columns.forEach((column, index) => headings[index].addEventListener('click', () => {
    const before = headings[index].getAttribute('aria-sort');
    const rising = before ? before === 'descending' : column.rising;
    for (const heading of headings) heading.removeAttribute('aria-sort');
    headings[index].setAttribute('aria-sort', rising ? 'ascending' : 'descending');
    const order = (a, b) => typeof a === 'string' ? NAME_ORDER.compare(a, b) : a - b;
    lines.sort((a, b) => (rising ? 1 : -1) * order(column.value(a.row), column.value(b.row)));
    for (const line of lines) body.append(line.element);
  }));
  const table = html('table', {}, html('thead', {}, html('tr', {}, headings)), body);
  return html('div', {class: 'scroll'}, table);
}

/** A column of names, cut short where they are long. */
function nameColumn(title, value) {
  const show = (row) => html('span', {title: value(row)}, value(row));
  return {title, value, show, kind: 'name', rising: true};
}
