// The sections that show runs. Each gives null if no run has what it needs.

function explanationOf(run) {
  const last = run.results[run.results.length - 1];
  return (last && last.explain) || run.explain || {};
}

function pictured(runs, key) {
  return runs.filter(run => run.picture && run.picture[key] && run.picture[key].length > 0);
}

function outcomeOf(run) {
  const last = run.results[run.results.length - 1] || {};
  if (run.status !== 'ok') {
    return `the run ${run.status} after ${duration(run.sim_time_ns)}`;
  }
  if ('latency_us' in last) {
    return `${count(last.bytes)} bytes take ${duration(1000 * last.latency_us)}`;
  }
  if ('gbps' in last) {
    return `messages of ${count(last.bytes)} bytes reach ${number(last.gbps)} Gb/s`;
  }
  if (run.training) {
    return `a step takes ${duration(run.training.step_ns)}, which is ${
        count(run.training.tokens_per_s)} tokens a second`;
  }
  const bandwidth =
      'busbw_gbs' in last ? `, a bus bandwidth of ${number(last.busbw_gbs)} GB/s` : '';
  return `it takes ${duration(run.sim_time_ns)}${bandwidth}`;
}

function causeOf(run) {
  const {stages, bottleneck} = explanationOf(run);
  const name = part => (part.place ? `${part.place}: ` : '') + part.stage;
  if (run.status !== 'ok') {
    return run.problems[0];
  }
  if (stages) {
    const longest = stages.reduce((a, b) => (b.ns > a.ns ? b : a));
    return `the longest stage is ${name(longest)}, with ${duration(longest.ns)}`;
  }
  const path = run.critical_path;
  if (path && path.compute_ns > run.sim_time_ns / 2) {
    return `computation sets the pace, with ${
        percent(path.compute_ns / run.sim_time_ns)} of the critical path`;
  }
  const hottest = run.picture && run.picture.hottest[0];
  if (hottest && bottleneck && bottleneck.endsWith('wire')) {
    return `the bottleneck is the link ${hottest.name}, at ${percent(hottest.load)} load`;
  }
  if (bottleneck && !bottleneck.startsWith('none')) {
    return `the bottleneck is ${bottleneck}`;
  }
  if (run.counters.local_ack_timeout_err > 0) {
    return `senders waited out ${count(run.counters.local_ack_timeout_err)} timeouts`;
  }
  return hottest ? `no part is full throughout, and the hottest port is ${hottest.name}, at ${
                       percent(hottest.load)} load` :
                   '';
}

const FIGURES = [
  ['Total time', run => run.sim_time_ns, duration],
  ['Measured, as the trace states', run => run.measured_time_ns, duration],
  ['Goodput, with its failures', run => run.goodput.share, share => `${(100 * share).toFixed(1)}%`],
  ['Tokens a second', run => run.training.tokens_per_s, count],
  ['MFU', run => run.training.mfu, share => `${(100 * share).toFixed(1)}%`],
  [
    'Days of training', run => run.training,
    ({days, tokens}) => `${number(days)} for ${number(tokens / 1e9)} billion tokens`
  ],
  [
    'Latency, median', run => 1000 * run.results[run.results.length - 1].latency_us || undefined,
    duration
  ],
  ['Bandwidth (Gb/s)', run => run.results[run.results.length - 1].gbps, number],
  ['Bus bandwidth (GB/s)', run => run.results[0].busbw_gbs, number],
  ['Message latency, median', run => run.message_latency_ns.p50, duration],
  ['Message latency, 99th percentile', run => run.message_latency_ns.p99, duration],
  [
    'Jitter (99th percentile less median)',
    run => run.message_latency_ns.p99 - run.message_latency_ns.p50, duration
  ],
  ['Messages', run => run.messages, count],
  ['Bytes', run => run.bytes, count],
  ['Data packets', run => run.packets.data, count],
  ['Retransmitted packets', run => run.packets.retransmitted, count],
  ['Dropped packets', run => run.packets.dropped, count],
  ['Trimmed packets', run => run.packets.trimmed || undefined, count],
  ['Congestion marks', run => run.packets.ecn_marked, count],
  ['PFC pauses', run => run.packets.pause, count],
  ['Network power (W)', run => run.inventory.power_w, count],
  ['Network cost', run => run.inventory.cost, count],
];

function figureOf(run, pick) {
  try {
    const figure = pick(run);
    return Number.isNaN(figure) ? undefined : figure;
  } catch (absent) {
    return undefined;
  }
}

