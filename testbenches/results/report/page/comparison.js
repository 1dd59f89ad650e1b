// A sweep's or a comparison's table, and its plots.

const INTERVALS = {
  id: 'intervals',
  afterDatasetsDraw(plot) {
    plot.data.datasets.forEach(
        (dataset, index) => plot.getDatasetMeta(index).data.forEach((mark, place) => {
          const half = dataset.intervals[place];
          if (half > 0 && plot.isDatasetVisible(index)) {
            const [low, high] = [-half, half].map(
                offset => plot.scales.y.getPixelForValue(dataset.data[place] + offset));
            stroke(plot.ctx, [mark.x, low], [mark.x, high], '#1c2430', 1.5);
            [low, high].forEach(
                y => stroke(plot.ctx, [mark.x - 4, y], [mark.x + 4, y], '#1c2430', 1.5));
          }
        }));
  },
};

// The first setting goes along the axis, and each combination of the others is a series.
function metricChart({settings, groups}, metric) {
  const labels = [...new Set(groups.map(group => group.values[0] || ''))];
  const seriesOf = group =>
      group.values.slice(1).map((value, index) => `${settings[index + 1]} = ${value}`).join(', ');
  const datasets = [...new Set(groups.map(seriesOf))].map((label, index) => {
    const figures =
        labels
            .map(
                value => groups.find(
                    group => seriesOf(group) === label && (group.values[0] || '') === value))
            .map(group => (group && group.metrics[metric.key]) || {});
    return {
      label,
      backgroundColor: colour(index),
      borderColor: colour(index),
      maxBarThickness: 60,
      data: figures.map(figure => figure.mean),
      intervals: figures.map(figure => figure.ci95)
    };
  });
  const top = Math.max(...datasets.flatMap(
      set => set.data.map((mean, place) => (mean || 0) + (set.intervals[place] || 0))));
  const scales = {x: axis(settings[0] || ''), y: axis(metric.label, {min: 0, suggestedMax: top})};
  return chart(labels.length > 5 ? 'line' : 'bar', {labels, datasets}, {scales}, 260, [INTERVALS]);
}

function comparisonSection(comparison) {
  const {settings, metrics, groups} = comparison;
  const cell = figure =>
      (figure ? number(figure.mean) + (figure.ci95 > 0 ? ` ± ${number(figure.ci95)}` : '') : '–');
  const rows = groups.map(
      group =>
          [...group.values, `${group.ok} of ${group.runs}`,
           ...metrics.map(metric => cell(group.metrics[metric.key]))]);
  const summary =
      table([...settings, 'Runs that succeeded', ...metrics.map(metric => metric.label)], rows);
  summary.id = 'comparison';
  return section(
      'What differs', 'Means over seeds, with 95% confidence intervals where there are several.',
      summary,
      columns(metrics.filter(metric => groups.some(group => (group.metrics[metric.key] || {}).mean))
                  .map(metric => metricChart(comparison, metric))));
}

function comparisonVerdict({settings, metrics, groups}) {
  const [metric] = metrics;
  const ranked = groups.filter(group => metric && group.metrics[metric.key])
                     .sort((a, b) => a.metrics[metric.key].mean - b.metrics[metric.key].mean);
  if (ranked.length < 2) {
    return null;
  }
  const describe = group => `${number(group.metrics[metric.key].mean)} with ${
      group.values.map((value, index) => `${settings[index]} = ${value}`).join(', ')}`;
  return `${metric.label} ranges from ${describe(ranked[0])} to ${
      describe(ranked[ranked.length - 1])}.`;
}
