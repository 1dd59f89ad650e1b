// What a buyer weighs: the waiting of each kind of parallelism, and cost and power against time.

const PARALLELISM = {
  tp: 'Tensor-parallel',
  cp: 'Context-parallel',
  ep: 'Expert-parallel',
  dp: 'Data-parallel',
  pp: 'Pipeline, with its filling',
  sync: 'Waiting for the last rank'
};

function planOf({parameters, plan}) {
  return `${number(parameters / 1e9)} billion parameters over tp ${plan.tp} × cp ${plan.cp} × dp ${
      plan.dp} × pp ${plan.pp}${plan.ep > 1 ? `, with ep ${plan.ep}` : ''}. A step is ${
      count(plan.batch)} sequences of ${count(plan.sequence)} tokens.`;
}

function trainingSection(runs) {
  const trained = runs.filter(run => run.training && run.training.exposed_ns);
  if (trained.length === 0) {
    return null;
  }
  const [size, unit] = timeUnit(trained[0].training.step_ns);
  const datasets = Object.entries(PARALLELISM)
                       .map(([kind, label], index) => ({
                              label,
                              backgroundColor: colour(index),
                              data: trained.map(run => run.training.exposed_ns[kind] / size)
                            }))
                       .filter(dataset => dataset.data.some(time => time > 0));
  return section(
      'What a step waits for',
      `${
          planOf(trained[0]
                     .training)} The bars are the time without computation, as a mean over ranks.`,
      barChart(trained.map(run => run.label), datasets, axis(unit), true));
}

function labelsSection(runs) {
  const times = row => [row.p50_us, row.p99_us, row.max_us].map(us => duration(1000 * us));
  const tables =
      runs.filter(run => run.labels && !run.training)
          .map(
              run => titled(
                  runs.length > 1 && run.label,
                  table(
                      ['Label', 'Count', 'Median', '99th percentile', 'Longest', 'Exposed'],
                      run.labels.map(
                          row =>
                              [row.label, count(row.count), ...times(row),
                               duration(row.exposed_ns)]))));
  return section(
      'Operations by label', 'Each rank counts its own part of an operation.', ...tables);
}

// Each choice has a label, its ns, and any of power_w and cost.
function tradeSection(choices) {
  const plot = (key, title) => {
    const shown = choices.filter(choice => choice[key] && choice.ns);
    if (shown.length < 2) {
      return null;
    }
    const [size, unit] = timeUnit(shown[0].ns);
    const series =
        shown.map(choice => ({label: choice.label, points: [[choice.ns / size, choice[key]]]}));
    const plotted = lineChart(
        series, axis(`Time (${unit})`, {min: 0, grace: '15%'}), axis(title, {min: 0, grace: '15%'}),
        6);
    plotted.id = `${key}-against-time`;
    return plotted;
  };
  return section(
      'Cost and power against time',
      'Lower and further left is better. Only the network is counted.',
      columns([plot('cost', 'Cost'), plot('power_w', 'Power (W)')]));
}

function choicesOf(runs, comparison) {
  if (!comparison) {
    return runs.filter(run => run.status === 'ok')
        .map(run => ({label: run.label, ns: run.sim_time_ns, ...run.inventory}));
  }
  return comparison.groups.map(({values, metrics}) => {
    const mean = key => (metrics[key] || {}).mean;
    return {
      label: values.join(', '),
      ns: 1000 * mean('time_us'),
      cost: mean('cost'),
      power_w: mean('power_w')
    };
  });
}
