//! Reads a date or a time in whatever form it has, by the rules of .NET's `DateTime.Parse`.

use smallvec::SmallVec;

use super::cursor::Cursor;
use super::iso;
use super::reading::{Fields, Reading, set};
use crate::value::culture::locale::{DateSymbols, Names};
use crate::value::{Culture, Date};

impl Culture {
    /// A date, a time or both. `today` is asked only for a date without a year.
    pub(crate) fn parse_moment(&self, text: &str, today: &dyn Fn() -> Date) -> Option<Reading> {
        let text = text.trim();
        iso::moment(text).or_else(|| {
            let (symbols, english) = (&self.locale().dates, Culture::invariant());
            let reader = Reader {
                cursor: Cursor(text),
                symbols,
                english: &english.locale().dates,
                fields: Fields::default(),
                numbers: SmallVec::new(),
            };
            reader.read()?.finish(symbols.calendar, today)
        })
    }

    /// Whether 2/3/2001 is read as the second of March, or else as the third of February. `None` in another calendar.
    pub(crate) fn is_day_first(&self) -> Option<bool> {
        let date = self.parse_moment("2/3/2001", &|| Date::MIN)?.date;
        [(Date::new(2001, 3, 2), true), (Date::new(2001, 2, 3), false)]
            .into_iter()
            .find(|it| it.0 == date)
            .map(|it| it.1)
    }

    /// Like [`Culture::parse_moment`], but bare digits such as `1430` are a time and not a year.
    pub(crate) fn parse_time(&self, text: &str, today: &dyn Fn() -> Date) -> Option<Reading> {
        iso::time(text.trim()).or_else(|| self.parse_moment(text, today))
    }
}

/// A number of a date that does not say which field it is.
#[derive(Clone, Copy)]
enum Loose {
    /// One or two digits.
    Short(u32),
    /// More, which only a year has.
    Long(u32),
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    symbols: &'a DateSymbols,
    /// English names are understood in every culture.
    english: &'a DateSymbols,
    fields: Fields,
    numbers: SmallVec<[Loose; 4]>,
}

