//! What checks and mistakes cost, and the plan that comes out.

use super::cases::{Sources, Split, members};

#[derive(Clone)]
pub struct Terms {
    pub prices: Vec<f64>,
    /// Each group's sources, and the fee paid with the first of them.
    pub groups: Vec<(Sources, f64)>,
    pub allowed: Sources,
    pub most_checks: usize,
    /// The most that one case's checks may cost.
    pub most_spent: f64,
}

impl Terms {
    /// What it costs to come to own `wanted` too; infinite where that is not allowed.
    #[inline]
    pub fn price(&self, owned: Sources, wanted: Sources) -> f64 {
        let new = wanted & !owned;
        if new == 0 {
            return 0.0;
        }
        if new & !self.allowed != 0 || (owned | new).count_ones() as usize > self.most_checks {
            return f64::INFINITY;
        }
        if self.most_spent.is_finite() && self.bill(0, owned | new) > self.most_spent {
            return f64::INFINITY;
        }
        self.bill(owned, new)
    }

    /// What every source that is not yet owned costs, whether or not it is allowed.
    pub fn rest(&self, owned: Sources) -> f64 {
        let all = (0..self.prices.len()).fold(0, |set: Sources, source| set | 1 << source);
        self.bill(owned, all & !owned)
    }

    fn bill(&self, owned: Sources, new: Sources) -> f64 {
        let opened = self
            .groups
            .iter()
            .filter(|g| g.0 & new != 0 && g.0 & owned == 0);
        members(new).map(|s| self.prices[s]).sum::<f64>() + opened.map(|g| g.1).sum::<f64>()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// A label, or None for the model's.
    Decide(Option<usize>),
    Check(usize, Box<Plan>),
    Ask(Split, Box<[Plan; 2]>),
    /// Takes the model's label if its expected penalty is within that label's limit.
    Settle(Vec<f64>, Box<Plan>),
    /// Buys the checks that the model picks at these prices, and then takes its label.
    Select {
        sources: Sources,
        foresight: f64,
        prices: Vec<f64>,
    },
}

impl Plan {
    pub fn after_checks(sources: Sources, next: Self) -> Self {
        let sources: Vec<usize> = members(sources).collect();
        let check = |next, &source: &usize| Self::Check(source, Box::new(next));
        sources.iter().rev().fold(next, check)
    }

    pub fn sources(&self) -> Sources {
        match self {
            Self::Decide(_) => 0,
            Self::Select { sources, .. } => *sources,
            Self::Check(source, next) => 1 << source | next.sources(),
            Self::Ask(_, sides) => sides[0].sources() | sides[1].sources(),
            Self::Settle(_, next) => next.sources(),
        }
    }
}
