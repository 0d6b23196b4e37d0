// Works out each strategy's saving under other penalties, as `evaluate --set` would.
//
// The data comes from scoring/breakdowns/by_penalty.py. Labels are numbers, and -1 is unknown.
//   penalties  [chosen, truth or -1 for every wrong answer, amount], weightiest first
//   arms       fixed: the least and most cost that no slider moves; rates over mass: how often
//              each penalty was paid; open: rows of open cases; against: the reference on
//              the same cases. The first arm is the reference
// Users' text reaches the page only as text nodes.
(() => {
  const SHOWN_AT_FIRST = 8;
  const BOTH = [0, 1];

  // For a label and an answer, the least and the most penalty; an unknown label could be any.
  function penaltyTable(data, amounts) {
    const cells = new Map(data.penalties.map(([c, t], at) => [c * 1e6 + t + 1, amounts[at]]));
    const one = (c, t) => cells.get(c * 1e6 + t + 1) ?? (c === t ? 0 : (cells.get(c * 1e6) ?? 0));
    const extremes = [];
    return (chosen, truth) => {
      if (chosen >= 0) return Array(2).fill(one(chosen, truth));
      if (!extremes[truth]) {
        const all = data.labels.map((_, c) => one(c, truth));
        extremes[truth] = [Math.min(...all), Math.max(...all)];
      }
      return extremes[truth];
    };
  }

  // The least and most difference in penalty. Both strategies meet the same answer.
  function bounds(data, penalty, { truth, shares }) {
    let least = Infinity, most = -Infinity;
    for (const answer of truth < 0 ? data.answers : [truth]) {
      let low = 0, high = 0;
      for (const [chosen, share] of shares) {
        const ends = penalty(chosen, answer);
        low += share * ends[share > 0 ? 0 : 1];
        high += share * ends[share > 0 ? 1 : 0];
      }
      [least, most] = [Math.min(least, low), Math.max(most, high)];
    }
    return [least, most];
  }

  // What open cases add to the difference, with any audit as in stats/_estimators.py.
  function openPart(data, penalty, rows) {
    const total = [0, 0], strata = new Map();
    for (const row of rows) {
      const ends = bounds(data, penalty, row);
      const known = row.shares.filter(([chosen]) => chosen >= 0 && row.truth >= 0);
      const inRates = known.length ? bounds(data, penalty, { ...row, shares: known })[0] : 0;
      BOTH.forEach((i) => (total[i] += row.stake * (ends[i] - inRates)));
      if (!row.blind) continue;
      const [low, high] = bounds(data, penalty, row.blind);
      const width = row.width + row.stake * (high - low);
      if (!(width > 0)) continue;
      const whole = [row.least + row.stake * ends[0], row.most + row.stake * ends[1]];
      if (!strata.has(row.stratum)) {
        strata.set(row.stratum, { cases: 0, all: [0, 0, 0], audited: [0, 0, 0] });
      }
      const stratum = strata.get(row.stratum);
      stratum.cases += row.audited;
      for (const sums of row.audited ? [stratum.all, stratum.audited] : [stratum.all]) {
        [...whole, width].forEach((value, i) => (sums[i] += value));
      }
    }
    for (const { cases, all, audited } of strata.values()) {
      const helps = (all[1] - all[0]) * Math.sqrt(cases) > data.audit.noise * all[2];
      if (cases < data.audit.fewest || !helps) continue;
      BOTH.forEach((i) => (total[i] += (audited[i] * all[2]) / audited[2] - all[i]));
    }
    return total;
  }

  // Each strategy's cost and its least and most saving, cheapest first.
  function standings(data, amounts) {
    const penalty = penaltyTable(data, amounts);
    const costs = data.arms.map(({ fixed, rates, mass }) => {
      const paid = rates.reduce((sum, rate, at) => sum + rate * amounts[at], 0) / mass;
      return fixed.map((end) => end + paid);
    });
    const noise = 1e-10 * Math.max(...costs[0], ...amounts);
    const found = data.arms.flatMap((arm, at) => {
      if (at && at === arm.against) return [];
      const open = openPart(data, penalty, arm.open), own = costs[at], base = costs[arm.against];
      const saving = data.isRange && at
        ? [base[0] - own[1] - open[1], base[1] - own[0] - open[0]]
        : [base[1] - own[1], base[1] - own[1]];
      return { ...arm, at, cost: own, saving: saving.map((x) => (Math.abs(x) > noise ? x : 0)) };
    });
    // A tie is no reason to leave the reference.
    return found.sort((a, b) => {
      const lead = b.saving[0] - a.saving[0];
      return Math.abs(lead) > noise ? lead : a.at - b.at;
    });
  }

  // As in formats.py.
  function digits(value, decimals) {
    const fixed = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    // toFixed rounds the stored number, where toLocaleString rounds its shortest spelling.
    const isTie = Number.isInteger(value * 2 ** (decimals + 1));
    const plain = isTie ? value : Number(value.toFixed(decimals));
    return plain.toLocaleString("en-US", { ...fixed, roundingMode: "halfEven" });
  }
  function money(value) {
    const needed = value ? 1 - Math.floor(Math.log10(Math.abs(value))) : 2;
    return digits(value + 0, Math.min(Math.max(needed, 2), 8));
  }
  const yearly = (value) => (value >= 100 ? digits(Math.floor(value + 1e-6), 0) : money(value));
  const span = (ends, form = money) => [...new Set(ends.map((end) => form(end)))].join(" to ");
  const quoted = (word) =>
    /^[\w.=@,/+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

  function make(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  function sentence(data, best) {
    const reference = data.arms[0].name, [least, most] = best.saving;
    const opening = data.isRange ? "With open cases at their worst, the cheapest" : "The cheapest";
    if (best.at === 0) return `${opening} is ${reference}, so nothing is saved.`;
    if (least < 0) {
      const extra = most < 0 ? span([-most, -least]) : `up to ${money(-least)}`;
      const costs = `it costs ${extra} a case more than ${reference}`;
      return `${opening} that is allowed is ${best.name}: ${costs}.`;
    }
    const aYear = [least * data.volume, most * data.volume];
    const more = data.volume ? `, or ${span(aYear, yearly)} a year,` : "";
    const saves = `it saves ${span(best.saving)} a case${more} against ${reference}`;
    return `${opening} is ${best.name}: ${saves}.`;
  }

  function table(data, found, best) {
    const line = (className, scope, [name, ...cells]) => {
      const tag = scope === "col" ? "th" : "td";
      const numbers = cells.map((text) => make(tag, { className: "number" }, text));
      return make("tr", { className }, make("th", { className: "text", scope }, name), ...numbers);
    };
    const cost = (text) => (data.isRange ? [] : [text]);
    const rows = found.map((arm) => {
      const marks = [arm.cases, arm.barred].filter(Boolean).join("; ");
      const name = marks ? `${arm.name} (${marks})` : arm.name;
      const saving = arm.at === 0 ? "reference" : span(arm.saving);
      return line(arm === best ? "cheapest" : "", "row", [name, ...cost(span(arm.cost)), saving]);
    });
    const head = line("", "col", ["strategy", ...cost("total cost"), "saving"]);
    return make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows));
  }

  function start(root) {
    const data = JSON.parse(root.querySelector("script").textContent);
    const given = data.penalties.map(([, , amount]) => amount), amounts = [...given];
    const labelsOf = (at) => data.penalties[at].slice(0, 2).filter((label) => label >= 0);
    const words = (at) => labelsOf(at).map((label) => data.labels[label]);
    const keyOf = (at) => ["loss", ...words(at)].join(".");
    function nameOf(at) {
      const [chosen, truth] = words(at);
      if (truth === undefined) return `Choosing ${chosen} wrongly`;
      return `Choosing ${chosen} when the answer is ${truth}`;
    }
    const list = make("div", {}), result = make("output", {}), command = make("pre", {});
    const grid = make("div", { className: "scroll", tabIndex: 0 }), resets = [];

    function show() {
      const found = standings(data, amounts), best = found.find((arm) => !arm.barred);
      result.textContent = sentence(data, best);
      grid.replaceChildren(table(data, found, best));
      const moved = amounts.flatMap((amount, at) =>
        amount === given[at] ? [] : ["--set", `${keyOf(at)}=${amount}`]);
      command.textContent = [...data.command, ...moved].map(quoted).join(" ");
      command.hidden = !command.textContent;
    }

    function addSlider(at) {
      const scale = given[at] || Math.max(...given) || 1, name = keyOf(at);
      const step = Number(`1e${Math.floor(Math.log10(scale)) - 2}`);
      const range = make("input", { type: "range", name, min: 0, step, ariaLabel: nameOf(at) });
      const box = make("input", { type: "number", min: 0, max: 1e15, step: "any", required: true });
      box.ariaLabel = `${nameOf(at)}, as a number`;
      function set(amount, from) {
        if (from !== range) range.max = Math.max(10 * scale, amount);
        amounts[at] = amount;
        for (const input of [range, box]) if (input !== from) input.value = amount;
      }
      for (const input of [range, box]) {
        input.addEventListener("input", () => {
          if (input === box && !box.validity.valid) return;
          set(input.valueAsNumber, input);
          show();
        });
      }
      resets.push(() => set(given[at]));
      set(given[at]);
      list.append(make("label", {}, make("span", {}, nameOf(at)), range, box));
    }

    given.slice(0, SHOWN_AT_FIRST).forEach((_, at) => addSlider(at));
    const others = [...given.keys()].slice(SHOWN_AT_FIRST).map((at) => new Option(nameOf(at), at));
    const more = make("select", { ariaLabel: "Another penalty" }, new Option("Another penalty"));
    more.append(...others);
    more.addEventListener("change", () => {
      addSlider(Number(more.value));
      more.selectedOptions[0].remove();
    });
    const reset = make("button", { type: "button" }, "Reset");
    reset.addEventListener("click", () => (resets.forEach((undo) => undo()), show()));
    const buttons = make("div", {}, ...(others.length ? [more] : []), reset);
    const note = make("p", { className: "warning" }, data.note);
    root.lastChild.replaceWith(list, buttons, result, grid, note, command);
    root.classList.add("started");
    show();
  }

  document.querySelectorAll(".satisfice .sliders:not(.started)").forEach(start);
})();
