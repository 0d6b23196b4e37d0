//! Trees of plain questions: what one costs, and how to fit a given one better.

use super::cases::{MAX_BINS, Sources, Split};
use super::histogram::{Histogram, count, masses, tally, up_to};
use super::maths::{dot, least};
use super::table::Table;
use super::terms::{Plan, Terms};

/// Caution beyond this prunes leaves, but no longer sways their labels.
const LABEL_CAUTION: f64 = 0.5;

/// A source is bought where a question first needs it.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    Label(usize),
    Ask(Split, Box<[Rule; 2]>),
}

/// A rule and its total cost on some rows, with a charge for each leaf.
#[derive(Clone)]
pub struct Costed {
    pub cost: f64,
    pub rule: Rule,
}

impl Costed {
    pub fn ask(price: f64, split: Split, yes: Self, no: Self) -> Self {
        Self {
            cost: price + yes.cost + no.cost,
            rule: Rule::Ask(split, Box::new([yes.rule, no.rule])),
        }
    }

    /// The cheaper of the two; this one unless the other is cheaper by more than rounding.
    pub fn or(self, other: Self) -> Self {
        if other.cost < self.cost * (1.0 - 1e-9) {
            other
        } else {
            self
        }
    }
}

/// Prices rules on the rows of a table.
#[derive(Clone)]
pub struct Judge<'a> {
    pub table: &'a Table,
    pub terms: &'a Terms,
    /// Stakes over their mean, times the rows' relative weights; None if all are equal.
    pub weights: Option<&'a [f64]>,
    /// The penalties at the mean stake and each class's weight, a row for each label.
    pub loss: &'a [f64],
    /// For each class, the largest of them.
    pub worst: &'a [f64],
    /// For each label, the usual penalty of its mistakes.
    pub usual: &'a [f64],
    /// Each leaf is charged for this many mistakes that it has not yet made.
    pub caution: f64,
    /// The usual penalty of a mistake made with no evidence.
    pub mistake: f64,
    /// What a leaf must save to be worth a reader's time.
    pub brevity: f64,
}

