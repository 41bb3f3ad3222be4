//! One HTML file about a project, which needs no server and no network.
//!
//! The page in `page/` is fixed. All that comes from the project is one block of JSON, of which its script makes text
//! nodes and never markup. `page/data.js` describes that JSON.

mod code;
mod data;
mod layout;
mod secrets;

use std::rc::Rc;

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::check::CheckOptions;
use crate::diagnostic::Problem;
use crate::lineage::Access;
use crate::runtime::OpenProject;

const BODY: &str = include_str!("page/body.html");
const STYLE: &str = include_str!("page/style.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 8] = [
    include_str!("page/data.js"),
    include_str!("page/dom.js"),
    include_str!("page/list.js"),
    include_str!("page/spacing.js"),
    include_str!("page/graph.js"),
    include_str!("page/loads.js"),
    include_str!("page/details.js"),
    include_str!("page/main.js"),
];

/// How a content security policy names an inline style or script. A browser hashes it with its own line ends.
fn digest(text: &str) -> String {
    let hash = Sha256::digest(text.replace("\r\n", "\n"));
    format!("'sha256-{}'", base64::engine::general_purpose::STANDARD.encode(hash))
}

pub fn page(project: &Rc<OpenProject>, options: &CheckOptions, access: Access) -> Result<String, Problem> {
    // Without `<`, nothing in it can end its element.
    let data = data::gather(project, options, access)?.to_string().replace('<', "\\u003c");
    let script = format!("\n\"use strict\";\n{}", SCRIPTS.join("\n"));
    let policy = format!("default-src 'none'; style-src {}; script-src {}", digest(STYLE), digest(&script));
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}; img-src data:; base-uri 'none'; form-action 'none'">
<link rel="icon" href="data:,">
<title>pqfold report</title>
<style>{STYLE}</style>
</head>
<body>
{BODY}<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"#
    ))
}
