//! Looks ahead by rollouts: a question is judged by the whole tree that can be grown below it.
//!
//! So a cheap check that only says which dear one to buy is seen for what it saves. The best tree
//! so far is always a candidate, also below each new question, so the search never gets worse.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::cases::{Sources, Split};
use super::histogram::{Histogram, count, masses};
use super::interactions::Interaction;
use super::maths::{entropy, least, sort_by_key};
use super::tree::{Costed, Judge, Rule};

const DEPTH: usize = 24;
/// Questions are ranked on at most this many rows, and the finalists then on all.
const SAMPLE: usize = 3000;
const CANDIDATES: usize = 48;
const FINALISTS: usize = 4;
/// Added to a price, as a share of the penalty at risk, before gain is divided by it.
const THRIFT: f64 = 0.1;
const OTHER_THRIFTS: [f64; 2] = [0.005, 2.0];
/// Below this gain in nats, a question is not worth growing a tree under.
const LEAST_GAIN: f64 = 0.5;
/// The work allowed for a pass, in numbers read: this much, and so much for each cell of the table.
/// It is counted, not timed, so that every machine finds the same plan.
/// A small table gets less, since a longer search there only fits its noise.
const WORK: f64 = 50e6;
const WORK_A_CELL: f64 = 40.0;
const WORK_A_ROW: f64 = 8e3;
/// Of the work allowed for a subtree, the shares by which its top must be ranked, and chosen.
const RANKING: f64 = 0.4;
const CHOOSING: f64 = 0.6;

#[derive(Clone)]
pub struct Search<'a> {
    pub judge: Judge<'a>,
    pub interactions: &'a [Interaction],
    pub work: Rc<Cell<f64>>,
}

/// Some rows, with what has been bought for them.
struct Place<'a> {
    rows: Vec<u32>,
    held: Histogram<'a>,
    owned: Sources,
    depth: usize,
    /// The bills worked out so far, where each takes a pass over the rows.
    bills: RefCell<Vec<(Sources, f64)>>,
}

impl<'a> Search<'a> {
    /// The best tree found, starting from one that is already known.
    pub fn run(&self, rows: &[u32], start: &Rule, passes: usize, effort: f64) -> Costed {
        let cells = (rows.len() * self.judge.table.fields.len()) as f64;
        let allowed = effort * (WORK.min(WORK_A_ROW * rows.len() as f64) + WORK_A_CELL * cells);
        let root = self.place(rows, 0, 0);
        let mut best = self
            .judge
            .prune(start, rows, 0)
            .or(self.grow(&root, THRIFT));
        for _ in 0..passes {
            let before = best.cost;
            best = self.improve(&root, best, allowed);
            let mut tuned = best.rule.clone();
            self.judge.tune(&mut tuned, rows, 0);
            best = best.or(self.judge.prune(&tuned, rows, 0));
            if best.cost > 0.995 * before {
                break;
            }
        }
        best
    }

