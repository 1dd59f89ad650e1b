// Puts the page together.

function verdictsOf(runs) {
  const sentences = runs.map(
      run => element(
          'p', run.status === 'ok' ? 'verdict' : 'verdict problem',
          element('b', '', `${run.label}: `),
          `${[outcomeOf(run), causeOf(run)].filter(part => part).join('; ')}.`));
  const ranked = runs.filter(run => run.status === 'ok' && run.sim_time_ns > 0)
                     .sort((a, b) => a.sim_time_ns - b.sim_time_ns);
  if (ranked.length > 1) {
    const [fastest, slowest] = [ranked[0], ranked[ranked.length - 1]];
    const more = slowest.sim_time_ns / fastest.sim_time_ns - 1;
    sentences.push(element(
        'p', 'verdict',
        more < 0.001 ? 'They take the same time.' :
                       `${slowest.label} takes ${percent(more)} longer than ${fastest.label}.`));
  }
  return sentences;
}

function buildPage({runs, comparison}) {
  const MOST_OVERLAID = 6;
  const whole = runs.filter(run => run.config);
  whole.forEach(run => {
    run.label = run.label || FABRICS[run.net];
  });
  const shown = whole.length <= MOST_OVERLAID ? whole : [];
  const [first] = whole;
  const title = first ? `${first.command} ${first.workload}` : 'No run succeeded';
  const setting = first && !comparison &&
      `${count(first.ranks)} ranks on ${first.config.fabric.topology}, with ${
                      first.config.nic.profile} adapters at ${first.config.link.rate}`;
  const verdict = comparison && shown.length === 0 && comparisonVerdict(comparison);
  const failures = runs.filter(run => !run.config)
                       .map(run => element('p', 'problem', `${run.label}: ${run.problems[0]}`));
  const trade = tradeSection(choicesOf(whole, comparison));
  const sections = shown.length === 0 ? [] : [
    figuresSection, () => !comparison && trade, trainingSection, labelsSection, breakdownSection,
    sizesSection, ranksSection, distributionsSection, throughputSection, topologySection,
    portsSection, adapterSection, ladderSection
  ];
  document.title = `hcasim: ${title}`;
  document.querySelector('main').append(
      ...[element(
              'header', '', element('h1', '', title), element('p', 'hint', setting),
              ...verdictsOf(shown), verdict && element('p', 'verdict', verdict), ...failures),
          comparison && comparisonSection(comparison),
          comparison && trade,
          ...sections.map(make => make(shown)),
          configSection(whole.slice(0, 200)),
  ].filter(part => part));
}

buildPage(JSON.parse(document.getElementById('data').textContent));
