//! Cases as they arrive, and the questions that can be asked of them.

/// A set of sources, one bit each.
pub type Sources = u128;

pub const MAX_SOURCES: usize = Sources::BITS as usize;
/// A field's bins fit the bits of a word. Bin 0 holds the missing values.
pub const MAX_BINS: usize = 64;

pub fn members(set: Sources) -> impl Iterator<Item = usize> {
    let rest = |set: &Sources| Some(set & set.wrapping_sub(1));
    std::iter::successors(Some(set), rest)
        .take_while(|&set| set != 0)
        .map(|set| set.trailing_zeros() as usize)
}

/// One value of each case: NaN if it is missing, and a category's number if it has categories.
pub struct Column<'a> {
    pub values: &'a [f64],
    /// None for what is known from the start.
    pub source: Option<usize>,
    /// Zero for a measure.
    pub categories: usize,
}

pub struct Cases<'a> {
    pub columns: Vec<Column<'a>>,
    pub labels: &'a [u32],
    pub stakes: &'a [f64],
    /// How many real cases each stands for, which is above zero. None if all weigh the same.
    pub weights: Option<&'a [f64]>,
    /// For each source that was not always run, the cases on which it was not.
    pub not_run: Vec<(usize, &'a [bool])>,
    /// Cases of one cluster are held out together.
    pub clusters: &'a [u32],
    pub classes: usize,
    pub sources: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    Plain(usize),
    Difference(usize, usize),
    Ratio(usize, usize),
}

impl Formula {
    pub fn value(self, column: impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Plain(a) => column(a),
            Self::Difference(a, b) => column(a) - column(b),
            Self::Ratio(a, b) if column(b) > 0.0 => column(a) / column(b),
            Self::Ratio(..) => f64::NAN,
        }
    }

    pub fn columns(self) -> [usize; 2] {
        match self {
            Self::Plain(a) => [a, a],
            Self::Difference(a, b) | Self::Ratio(a, b) => [a, b],
        }
    }
}

/// Something that can be asked of a case once the sources in `needs` are bought.
#[derive(Clone, Debug)]
pub struct Field {
    pub formula: Formula,
    pub needs: Sources,
    pub categories: usize,
    /// A measure's bin `b` ends at `cuts[b - 1]`, which it includes.
    pub cuts: Vec<f64>,
}

impl Field {
    pub fn bins(&self) -> usize {
        1 + self.categories.max(self.cuts.len() + 1)
    }

    pub fn bin(&self, column: impl Fn(usize) -> f64) -> u8 {
        let value = self.formula.value(column);
        if value.is_nan() {
            0
        } else if self.categories > 0 {
            1 + (value as usize).min(self.categories - 1) as u8
        } else {
            1 + self.cuts.partition_point(|&cut| cut < value) as u8
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self.formula, Formula::Plain(_))
    }
}

/// A yes-or-no question: is the field in one of these bins?
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub field: usize,
    pub bins: u64,
}

impl Split {
    #[inline]
    pub fn holds(self, row: &[u8]) -> bool {
        self.bins.wrapping_shr(row[self.field].into()) & 1 == 1
    }
}
