//! The bytes of a file, as editors save them, to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The detector is slow, so it sees only this much after the first byte that is not ASCII.
const SAMPLE_BYTES: usize = 16 << 10;

/// Reads UTF-8, UTF-16 with a byte order mark, and Windows-1252.
///
/// CRLF becomes LF, and a final Ctrl-Z is dropped. The error says why the bytes are not such text.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, is_malformed) = if str::from_utf8(bytes).is_ok() { UTF_8 } else { guess(bytes) }.decode(bytes);
    let refuse = |offset: Option<usize>, what: String| {
        let line = text[..offset.unwrap_or(0)].matches('\n').count() + 1;
        Err(format!("line {line} {what}; save the file as UTF-8"))
    };
    if text.contains('\0') {
        return refuse(text.find('\0'), "holds NUL bytes, like a binary file or UTF-16 without its mark".to_owned());
    }
    // The other code pages are too alike for a guess among them to be trusted.
    if ![UTF_8, UTF_16LE, UTF_16BE, WINDOWS_1252].contains(&encoding) {
        let what = format!("is not UTF-8, and may be {}", encoding.name());
        return refuse(text.find(|character: char| !character.is_ascii()), what);
    }
    if is_malformed {
        return refuse(text.find(char::REPLACEMENT_CHARACTER), format!("is not valid {}", encoding.name()));
    }
    Ok(text.strip_suffix('\u{1A}').unwrap_or(&text).replace("\r\n", "\n"))
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let sample = bytes.get(..Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES).unwrap_or(bytes);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&without_pounds(sample), sample.len() == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}

/// The detector takes Windows-1252's `£` for the Polish `Ł` even before a digit, so it is shown a `€` there.
fn without_pounds(sample: &[u8]) -> Vec<u8> {
    const POUND: u8 = 0xA3;
    const EURO: u8 = 0x80;
    let is_sign = |at: usize| {
        (at == 0 || sample[at - 1].is_ascii())
            && sample.get(at + 1).is_none_or(|next| next.is_ascii() && !next.is_ascii_alphabetic())
    };
    sample.iter().enumerate().map(|(at, byte)| if *byte == POUND && is_sign(at) { EURO } else { *byte }).collect()
}