function figuresSection(runs) {
  const rows = FIGURES.filter(([, pick]) => runs.some(run => figureOf(run, pick) !== undefined))
                   .map(
                       ([label, pick, format]) =>
                           [label,
                            ...runs.map(run => figureOf(run, pick))
                                .map(value => (value === undefined ? '–' : format(value)))]);
  const figures = table(['', ...runs.map(run => run.label)], rows);
  figures.id = 'figures';
  const notes = new Set(runs.flatMap(
      run =>
          [...run.notes,
           ...[...run.warnings, ...run.fabric.symptoms].map(finding => finding.message)]));
  return section(
      'Figures', '', figures, ...[...notes].map(note => element('p', 'hint', `Note: ${note}.`)));
}

function breakdownSection(runs) {
  const staged = runs.filter(run => explanationOf(run).stages);
  if (staged.length > 0) {
    const name = stage => (stage.place ? `${stage.place}: ` : '') + stage.stage;
    const labels = [...new Set(staged.flatMap(run => explanationOf(run).stages.map(name)))];
    const datasets = staged.map(
        (run, index) => ({
          label: run.label,
          backgroundColor: colour(index),
          data: labels.map(
              label => (explanationOf(run).stages.find(stage => name(stage) === label) || {}).ns)
        }));
    return section(
        'Where the time goes', 'The median message, stage by stage.',
        barChart(labels, datasets, axis('ns'), false));
  }
  const timed = runs.filter(run => run.compute_ns > 0);
  if (timed.length === 0) {
    return null;
  }
  const [size, unit] = timeUnit(timed[0].sim_time_ns);
  const parts = {
    c: run => run.compute_ns - run.overlapped_communication_ns,
    b: run => run.overlapped_communication_ns,
    n: run => run.exposed_communication_ns
  };
  const datasets = Object.entries(parts).map(([letter, part]) => ({
                                               label: PHASES[letter][0],
                                               backgroundColor: PHASES[letter][1],
                                               data: timed.map(run => part(run) / size)
                                             }));
  const steps = timed.map(
      run => titled(
          `${run.label}: the critical path's longest steps`,
          table(
              ['Operation', 'Rank', 'Start', 'Time'],
              run.critical_path.longest.map(
                  step =>
                      [step.operation, step.rank, duration(step.start_ns),
                       duration(step.time_ns)]))));
  return section(
      'Where the time goes',
      'The mean over ranks. Only the orange part would shrink on a faster network.',
      barChart(timed.map(run => run.label), datasets, axis(unit), true), columns(steps));
}

function sizesSection(runs) {
  const sized = runs.filter(run => run.results.length > 1);
  if (sized.length === 0) {
    return null;
  }
  const key = 'gbps' in sized[0].results[0] ? 'gbps' : 'latency_us';
  const series =
      sized.map(run => ({label: run.label, points: run.results.map(row => [row.bytes, row[key]])}));
  return section(
      'By message size', '',
      lineChart(
          series, axis('Bytes', {type: 'logarithmic'}),
          axis(
              key === 'gbps' ? 'Gb/s' : 'Latency (µs)',
              {type: key === 'gbps' ? 'linear' : 'logarithmic'}),
          3));
}

function ranksSection(runs) {
  const shown = pictured(runs, 'ranks');
  const longest = Math.max(...shown.map(run => run.sim_time_ns));
  const hint = shown.some(run => run.picture.is_cut_short) ?
      ' Only the first two million operations were kept.' :
      '';
  return section(
      'Ranks over time',
      `What each rank is doing. Of a large job, up to 32 ranks are shown.${hint}`,
      shown.length > 0 && legend(Object.values(PHASES)),
      ...shown.map(run => titled(runs.length > 1 && run.label, drawRanks(run, longest))));
}

function distributionsSection(runs) {
  const curves = (key, title) => {
    const shown = pictured(runs, key);
    if (shown.length === 0) {
      return null;
    }
    const [size, unit] = timeUnit(shown[0].picture[key][7][1]);
    const series =
        shown.map(run => ({
                    label: run.label,
                    points: run.picture[key].map(([share, ns]) => [ns / size, 100 * share])
                  }));
    return titled(
        title,
        lineChart(
            series, axis(unit, {min: 0}), axis('Finished within this time (%)', {min: 0, max: 100}),
            2));
  };
  return section(
      'Latency and completion times',
      'A steep curve is predictable. A long shelf at the top is a tail of slow messages.',
      columns([curves('latency', 'Messages'), curves('completion', 'Flows')]));
}

