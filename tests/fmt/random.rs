//! Random programs, with random white space and comments between their tokens.

use fastrand::Rng;

use crate::support::Folder;

/// `E` is an expression, `P` one that needs no parentheses as an operand, and `T` a type.
const EXPRESSIONS: [&str; 16] = [
    "P",
    "P + P * P - P",
    "P and P or P and not P",
    "P = P",
    "P ?? - P",
    "P is nullable text",
    "P meta [ a = E ]",
    "let a = E , #\"b\" = E in E",
    "let a = E in E",
    "if E then E else if E then E else E",
    "try P otherwise E",
    "try P catch ( e ) => E",
    "each E",
    "( x as text , optional y ) as number => E",
    "error E",
    "type T",
];
const PRIMARIES: [&str; 14] = [
    "( E )",
    "Table.Name ( E , E )",
    "f ( E , { E , E } )",
    "f ( [ a = E ] )",
    "f ( )",
    "{ }",
    "{ 1 , \"two\" , - 3 , null , 5000000 }",
    "{ P .. P , E }",
    "[ a = E , b = E ]",
    "P { E } ?",
    "P [ a ]",
    "[ [ a ] , [ b ] ] ?",
    "@ f",
    "S ! m",
];
const TYPES: [&str; 5] =
    ["{ T }", "nullable T", "table [ a = T , b ]", "[ a = ( E ) , ... ]", "function ( x as T , optional y as T ) as T"];
const LEAVES: [&str; 5] = ["x", "12.5", "\"text\"", "\"two\nlines\"", "Some.LongerName"];
const BLANKS: [&str; 4] = [" ", "  ", "\t", "\n"];
const COMMENTS: [&str; 8] =
    [" /*a*/ ", " //b\n", "\n//c\n", "\n\n/*d*/\n\n", "\n/*e*/ ", " /*f*/\n", " /*g\nh*/ ", " /*i*/ //j\n\n//k\n"];

fn expand(random: &mut Rng, symbol: &'static str, depth: u32, tokens: &mut Vec<&'static str>) {
    let forms: &[&str] = match symbol {
        "E" | "P" if depth == 0 || random.u8(..5) == 0 => &LEAVES,
        "T" if depth == 0 => &["text"],
        "E" => &EXPRESSIONS,
        "P" => &PRIMARIES,
        "T" => &TYPES,
        token => return tokens.push(token),
    };
    for part in forms[random.usize(..forms.len())].split(' ') {
        expand(random, part, depth.saturating_sub(1), tokens);
    }
}

fn spell(random: &mut Rng, tokens: &[&str], comments_in_100: u8) -> String {
    let mut gap = || match random.u8(..100) < comments_in_100 {
        true => COMMENTS[random.usize(..COMMENTS.len())],
        false => BLANKS[random.usize(..BLANKS.len())],
    };
    gap().to_owned() + &tokens.iter().flat_map(|token| [*token, gap()]).collect::<String>()
}

fn program(random: &mut Rng) -> Vec<&'static str> {
    let (mut tokens, whole) =
        (Vec::new(), if random.u8(..5) == 0 { "section S ; [ a = 1 ] shared a = E ; b = E ;" } else { "E" });
    whole.split(' ').for_each(|part| expand(random, part, 4, &mut tokens));
    tokens
}

#[test]
fn only_white_space_changes_and_a_second_run_changes_nothing() {
    for (seed, width) in [(1, "20"), (2, "45"), (3, "120")] {
        let (folder, mut random) = (Folder::new(), Rng::with_seed(seed));
        let mut written = Vec::new();
        for number in 0..400 {
            let tokens = program(&mut random);
            written.push(spell(&mut random, &tokens, [0, 3, 10, 50][number % 4]));
            folder.write(&format!("{number}.pq"), &written[number]);
        }
        folder.run(&["fmt", "--line-width", width]).ok();
        folder.run(&["fmt", "--diff", "--line-width", width]).ok();
        for (number, before) in written.iter().enumerate() {
            let after = folder.read(&format!("{number}.pq"));
            assert_eq!(before.split_whitespace().collect::<String>(), after.split_whitespace().collect::<String>());
            assert!(!after.contains(" \n") && !after.contains("\n\n\n"), "{after}");
        }
    }
}

#[test]
fn the_layout_does_not_depend_on_how_the_tokens_were_spaced() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(4));
    for number in 0..200 {
        let tokens = program(&mut random);
        folder.write(&format!("a{number}.pq"), tokens.join(" "));
        folder.write(&format!("b{number}.pq"), spell(&mut random, &tokens, 0));
    }
    folder.run(&["fmt", "--line-width", "60"]).ok();
    for number in 0..200 {
        assert_eq!(folder.read(&format!("a{number}.pq")), folder.read(&format!("b{number}.pq")));
    }
}