    fn place(&self, rows: &[u32], owned: Sources, depth: usize) -> Place<'a> {
        Place {
            held: Histogram::new(self.judge.table, rows, self.judge.weights),
            rows: rows.to_vec(),
            owned,
            depth,
            bills: RefCell::default(),
        }
    }

    fn sides(&self, place: &Place<'a>, split: Split) -> [Place<'a>; 2] {
        let (yes, no) = self.judge.table.divide(&place.rows, split);
        let table = self.judge.table;
        let counted = place.rows.len() + yes.len().min(no.len()) * table.fields.len();
        let scanned = 2 * table.offsets[table.fields.len()] * (table.classes + 1);
        self.work.set(self.work.get() + (counted + scanned) as f64);
        let (held_yes, held_no) = place.held.of_parts(&yes, &no, self.judge.weights);
        [(yes, held_yes), (no, held_no)].map(|(rows, held)| Place {
            rows,
            held,
            owned: self.judge.after(place.owned, split),
            depth: place.depth + 1,
            bills: RefCell::default(),
        })
    }

    fn bill(&self, place: &Place, field: usize) -> f64 {
        self.bill_for(place, self.judge.needs(field))
    }

    fn bill_for(&self, place: &Place, needs: Sources) -> f64 {
        let (table, mut bills) = (self.judge.table, place.bills.borrow_mut());
        if let Some(known) = bills.iter().rfind(|known| known.0 == needs) {
            return known.1;
        }
        let bill = self.judge.bill(&place.rows, place.owned, needs);
        if table.weights.is_some() || table.not_run.is_some() {
            bills.push((needs, bill));
        }
        bill
    }

    /// What a tree could save here at most, once it has paid for one more leaf.
    fn room(&self, place: &Place) -> f64 {
        let judge = &self.judge;
        let stake = masses(&place.held.total).iter().sum::<f64>() / count(&place.held.total);
        let charge = judge.brevity + 0.5 * judge.caution * judge.mistake * stake;
        if place.depth < DEPTH {
            judge.at_risk(&place.held.total) - charge
        } else {
            0.0
        }
    }

    /// The best split of one field if both sides stop there.
    fn last_question(&self, place: &Place, field: usize) -> Option<(f64, Split)> {
        place.held.best(
            field,
            #[inline(always)]
            |side| self.judge.label(side).1,
        )
    }

    /// Grows greedily, by information for the money, and prunes on the way back.
    fn grow(&self, place: &Place<'a>, thrift: f64) -> Costed {
        let mut best = self.judge.leaf(&place.held.total);
        let room = self.room(place);
        if room.is_nan() || room <= 0.0 {
            return best;
        }
        let mut options = Vec::new();
        for field in 0..self.judge.table.fields.len() {
            let bill = self.bill(place, field);
            if bill < room {
                options.extend(place.held.most_telling(field).map(|found| (found, bill)));
            }
        }
        for interaction in self.interactions {
            let bill = self.bill_for(place, interaction.needs);
            if bill < room {
                let lead = interaction.lead(self.judge.table, &place.rows, place.held.freedom());
                options.extend(lead.map(|found| (found, bill)));
            }
        }
        // A check is hopeless unless even a generous reading of its gain would pay for it.
        let doubt = entropy(masses(&place.held.total));
        options.retain(|&((gain, _), bill)| {
            gain > LEAST_GAIN && 16.0 * gain / doubt > (bill / room).powi(2)
        });
        sort_by_key(&mut options, |&((gain, _), bill)| {
            -gain / (bill / room + thrift)
        });
        let Some(&((_, first), _)) = options.first() else {
            return best;
        };
        for &((_, telling), _) in options.iter().take(3) {
            let bill = self.bill(place, telling.field);
            if let Some((cost, split)) = self.last_question(place, telling.field)
                && bill + cost < best.cost
            {
                let [yes, no] =
                    [true, false].map(|side| self.judge.leaf(&place.held.side(split, side)));
                best = best.or(Costed::ask(bill, split, yes, no));
            }
        }
        let [yes, no] = self
            .sides(place, first)
            .map(|side| self.grow(&side, thrift));
        best.or(Costed::ask(self.bill(place, first.field), first, yes, no))
    }

    /// This question, and below each answer the best of what is known and what can be grown.
    fn roll_out(
        &self,
        place: &Place<'a>,
        split: Split,
        known: &[&Rule],
        thrifts: &[f64],
    ) -> Costed {
        let [yes, no] = self.sides(place, split).map(|side| {
            let kept = known
                .iter()
                .map(|rule| self.judge.prune(rule, &side.rows, side.owned));
            let grown = thrifts.iter().map(|&thrift| self.grow(&side, thrift));
            kept.chain(grown)
                .fold(self.judge.leaf(&side.held.total), Costed::or)
        });
        Costed::ask(self.bill(place, split.field), split, yes, no)
    }

    fn candidates(&self, place: &Place, most: f64, known: &Rule) -> Vec<Split> {
        let table = self.judge.table;
        let mut ranked = Vec::new();
        for field in 0..table.fields.len() {
            let bill = self.bill(place, field);
            let Some((gain, telling)) = place.held.most_telling(field).filter(|_| bill < most)
            else {
                continue;
            };
            let worth = (gain.max(0.0) + 2.0) / (bill / most + 0.02);
            let mut splits = vec![telling];
            splits.extend(
                self.last_question(place, field)
                    .filter(|_| gain > 0.0)
                    .map(|s| s.1),
            );
            let shares: &[f64] = if bill < 0.05 * most {
                &[0.5, 0.2, 0.8]
            } else {
                &[0.5]
            };
            splits.extend(
                shares
                    .iter()
                    .filter_map(|&share| place.held.at_share(field, share)),
            );
            if table.fields[field].categories > 0 && place.held.filled(field).count() > 2 {
                splits.extend(
                    place
                        .held
                        .filled(field)
                        .take(6)
                        .map(|b| place.held.complete(field, 1 << b)),
                );
            }
            let worths = (1..).map(|rank| worth / f64::from(rank * rank));
            ranked.extend(worths.zip(splits));
        }
        sort_by_key(&mut ranked, |candidate| -candidate.0);
        // Questions from lower in the known tree may do better on top.
        let mut splits = Vec::new();
        questions(known, 3, &mut splits);
        splits.extend(
            self.interactions
                .iter()
                .flat_map(|interaction| &interaction.splits),
        );
        splits.extend(ranked.iter().map(|candidate| candidate.1));
        let mut seen = Vec::new();
        splits.retain(|split| {
            let filled = place
                .held
                .filled(split.field)
                .fold(0u64, |set, bin| set | 1 << bin);
            let key = (split.field, (split.bins & filled).min(!split.bins & filled));
            let new = key.1 != 0 && !seen.contains(&key);
            seen.push(key);
            new && self.bill(place, split.field) < most
        });
        splits.truncate(CANDIDATES);
        splits
    }

    /// The few questions whose rollouts do best.
    fn finalists(&self, place: &Place<'a>, known: &Costed, until: f64) -> Vec<Split> {
        let splits = self.candidates(place, known.cost, &known.rule);
        // A rare label needs a larger sample.
        let commonest = masses(&place.held.total)
            .iter()
            .copied()
            .fold(0.0, f64::max);
        let rare = 1.0 - commonest / masses(&place.held.total).iter().sum::<f64>();
        let size = SAMPLE
            .max((150.0 / rare.max(0.004)) as usize)
            .min(place.rows.len());
        let share = size as f64 / place.rows.len() as f64;
        let mut on_sample = self.clone();
        on_sample.judge.brevity *= share;
        let sample = on_sample.place(&place.rows[..size], place.owned, place.depth);
        let cost = |split| {
            on_sample
                .roll_out(&sample, split, &[&known.rule], &[THRIFT])
                .cost
        };
        let mut costs: Vec<(f64, Split)> = self
            .affordable(splits, until)
            .map(|s| (cost(s), s))
            .collect();
        sort_by_key(&mut costs, |costed| costed.0);
        costs
            .iter()
            .take(FINALISTS)
            .map(|costed| costed.1)
            .collect()
    }

    /// The first, and as many more as come before the work reaches `until`.
    fn affordable(&self, splits: Vec<Split>, until: f64) -> impl Iterator<Item = Split> {
        let in_time = move |&(at, _): &(usize, Split)| at == 0 || self.work.get() < until;
        splits
            .into_iter()
            .enumerate()
            .take_while(in_time)
            .map(|(_, split)| split)
    }

    fn improve(&self, place: &Place<'a>, known: Costed, allowed: f64) -> Costed {
        let (room, start) = (self.room(place), self.work.get());
        if room.is_nan() || room <= 0.0 || allowed <= 0.0 {
            return known;
        }
        let mut reused = vec![&known.rule];
        if let Rule::Ask(_, sides) = &known.rule {
            reused.extend(sides.iter());
        }
        let thrifts = [THRIFT, OTHER_THRIFTS[0], OTHER_THRIFTS[1]];
        let finalists = self.finalists(place, &known, start + RANKING * allowed);
        let finalists = self.affordable(finalists, start + CHOOSING * allowed);
        let rolled = finalists.map(|split| self.roll_out(place, split, &reused, &thrifts));
        let raised = reused[1..]
            .iter()
            .map(|rule| self.judge.prune(rule, &place.rows, place.owned));
        let Some(rival) = least(raised.chain(rolled), |rival| rival.cost) else {
            return known;
        };
        let best = known.or(rival);
        let Rule::Ask(split, below) = &best.rule else {
            return best;
        };
        let sides = self.sides(place, *split);
        let rooms = sides.each_ref().map(|side| self.room(side).max(0.0));
        let shares = [rooms[0] / (rooms[0] + rooms[1]).max(1e-300), 1.0];
        let [yes, no] = [0, 1].map(|at| {
            let (side, left) = (&sides[at], start + allowed - self.work.get());
            let known = self.judge.prune(&below[at], &side.rows, side.owned);
            self.improve(side, known, shares[at] * left)
        });
        Costed::ask(self.bill(place, split.field), *split, yes, no)
    }
}

fn questions(rule: &Rule, depth: usize, found: &mut Vec<Split>) {
    if let Rule::Ask(split, sides) = rule
        && depth > 0
    {
        found.push(*split);
        sides
            .iter()
            .for_each(|side| questions(side, depth - 1, found));
    }
}