function overTime(run, values, size) {
  const step = run.picture.step_ns;
  return values.map(
      (value, index) =>
          [(index * step + Math.min((index + 1) * step, run.sim_time_ns)) / 2 / size, value]);
}

function throughputSection(runs) {
  const shown = pictured(runs, 'delivered_gbps');
  const [size, unit] = timeUnit(Math.max(0, ...shown.map(run => run.sim_time_ns)));
  const series = shown.map(
      run => ({label: run.label, points: overTime(run, run.picture.delivered_gbps, size)}));
  return section(
      'Throughput over time', 'What all adapters receive together, headers included.',
      shown.length > 0 &&
          lineChart(series, axis(`Time (${unit})`, {min: 0}), axis('Gb/s', {min: 0})));
}

function topologySection(runs) {
  const shown = pictured(runs, 'topologies');
  const keys = [
    ['Idle', loadColour(0)], ['Half load', loadColour(0.5)], ['Full', loadColour(1)],
    [`Paused or out of credits for ${LEAST_BLOCKED}% of the run`, BLOCKED_COLOUR]
  ];
  const drawings = shown.flatMap(
      run => run.picture.topologies.map(
          topology => titled(
              runs.length > 1 && run.label, drawTopology(topology),
              topology.left_out > 0 &&
                  element(
                      'p', 'hint',
                      `The ${count(topology.left_out)} idlest cables are left out.`))));
  return section(
      'The fabric',
      'Switches are above their hosts. A cable shows its busier direction, over the whole run.',
      shown.length > 0 && legend(keys), ...drawings);
}

function portsSection(runs) {
  return section(
      'The hottest ports', 'Those with the most load, blocking and queueing.',
      ...pictured(runs, 'hottest').map(run => {
        const [size, unit] = timeUnit(run.sim_time_ns);
        const plot = (key, title) => lineChart(
            run.picture.hottest.map(
                port => ({label: port.name, points: overTime(run, port[key], size)})),
            axis(`Time (${unit})`, {min: 0}), axis(title, {min: 0}));
        return titled(
            runs.length > 1 && run.label,
            columns([plot('gbps', 'Sending (Gb/s)'), plot('queued_kb', 'Queued (kB)')]),
            table(
                ['Port', 'Load', 'Paused or out of credits'],
                run.picture.hottest.map(
                    port => [port.name, percent(port.load), percent(port.blocked)])));
      }));
}

function adapterSection(runs) {
  const bars = runs.filter(run => (explanationOf(run).utilisation || []).length > 0).map(run => {
    const parts = explanationOf(run).utilisation.slice(0, 12);
    const labels = parts.map(
        part => `${part.place}: ${part.stage}${part.state === 'busy' ? '' : ' (waited for)'}`);
    const data = {
      data: parts.map(part => 100 * part.fraction),
      backgroundColor: parts.map(part => colour(part.state === 'busy' ? 0 : 1))
    };
    return titled(
        runs.length > 1 && run.label,
        barChart(labels, [data], axis('Share of the run (%)', {min: 0, max: 100}), false));
  });
  const hitRate = (run, cache) => {
    const lookups = run.counters[`${cache}_cache_lookups`];
    return lookups ?
        `${(100 - 100 * run.counters[`${cache}_cache_misses`] / lookups).toFixed(2)}%` :
        '–';
  };
  const caches =
      [['QP contexts', 'qp'], ['Memory keys', 'key'], ['Address translations', 'translation']];
  return section(
      'Inside the adapters',
      'The busiest of each kind of part. One that is near 100% holds the others back.',
      columns(bars),
      table(
          ['Cache hit rate', ...runs.map(run => run.label)],
          caches.map(([label, cache]) => [label, ...runs.map(run => hitRate(run, cache))])));
}

function ladderSection(runs) {
  return section(
      'The first packets',
      'Time runs downwards, not to scale. A line goes from when a packet left to its arrival.',
      ...pictured(runs, 'ladder')
          .map(run => titled(runs.length > 1 && run.label, drawLadder(run.picture.ladder))));
}

function configSection(runs) {
  return section(
      'Configuration', 'Saved as a file, each of these repeats its run with --config.',
      ...runs.map(
          run => element(
              'details', '', element('summary', '', run.label),
              element('pre', '', JSON.stringify({config: run.config}, null, 2)))));
}
