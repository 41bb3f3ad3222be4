//! Chooses line breaks, after Oppen: a group stays on one line if it fits, and else takes all its own breaks.
//!
//! Each group is measured as it is built, so printing is one pass with no lookahead.

use unicode_width::UnicodeWidthStr;

const INDENT: usize = 4;
/// Deeper levels are not indented further, or the output would grow with the square of the depth.
const MOST_LEVELS: usize = 40;

/// What stands between two texts. Where several meet, the greatest counts.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Gap {
    #[default]
    Nothing,
    Space,
    Newline,
    BlankLine,
}

enum Item<'t> {
    /// With the width of its last line, and whether it has others.
    Text(&'t str, usize, bool),
    Gap {
        flat: Gap,
        broken: Gap,
    },
    Open(usize),
    Close,
    Indent,
    Dedent,
}

/// Positions are columns of the whole document, as if it were one line.
struct Group {
    start: usize,
    /// Where a line can next end after the group.
    reach: usize,
    /// How many breaks that must be taken come before the group.
    forced_before: usize,
    is_forced: bool,
    /// The inner group that may break in its place, and the position after that group's bracket.
    tail: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Flat,
    Broken,
    /// Flat, but for this inner group.
    BrokenTail(usize),
}

#[derive(Default)]
pub struct Printer<'t> {
    items: Vec<Item<'t>>,
    groups: Vec<Group>,
    open: Vec<usize>,
    /// The closed groups whose reach is not known yet.
    unmeasured: Vec<usize>,
    position: usize,
    has_space: bool,
    forced: usize,
}

impl<'t> Printer<'t> {
    pub fn text(&mut self, text: &'t str) {
        let (first, last) = match text.find(['\n', '\r']).zip(text.rfind(['\n', '\r'])) {
            Some((first, last)) => (&text[..first], Some(text[last + 1..].width())),
            None => (text, None),
        };
        let width = first.width();
        self.position += usize::from(std::mem::take(&mut self.has_space)) + width;
        if last.is_some() {
            self.forced += 1;
            self.measure();
        }
        self.items.push(Item::Text(text, last.unwrap_or(width), last.is_some()));
    }

    /// A comment never makes what stands before it break.
    pub fn comment(&mut self, text: &'t str) {
        self.measure();
        self.text(text);
    }

    /// `flat` if the innermost group stays on one line, and else `broken`. A flat newline breaks all open groups.
    pub fn gap(&mut self, flat: Gap, broken: Gap) {
        if broken >= Gap::Newline {
            self.measure();
        }
        self.has_space |= flat == Gap::Space;
        self.forced += usize::from(flat >= Gap::Newline);
        self.items.push(Item::Gap { flat, broken });
    }

    pub fn open(&mut self) {
        let start = self.position + usize::from(self.has_space);
        self.open.push(self.groups.len());
        self.items.push(Item::Open(self.groups.len()));
        self.groups.push(Group { start, reach: start, forced_before: self.forced, is_forced: false, tail: None });
    }

    pub fn close(&mut self) {
        if let Some(index) = self.open.pop() {
            self.groups[index].is_forced = self.forced > self.groups[index].forced_before;
            self.unmeasured.push(index);
            self.items.push(Item::Close);
        }
    }

    /// The next group starts with a bracket. If all up to there fits the line, only that group need break.
    pub fn start_tail(&mut self) {
        let tail = (self.groups.len(), self.position + usize::from(self.has_space) + 1);
        if let Some(group) = self.open.last().map(|index| &mut self.groups[*index]) {
            group.tail = (group.forced_before == self.forced).then_some(tail);
        }
    }

    /// Counts only if the innermost group is broken.
    pub fn indent(&mut self) {
        self.items.push(Item::Indent);
    }

    pub fn dedent(&mut self) {
        self.items.push(Item::Dedent);
    }

    fn measure(&mut self) {
        for index in self.unmeasured.drain(..) {
            self.groups[index].reach = self.position;
        }
    }

    /// Ends with a line end.
    pub fn print(mut self, width: usize, line_end: &str, out: &mut String) {
        self.measure();
        let (mut mode, mut outer) = (Mode::Broken, Vec::new());
        let (mut level, mut column, mut pending, mut has_begun) = (0, 0, Gap::Nothing, false);
        let next_column = |level: usize, column: usize, pending| match pending {
            Gap::Nothing => column,
            Gap::Space => column + 1,
            Gap::Newline | Gap::BlankLine => level.min(MOST_LEVELS) * INDENT,
        };
        for item in &self.items {
            match *item {
                Item::Text(text, last_width, has_lines) => {
                    let start = next_column(level, column, pending);
                    if pending >= Gap::Newline {
                        out.extend(std::iter::repeat_n(line_end, 1 + usize::from(pending == Gap::BlankLine)));
                        column = 0;
                    }
                    out.extend(std::iter::repeat_n(' ', start - column));
                    out.push_str(text);
                    column = last_width + if has_lines { 0 } else { start };
                    (pending, has_begun) = (Gap::Nothing, true);
                }
                Item::Gap { flat, broken } => {
                    let gap = if mode == Mode::Broken { broken } else { flat };
                    if has_begun && gap > pending {
                        pending = gap;
                    }
                }
                Item::Open(index) => {
                    let group = &self.groups[index];
                    let fits =
                        |end: usize| next_column(level, column, pending) + end.saturating_sub(group.start) <= width;
                    outer.push(mode);
                    mode = match (mode, group.tail) {
                        (Mode::BrokenTail(tail), _) if tail == index => Mode::Broken,
                        (Mode::Flat | Mode::BrokenTail(_), _) => Mode::Flat,
                        _ if !group.is_forced && fits(group.reach) => Mode::Flat,
                        (_, Some((tail, end))) if fits(end) => Mode::BrokenTail(tail),
                        _ => Mode::Broken,
                    };
                }
                Item::Close => mode = outer.pop().unwrap_or(Mode::Broken),
                Item::Indent => level += usize::from(mode == Mode::Broken),
                Item::Dedent => level -= usize::from(mode == Mode::Broken),
            }
        }
        out.push_str(line_end);
    }
}