impl Judge<'_> {
    /// The best label for a tally, and its cost.
    #[inline(always)]
    pub fn label(&self, tally: &[f64]) -> (usize, f64) {
        let masses = masses(tally);
        let stake = masses.iter().sum::<f64>() / count(tally).max(1.0);
        let swaying = self.caution.min(LABEL_CAUTION);
        let mut best = (0, f64::INFINITY);
        for (label, (row, usual)) in self.loss.chunks(masses.len()).zip(self.usual).enumerate() {
            let cost = dot(row, masses) + swaying * usual * stake;
            if cost < best.1 {
                best = (label, cost);
            }
        }
        let charge = (self.caution - swaying) * self.mistake * stake + self.brevity;
        (best.0, best.1 + charge)
    }

    pub fn leaf(&self, tally: &[f64]) -> Costed {
        let (label, cost) = self.label(tally);
        let rule = Rule::Label(label);
        Costed { cost, rule }
    }

    /// The penalty that the best label leaves, which is the most that any question can save.
    pub fn at_risk(&self, tally: &[f64]) -> f64 {
        let classes = self.table.classes;
        dot(
            &self.loss[self.label(tally).0 * classes..][..classes],
            tally,
        )
    }

    /// What it costs to come to own `needs` for these rows. A row on which one of those sources
    /// was not run goes no further, and costs the most that it could.
    pub fn bill(&self, rows: &[u32], owned: Sources, needs: Sources) -> f64 {
        let (table, price) = (self.table, self.terms.price(owned, needs));
        let is_plain = table.weights.is_none() && table.not_run.is_none();
        if is_plain || needs & !owned == 0 || price.is_infinite() {
            return price * rows.len() as f64;
        }
        let rest = self.terms.rest(owned);
        let own = |&row: &u32| match table.lacks(row, needs) {
            0 => price * table.weight(row),
            _ => self.at_worst(row, rest),
        };
        rows.iter().map(own).sum()
    }

    /// A row's cost if it buys the `rest` of the checks and then makes the worst mistake.
    pub fn at_worst(&self, row: u32, rest: f64) -> f64 {
        self.table.weight(row) * rest + self.stake(row) * self.worst[self.table.label(row)]
    }

    fn stake(&self, row: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row as usize])
    }

    pub fn needs(&self, field: usize) -> Sources {
        self.table.fields[field].needs
    }

    pub fn after(&self, owned: Sources, split: Split) -> Sources {
        owned | self.table.fields[split.field].needs
    }

    /// The same questions on these rows: labels chosen afresh, and what does not pay cut off.
    pub fn prune(&self, rule: &Rule, rows: &[u32], owned: Sources) -> Costed {
        let leaf = || self.leaf(&tally(self.table, rows, self.weights));
        let Rule::Ask(split, sides) = rule else {
            return leaf();
        };
        let (yes, no) = self.table.divide(rows, *split);
        if yes.is_empty() || no.is_empty() {
            return self.prune(&sides[usize::from(yes.is_empty())], rows, owned);
        }
        let (leaf, price) = (leaf(), self.bill(rows, owned, self.needs(split.field)));
        if price >= leaf.cost {
            return leaf;
        }
        let owned = self.after(owned, *split);
        let (yes, no) = (
            self.prune(&sides[0], &yes, owned),
            self.prune(&sides[1], &no, owned),
        );
        leaf.or(Costed::ask(price, *split, yes, no))
    }

    /// What one row really costs under a rule, times its weight.
    pub fn cost(&self, mut rule: &Rule, row: u32, mut owned: Sources) -> f64 {
        let mut paid = 0.0;
        loop {
            match rule {
                Rule::Label(label) => {
                    let cell = label * self.table.classes + self.table.label(row);
                    return paid + self.stake(row) * self.loss[cell];
                }
                Rule::Ask(split, sides) => {
                    let needs = self.needs(split.field);
                    paid += self.bill(&[row], owned, needs);
                    if self.table.lacks(row, needs) != 0 {
                        return paid;
                    }
                    owned = self.after(owned, *split);
                    rule = &sides[usize::from(!split.holds(self.table.row(row)))];
                }
            }
        }
    }

    /// Moves each threshold to where its two subtrees, as they stand, cost least.
    pub fn tune(&self, rule: &mut Rule, rows: &[u32], owned: Sources) {
        let Rule::Ask(split, sides) = rule else {
            return;
        };
        let owned = self.after(owned, *split);
        let held = Histogram::of_fields(self.table, rows, &[split.field]);
        if held.filled(split.field).count() > 2 {
            let mut excess = [0.0; MAX_BINS];
            let needs = self.needs(split.field);
            for &row in rows
                .iter()
                .filter(|&&row| self.table.lacks(row, needs) == 0)
            {
                excess[usize::from(self.table.row(row)[split.field])] +=
                    self.cost(&sides[0], row, owned) - self.cost(&sides[1], row, owned);
            }
            let cost = |bins: u64| {
                (0..MAX_BINS)
                    .map(|b| excess[b] * (bins >> b & 1) as f64)
                    .sum()
            };
            let mut best = split.bins;
            let charge = 0.5 * self.caution * self.mistake;
            if self.table.fields[split.field].categories == 0 {
                let ends = held
                    .filled(split.field)
                    .map(|bin| (up_to(bin) & !1) | (best & 1));
                let moved = least(ends, |&bins| cost(bins)).unwrap_or(best);
                if cost(moved) + charge < cost(best) {
                    best = moved;
                }
            }
            for bin in 0..=self.table.fields[split.field].categories {
                if cost(best ^ 1 << bin) + charge < cost(best) {
                    best ^= 1 << bin;
                }
            }
            *split = held.complete(split.field, best);
        }
        let (yes, no) = self.table.divide(rows, *split);
        self.tune(&mut sides[0], &yes, owned);
        self.tune(&mut sides[1], &no, owned);
    }

    pub fn plan(&self, rule: &Rule, owned: Sources) -> Plan {
        match rule {
            Rule::Label(label) => Plan::Decide(Some(*label)),
            Rule::Ask(split, sides) => {
                let after = self.after(owned, *split);
                let sides = [0, 1].map(|side| self.plan(&sides[side], after));
                Plan::after_checks(after & !owned, Plan::Ask(*split, Box::new(sides)))
            }
        }
    }
}
