// Formats, elements and charts. All text goes in as text nodes, never as markup.
'use strict';

const COLOURS =
    ['#1f6feb', '#e8710a', '#2e9e5b', '#a347d1', '#d1335b', '#0f9fb5', '#8a6d3b', '#667085'];
const PHASES = {
  c: ['Computing', '#2e9e5b'],
  b: ['Both', '#8fb8f0'],
  n: ['Communicating or waiting', '#e8710a']
};
const FABRICS = {
  ib: 'InfiniBand',
  roce: 'RoCE v2',
  roce1: 'RoCE v1',
  uet: 'Ultra Ethernet',
  'ib+roce': 'InfiniBand and RoCE'
};

function colour(index) {
  return COLOURS[index % COLOURS.length];
}

function number(value) {
  return Math.abs(value) < 1000 ? String(Number(value.toPrecision(4))) : count(value);
}

function count(value) {
  return Math.round(value).toLocaleString('en-US');
}

function percent(share) {
  return (100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0) + '%';
}

function timeUnit(ns) {
  const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']];
  return units.find(([size]) => ns >= size) || [1, 'ns'];
}

function duration(ns) {
  const [size, unit] = timeUnit(ns);
  return `${Number((ns / size).toPrecision(4))} ${unit}`;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(child => child));
  return made;
}

function section(title, hint, ...children) {
  const shown = children.filter(child => child);
  return shown.length === 0 ?
      null :
      element('section', '', element('h2', '', title), element('p', 'hint', hint), ...shown);
}

function columns(children) {
  const shown = children.filter(child => child);
  return shown.length === 0 ? null : element('div', 'columns', ...shown);
}

function titled(title, ...children) {
  return element('div', '', title && element('h3', '', title), ...children);
}

function table(heads, rows) {
  const line = (tag, cells) =>
      element('tr', '', ...cells.map(cell => element(tag, '', String(cell))));
  return element(
      'div', 'scroll',
      element('table', '', line('th', heads), ...rows.map(row => line('td', row))));
}

function legend(entries) {
  return element('p', 'legend', ...entries.map(([label, fill]) => {
    const key = element('i', 'key');
    key.style.background = fill;
    return element('span', '', key, label);
  }));
}

function axis(title, more) {
  return {title: {display: true, text: title}, ...more};
}

function chart(type, data, options, height, plugins) {
  const canvas = element('canvas', '');
  const holder = element('div', 'chart', canvas);
  holder.style.height = `${height || 250}px`;
  const shared = {
    animation: false,
    maintainAspectRatio: false,
    plugins: {legend: {display: data.datasets.length > 1, labels: {boxWidth: 12}}}
  };
  // A chart can be sized only once it is on the page.
  queueMicrotask(() => new Chart(canvas, {type, data, options: {...shared, ...options}, plugins}));
  return holder;
}

// Each series has a label, and points as [x, y].
function lineChart(series, x, y, pointRadius) {
  const datasets = series.map(({label, points}, index) => ({
                                label,
                                data: points.map(point => ({x: point[0], y: point[1]})),
                                showLine: true,
                                borderColor: colour(index),
                                backgroundColor: colour(index),
                                borderWidth: 2,
                                pointRadius: pointRadius || 0,
                              }));
  return chart(
      'scatter', {datasets}, {scales: {x, y}, interaction: {mode: 'nearest', intersect: false}});
}

function barChart(labels, datasets, x, isStacked) {
  const bars = isStacked ? 1 : datasets.length;
  return chart(
      'bar', {labels, datasets}, {
        indexAxis: 'y',
        scales: {x: {...x, stacked: isStacked}, y: {stacked: isStacked, ticks: {autoSkip: false}}}
      },
      90 + labels.length * (isStacked ? 32 : 10 + 10 * bars));
}
