// What no chart type draws: ranks over time, the topology, and the packet ladder.

const WIDTH = 1080;

function drawing(height, draw) {
  const canvas = element('canvas', 'drawing');
  canvas.width = 2 * WIDTH;
  canvas.height = 2 * height;
  const pen = canvas.getContext('2d');
  pen.scale(2, 2);
  pen.font = '12px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  draw(pen);
  return canvas;
}

function write(pen, text, x, y, align, fill) {
  pen.textAlign = align;
  pen.fillStyle = fill || '#3b4554';
  pen.fillText(text, x, y);
}

function stroke(pen, from, to, style, width) {
  pen.strokeStyle = style;
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
}

// `longest` is the time that the whole width stands for, so that runs can be compared.
function drawRanks(run, longest) {
  const rows = run.picture.ranks;
  const left = run.jobs.length > 1 ? 110 : 70;
  const width = WIDTH - left - 30;
  const height = Math.max(12, Math.min(22, 200 / rows.length));
  return drawing(rows.length * height + 24, pen => {
    rows.forEach(({job, rank, slices}, row) => {
      const prefix = run.jobs.length > 1 ? `job ${job} ` : '';
      write(pen, `${prefix}rank ${rank}`, left - 8, (row + 0.5) * height, 'right');
      const slice = width * run.sim_time_ns / longest / slices.length;
      [...slices].forEach((letter, index) => {
        pen.fillStyle = PHASES[letter] ? PHASES[letter][1] : '#fff';
        pen.fillRect(left + index * slice, row * height + 1, slice + 0.5, height - 2);
      });
    });
    for (let tick = 0; tick <= 5; ++tick) {
      write(
          pen, duration(longest * tick / 5), left + width * tick / 5, rows.length * height + 14,
          'center');
    }
  });
}

function loadColour(load) {
  return `hsl(${215 + 10 * load}, ${25 + 65 * load}%, ${90 - 58 * load}%)`;
}

const BLOCKED_COLOUR = '#d92d20';
const LEAST_BLOCKED = 5;

// Tiers are rows. Where all switches have hosts, they stand in a ring with the hosts around it.
function placeNodes(topology, height) {
  const tiers = [...Array(topology.hosts).fill(0), ...topology.tiers];
  const top = tiers.reduce((a, b) => Math.max(a, b), 0);
  const sizes = [];
  const places = tiers.map(tier => (sizes[tier] = (sizes[tier] || 0) + 1) - 0.5);
  const isRing = top === 1 && topology.tiers.length > 2;
  return tiers.map((tier, node) => {
    const share = places[node] / sizes[tier];
    if (isRing) {
      const radius = tier === 0 ? 0.46 : 0.33;
      return {
        x: WIDTH * (0.5 + radius * Math.cos(2 * Math.PI * share)),
        y: height * (0.5 + radius * Math.sin(2 * Math.PI * share)),
        tier,
        crowd: sizes[tier] / 2
      };
    }
    return {
      x: 10 + (WIDTH - 20) * share,
      y: height - 28 - (height - 54) * tier / Math.max(top, 1),
      tier,
      crowd: sizes[tier]
    };
  });
}

function drawTopology(topology) {
  const height = topology.tiers.length === 0 ? 56 : Math.min(330, 130 + 30 * topology.tiers.length);
  const nodes = placeNodes(topology, height);
  const width = Math.max(0.3, Math.min(4, 20 / Math.sqrt(topology.cables.length)));
  return drawing(height, pen => {
    for (const [first, second, load, blocked] of topology.cables) {
      const style = blocked >= LEAST_BLOCKED ? BLOCKED_COLOUR : loadColour(load / 100);
      stroke(
          pen, [nodes[first].x, nodes[first].y], [nodes[second].x, nodes[second].y], style, width);
    }
    nodes.forEach(({x, y, tier, crowd}, node) => {
      const size = Math.max(1, Math.min(12, 0.6 * WIDTH / crowd));
      pen.fillStyle = tier === 0 ? '#667085' : '#1c2430';
      pen.fillRect(x - size / 2, y - 4, size, 8);
      const name = topology.names[node];
      if (pen.measureText(name).width < WIDTH / crowd - 4) {
        write(pen, name, x, tier === 0 ? y + 16 : y - 14, 'center');
      }
    });
  });
}

// Rows are in order of time, but not to scale.
function drawLadder(rungs) {
  const times =
      [...new Set(rungs.map(rung => rung.sent_ns).concat(rungs.map(rung => rung.arrived_ns)))]
          .filter(time => time !== null)
          .sort((a, b) => a - b);
  const y = time => 40 + 14 * times.indexOf(time);
  const sides = [400, WIDTH - 400];
  return drawing(14 * times.length + 50, pen => {
    sides.forEach((x, host) => {
      write(pen, `host ${host}`, x, 10, 'center');
      stroke(pen, [x, 22], [x, 14 * times.length + 44], '#98a2b3', 2);
    });
    for (const {from, text, sent_ns: sent, arrived_ns: arrived} of rungs) {
      const isLost = arrived === null;
      const end = isLost ? [WIDTH / 2, y(sent) + 7] : [sides[1 - from], y(arrived)];
      const style = isLost ? BLOCKED_COLOUR : colour(from);
      stroke(pen, [sides[from], y(sent)], end, style, 1.2);
      write(pen, isLost ? '×' : '▸◂'[from], ...end, 'center', style);
      const label = from === 0 ? `${text}   ${duration(sent)}` : `${duration(sent)}   ${text}`;
      write(
          pen, label, sides[from] + (from === 0 ? -10 : 10), y(sent), from === 0 ? 'right' : 'left',
          style);
    }
  });
}
