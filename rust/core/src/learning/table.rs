//! Cases as they arrive, and as small bin numbers.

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
        self.bins >> row[self.field] & 1 == 1
    }
}

/// The training rows in a seeded order, so that the first of any selection are a sample of it.
pub struct Table {
    pub fields: Vec<Field>,
    /// Where each field's bins start among all bins, and last their count.
    pub offsets: Vec<usize>,
    pub cells: Vec<u8>,
    pub labels: Vec<u8>,
    pub stakes: Vec<f64>,
    /// Numbered in order of appearance.
    pub clusters: Vec<u32>,
    pub classes: usize,
    pub sources: usize,
}

impl Table {
    pub fn new(cases: &Cases, rows: &[usize], fields: Vec<Field>) -> Self {
        let mut cells = vec![0; rows.len() * fields.len()];
        for (index, field) in fields.iter().enumerate() {
            for (at, &row) in rows.iter().enumerate() {
                cells[at * fields.len() + index] = field.bin(|c| cases.columns[c].values[row]);
            }
        }
        let mut offsets = vec![0];
        for field in &fields {
            offsets.push(offsets[offsets.len() - 1] + field.bins());
        }
        let mut numbers = std::collections::HashMap::new();
        let number = |&row: &usize| {
            let next = numbers.len() as u32;
            *numbers.entry(cases.clusters[row]).or_insert(next)
        };
        Self {
            fields,
            offsets,
            cells,
            labels: rows.iter().map(|&row| cases.labels[row] as u8).collect(),
            stakes: rows.iter().map(|&row| cases.stakes[row]).collect(),
            clusters: rows.iter().map(number).collect(),
            classes: cases.classes,
            sources: cases.sources,
        }
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    pub fn first(&self, most: usize) -> Vec<u32> {
        (0..self.rows().min(most) as u32).collect()
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[u8] {
        let width = self.fields.len();
        &self.cells[row as usize * width..][..width]
    }

    #[inline]
    pub fn label(&self, row: u32) -> usize {
        self.labels[row as usize].into()
    }

    pub fn fold(&self, row: u32, folds: usize) -> usize {
        self.clusters[row as usize] as usize % folds
    }

    pub fn divide(&self, rows: &[u32], split: Split) -> (Vec<u32>, Vec<u32>) {
        let mut sides = [0, 1].map(|_| Vec::with_capacity(rows.len()));
        for &row in rows {
            sides[usize::from(split.holds(self.row(row)))].push(row);
        }
        let [no, yes] = sides;
        (yes, no)
    }

    /// Each label's share, never quite zero.
    pub fn prior(&self) -> Vec<f64> {
        let mut counts = vec![0.5; self.classes];
        for &label in &self.labels {
            counts[usize::from(label)] += 1.0;
        }
        super::maths::normalise(&mut counts);
        counts
    }
}