impl Reader<'_> {
    fn read(mut self) -> Option<Fields> {
        while !self.cursor.is_empty() && self.numbers.len() <= 3 {
            if self.cursor.count_digits() > 0 {
                self.read_number()?;
            } else if let Some(offset) = self.read_offset() {
                set(&mut self.fields.offset, offset)?;
            } else if !['/', '-', '.', ','].into_iter().any(|separator| self.cursor.eat(separator)) {
                self.read_word()?;
            }
            self.cursor.skip_spaces();
        }
        self.place_numbers()?;
        Some(self.fields)
    }

    /// Until the date is whole, a dash separates its fields.
    fn read_offset(&mut self) -> Option<i64> {
        self.fields.hour?;
        let date_is_open = matches!(self.numbers.len() + usize::from(self.fields.month.is_some()), 1 | 2);
        if date_is_open && self.cursor.0.starts_with('-') {
            return None;
        }
        self.cursor.attempt(|ahead| ahead.offset().filter(|_| !starts_with_letter(*ahead)))
    }

    fn read_number(&mut self) -> Option<()> {
        let digits = self.cursor.count_digits();
        let number = self.cursor.number(digits..=4)?;
        if self.fields.hour.is_none() && self.read_clock().is_some() {
            return set(&mut self.fields.hour, number);
        }
        self.cursor.skip_spaces();
        let mut rest = self.cursor.0.chars();
        let (field, number) = match rest.next() {
            Some('年' | '년') if digits <= 2 => (&mut self.fields.year, self.symbols.calendar.widen_year(number)),
            Some('年' | '년') => (&mut self.fields.year, number),
            Some('月' | '월') => (&mut self.fields.month, number),
            Some('日' | '일') => (&mut self.fields.day, number),
            Some('時' | '时' | '시') => (&mut self.fields.hour, number),
            Some('分' | '분') => (&mut self.fields.minute, number),
            Some('秒' | '초') => (&mut self.fields.second, number),
            _ if self.fields.hour.is_none() && self.read_half_of_day().is_some() => {
                return set(&mut self.fields.hour, number);
            }
            _ => {
                self.numbers.push(if digits <= 2 { Loose::Short(number) } else { Loose::Long(number) });
                return Some(());
            }
        };
        self.cursor.0 = rest.as_str();
        set(field, number)
    }

    /// The minutes and seconds after an hour.
    fn read_clock(&mut self) -> Option<()> {
        // Where a dot may separate the fields of a time, it does so only after a whole date.
        let dotted =
            self.symbols.time_separator() == "." && self.numbers.len() + usize::from(self.fields.month.is_some()) == 3;
        let next = |ahead: &mut Cursor<'_>| {
            if ahead.eat(':') || (dotted && ahead.eat('.')) { ahead.number(1..=2) } else { None }
        };
        self.fields.minute = Some(self.cursor.attempt(next)?);
        self.fields.second = self.cursor.attempt(next);
        if self.fields.second.is_some() {
            self.fields.ticks = self
                .cursor
                .attempt(|ahead| if ahead.eat('.') || ahead.eat(',') { ahead.fraction(1..=usize::MAX) } else { None });
        }
        Some(())
    }

    /// An AM or a PM that belongs to the number before it, as it does unless a time follows.
    fn read_half_of_day(&mut self) -> Option<()> {
        if self.cursor.0.contains([':', '時', '时', '시']) && !self.cursor.0.contains(['+', '-']) {
            return None;
        }
        let half = self.whole_name(&[&self.symbols.am_pm, &self.english.am_pm])?;
        set(&mut self.fields.afternoon, half == 1)
    }

    fn read_word(&mut self) -> Option<()> {
        let (own, english) = (self.symbols, self.english);
        // The Spanish "mar" is March and also Tuesday, so a month is tried first.
        let months = [own.months, own.genitive_months, own.short_months, english.months, english.short_months];
        if let Some(month) = self.whole_name(&months) {
            return set(&mut self.fields.month, month + 1);
        }
        if let Some(weekday) = self.whole_name(&[own.days, own.short_days, english.days, english.short_days]) {
            return set(&mut self.fields.weekday, weekday);
        }
        if let Some(half) = self.whole_name(&[&own.am_pm, &english.am_pm]) {
            return set(&mut self.fields.afternoon, half == 1);
        }
        if self.whole_name(&[&["GMT", "UTC"]]).is_some() {
            return set(&mut self.fields.offset, self.cursor.offset().unwrap_or(0));
        }
        // The words that the culture's long date quotes, such as "de", say nothing.
        let quoted = own.long_date.split('\'').skip(1).step_by(2);
        let fillers: SmallVec<[&str; 4]> = quoted.chain(["T", own.era]).collect();
        self.whole_name(&[&fillers]).map(drop)
    }

    fn whole_name(&mut self, lists: &[Names<'_>]) -> Option<u32> {
        self.cursor.attempt(|ahead| ahead.name(lists).filter(|_| !starts_with_letter(*ahead)))
    }

    /// Decides which loose number is which, by the order of the culture's short date.
    fn place_numbers(&mut self) -> Option<()> {
        use Loose::{Long, Short};
        let position = |letter| self.symbols.short_date.find(letter);
        let (year_first, day_first) = (position('y') < position('M'), position('d') < position('M'));
        let widen = |year| Some(self.symbols.calendar.widen_year(year));
        let in_order = |a, b| if day_first { (b, a) } else { (a, b) };
        let (year, (month, day)) = match (self.fields.month, self.numbers.as_slice()) {
            (_, []) => {
                return (self.fields.month.is_none() || self.fields.year.or(self.fields.day).is_some()).then_some(());
            }
            (None, &[Long(year), Short(month), Short(day)]) => (Some(year), (month, day)),
            (None, &[Short(a), Short(b), Long(year)]) => (Some(year), in_order(a, b)),
            (None, &[Short(year), Short(month), Short(day)]) if year_first => (widen(year), (month, day)),
            (None, &[Short(a), Short(b), Short(year)]) => (widen(year), in_order(a, b)),
            (None, &[Long(year), Short(month)] | &[Short(month), Long(year)]) => (Some(year), (month, 1)),
            (None, &[Short(a), Short(b)]) => (None, in_order(a, b)),
            (Some(month), &[Long(year), Short(day)] | &[Short(day), Long(year)]) => (Some(year), (month, day)),
            (Some(month), &[Short(year), Short(day)]) if year_first || year > 31 => (widen(year), (month, day)),
            (Some(month), &[Short(day), Short(year)]) => (widen(year), (month, day)),
            (Some(month), &[Long(year)]) => (Some(year), (month, self.fields.day.unwrap_or(1))),
            (Some(month), &[Short(year)]) if year > 31 => (widen(year), (month, 1)),
            (Some(month), &[Short(day)]) => (None, (month, day)),
            _ => return None,
        };
        if let Some(year) = year {
            set(&mut self.fields.year, year)?;
        }
        set(&mut self.fields.month, month)?;
        set(&mut self.fields.day, day)
    }
}

fn starts_with_letter(cursor: Cursor<'_>) -> bool {
    cursor.0.starts_with(char::is_alphabetic)
}
