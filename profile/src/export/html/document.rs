//! What is around every page: its head, its security policy, its title and its list of contents.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::text::{prose, whole_words};
use crate::report::printable;

const SCRIPT: &str = include_str!("page.js");
const STYLE: &str = include_str!("page.css");

pub(crate) struct Section {
    title: &'static str,
    body: Markup,
}

impl Section {
    pub(crate) fn new(title: &'static str, body: Markup) -> Section {
        Section { title, body }
    }

    /// `None` if the body is empty. The legend says how to read the body.
    pub(crate) fn with_legend(title: &'static str, legend: &str, body: Markup) -> Option<Section> {
        (!body.0.is_empty()).then(|| Section::new(title, html! { p.legend { (prose(legend)) } (body) }))
    }

    fn id(&self) -> String {
        self.title.to_lowercase().replace(' ', "-")
    }
}

/// `kind` says what the page is, such as `Profile`.
pub(crate) fn document(kind: &str, command: &[String], headline: &str, sections: &[Section]) -> String {
    let command = printable(&command.join(" "));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(security_policy());
                title { (kind) " of " (command) }
                style { (PreEscaped(STYLE)) }
                script { (PreEscaped(SCRIPT)) }
            }
            body {
                header {
                    h1 { span { (kind) " of " } code { (whole_words(&command)) } }
                    p { (headline) }
                }
                nav aria-label="Contents" { ul {
                    @for it in sections { li { a href={ "#" (it.id()) } { (it.title) } } }
                } }
                main { @for it in sections { section #(it.id()) { h2 { (it.title) } (it.body) } } }
                footer { "Written by accview " (env!("CARGO_PKG_VERSION")) ". A ~ marks an estimate." }
            }
        }
    };
    page.0 + "\n"
}

/// The browser is to load nothing, and to run no script but ours. Bars have their widths in `style`
/// attributes, which a hash cannot allow.
fn security_policy() -> String {
    let hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")));
    format!(
        "default-src 'none'; script-src 'sha256-{hash}'; style-src 'unsafe-inline'; base-uri 'none'; \
         form-action 'none'"
    )
}
